"""Histograms of scores and of values."""

include "bins.pxi"
include "counting.pxi"
include "binning.pxi"
include "value_binning.pxi"
include "calibration.pxi"
