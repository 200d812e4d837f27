"""The `streammetrics` command."""
