"""The statistics behind `Comparison`."""
