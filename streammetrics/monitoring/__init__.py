"""Joining predictions with labels that come late."""
