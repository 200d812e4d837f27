"""Weights by score: histograms and calibration bins."""
