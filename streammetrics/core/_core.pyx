"""Changes to states: planned first, and then made whole."""

include "plan.pxi"
include "state_set.pxi"
include "intake.pxi"
include "dispatch.pxi"
