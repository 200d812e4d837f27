"""Counts of labels."""

include "kinds.pxi"
include "pair_table.pxi"
