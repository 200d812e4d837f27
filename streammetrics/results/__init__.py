"""Results as of a time, computed once, and their forms as text, JSON and CSV."""
