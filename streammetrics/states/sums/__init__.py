"""Exact sums of one term for each row."""
