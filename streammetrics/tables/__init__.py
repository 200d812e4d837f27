"""From data frames and files to batches."""
