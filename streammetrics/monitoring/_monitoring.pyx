"""The join of predictions and labels."""

include "coverage.pxi"
include "events.pxi"
include "holding.pxi"
include "waiting.pxi"
include "feed.pxi"
include "join.pxi"
