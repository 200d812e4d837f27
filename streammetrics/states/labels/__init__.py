"""Counts of labels: their kinds, and pairs of true and predicted ones."""
