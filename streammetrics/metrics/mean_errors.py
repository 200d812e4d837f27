"""How far the mean of several groups' values, or of their differences, may be off."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from streammetrics.core.readings import Interval
from streammetrics.metrics.differences import UNDEFINED, Paired
from streammetrics.metrics.intervals import Proportion, Shifts, Spread, Uncertainty, error_of
from streammetrics.metrics.labelled import mean

# A small group's rows often all agree by chance. It then gets this share of the others' variance,
# or of what one more row could add, if that is less. The share comes from simulations.
_UNSEEN = 0.3


def uncertainty_of_mean(groups: Sequence[Any], bounds: Interval, ends: Interval) -> Uncertainty:
    """From each group's own. `bounds` are those of the mean, and `ends` the metric's range."""
    if not groups:
        return Uncertainty(bounds, math.nan, 1, ends, 0)
    error, freedom, bias = _spread(list(map(_unbiased, groups)), ends[1] - ends[0])
    return Uncertainty(bounds, error, freedom, ends, _trials(groups), bias)


def mean_of_differences(groups: Sequence[Paired]) -> Paired:
    if not (groups := [group for group in groups if not math.isnan(group.value)]):
        return UNDEFINED
    value, slack = mean([own.value for own in groups]), mean([own.slack for own in groups])
    rows, span = sum(group.rows for group in groups), groups[0].span
    error, freedom, bias = _spread(groups, 2 * span)
    return Paired(value, error, freedom, slack, rows, _trials(groups), span, bias)


def _unbiased(group: Any) -> Any:
    """A share's variance is too small by one part in its rows, which adds up over small groups."""
    if not isinstance(group, Proportion) or group.trials <= 1:
        return group
    error = group.error * math.sqrt(group.trials / (group.trials - 1))
    return Uncertainty((0, 1), error, group.freedom, (0, 1), group.trials)


def _trials(groups: Sequence[Any]) -> float:
    """As many rows of one group as would be this steady."""
    counts = list(map(_rows, groups))
    return len(counts) ** 2 / sum(1 / count for count in counts) if all(counts) else 0.0


def _rows(group: Any) -> float:
    return float(getattr(group, "trials", group.freedom + 1))


def _pooled_variance(groups: Sequence[Any]) -> float:
    """Of one row."""
    known = [(group.error, _rows(group)) for group in groups if math.isfinite(group.error)]
    total = sum(rows for _, rows in known)
    return sum((error * rows) ** 2 for error, rows in known) / total if total else 0.0


def _spread(groups: Sequence[Any], span: float) -> Spread:
    """A group with too few rows for an error has the largest that a range of `span` allows."""
    keyed, apart, pooled = [], [], _pooled_variance(groups)
    for group in groups:
        if not math.isfinite(group.error):
            apart.append(Spread(span / 2, math.inf))
        elif not group.error and math.isfinite(span) and (rows := _rows(group)):
            unseen = _UNSEEN * min(pooled, span**2 / (rows + 2))
            apart.append(Spread(math.sqrt(unseen / rows), math.inf))
        elif getattr(group, "shifts", None):
            keyed.append(group)
        else:
            apart.append(Spread(group.error, group.freedom))
    parts = [*apart, _together([group.shifts for group in keyed])] if keyed else apart
    error = math.hypot(*(part.error for part in parts))
    if not math.isfinite(error):
        return Spread(math.nan, 1)
    # Satterthwaite's rule, with the two degrees of freedom that Satterthwaite's estimate lacks.
    terms = sum((part.error / error) ** 4 / (part.freedom + 2) for part in parts) if error else 0
    freedom = max(1 / terms - 2, 1) if terms else sum(part.freedom for part in parts)
    bias = mean([getattr(group, "bias", 0.0) for group in groups])
    return Spread(error / len(groups), freedom, bias)


def _together(groups: Sequence[Shifts]) -> Spread:
    """Each bucket is left out of all groups at once, since a key may have rows in several."""
    buckets, amounts = (np.concatenate(own) for own in zip(*groups, strict=True))
    shifts = np.bincount(np.unique(buckets, return_inverse=True)[1], amounts)
    return Spread(*error_of(shifts * math.sqrt(len(shifts)), float(np.abs(amounts).max())))
