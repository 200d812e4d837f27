"""Other libraries' columns as plain arrays of values, keys and times."""
