"""Accumulators built from other accumulators."""
