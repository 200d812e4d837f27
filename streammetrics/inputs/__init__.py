"""Turns users' values into checked rows and batches."""
