"""Adapters for other libraries. Each imports its library, and nothing imports an adapter."""
