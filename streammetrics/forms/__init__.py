"""What one row is, for each shape of rows, and how it is read into a batch."""
