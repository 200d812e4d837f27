"""The formulas, a file for each family."""
