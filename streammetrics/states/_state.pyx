"""The bases of all states."""

include "state.pxi"
include "counters.pxi"
