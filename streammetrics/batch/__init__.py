"""Checked rows in columns, and the compiled loops that read them."""
