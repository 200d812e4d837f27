"""The statistics behind `MultiOutput` and `SubsetAccuracy`."""
