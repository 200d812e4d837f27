"""Readers that turn a file into chunks of columns."""
