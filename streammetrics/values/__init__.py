"""Single values: what counts as a number, a label or a time."""
