"""Exact sums, and the terms that metrics add to them."""

include "exact_sum.pxi"
include "term_sum.pxi"
include "regression_terms.pxi"
include "score_terms.pxi"
include "brier_terms.pxi"
include "named_sums.pxi"
