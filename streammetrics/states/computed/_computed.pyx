"""The compiled parts of states whose terms are worked out in Python."""

include "counts.pxi"
include "pending.pxi"
include "rankings.pxi"
include "rouge.pxi"
