"""The statistics. Each state knows how to add, subtract, merge and store, and no formula."""
