"""The one-sided test of each group against the others, or against its earlier self."""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from streammetrics.arrays.adapters import Array
from streammetrics.metrics.counting import hypergeometric
from streammetrics.metrics.intervals import Proportion
from streammetrics.metrics.student import student_tails

_MEDIAN_VARIANCE = math.pi / 2  # as a multiple of the mean's


class Segment(NamedTuple):
    rows: float
    value: float
    variance: float
    freedom: float
    slack: float  # how far its bounds and its bias reach
    counts: Proportion | None = None  # if it is a share of rows that have no weights or keys


Groups: TypeAlias = dict[Any, Segment]


class Family(NamedTuple):
    """One number, such as one metric of a collection, in every group."""

    metric: Any
    groups: Groups


class GroupTest(NamedTuple):
    group: Any
    baseline: float
    loss: float = math.nan  # how much worse than the baseline the group is
    p_value: float = math.nan


def group_tests(family: Family, before: Groups | None) -> Iterator[GroupTest]:
    segments = [*family.groups.values(), *(before or {}).values()]
    test = _by_counts if all(each.counts is not None for each in segments) else _by_errors
    tested = {each.group: each for each in test(family, before)}
    for group in family.groups:
        known = before[group].value if before and group in before else math.nan
        yield tested.get(group, GroupTest(group, known))


def _by_counts(family: Family, before: Groups | None) -> Iterator[GroupTest]:
    """Fisher's exact test. A standard error would grow with the very misses that it judges."""
    now, then = _counts(family.groups), _counts(before or {})
    all_hits, all_misses = (sum(counts[side] for counts in now.values()) for side in (0, 1))
    for group, (hits, misses) in now.items():
        others = (all_hits - hits, all_misses - misses) if before is None else then.get(group)
        if others is None or not sum(others):
            continue
        baseline, trials = others[0] / sum(others), hits + misses
        bad, other_bad = (
            (misses, others[1]) if family.metric.higher_is_better else (hits, others[0])
        )
        chance = hypergeometric(trials + sum(others), bad + other_bad, trials).at_least(bad)
        yield GroupTest(group, baseline, _loss(family, baseline, hits / trials), chance)


def _counts(groups: Groups) -> dict[Any, tuple[int, int]]:
    shares = ((group, each.counts) for group, each in groups.items())
    return {group: (round(s.hits), round(s.misses)) for group, s in shares if s and s.trials}


def _by_errors(family: Family, before: Groups | None) -> Iterator[GroupTest]:
    """In an open range, one huge error could carry a mean anywhere, so medians take its place."""
    least, most = family.metric.result_range
    is_open, defined = math.isinf(most - least), _defined(family.groups)
    if before is not None:
        baselines = _with_floors(_defined(before), is_open)
    elif len(defined) < 2:
        return
    else:
        baselines = _median_of(defined) if is_open else _mean_of_others(defined)
    for group, mine in _with_floors(defined, is_open).items():
        if (theirs := baselines.get(group)) is not None:
            loss = _loss(family, theirs.value, mine.value)
            yield GroupTest(group, theirs.value, loss, _p_value(loss, mine, theirs, before))


def _loss(family: Family, baseline: float, value: float) -> float:
    return baseline - value if family.metric.higher_is_better else value - baseline


def _p_value(loss: float, mine: Segment, theirs: Segment, before: Groups | None) -> float:
    certain = math.copysign(max(abs(loss) - mine.slack - theirs.slack, 0), loss)
    variance, freedom = mine.variance + theirs.variance, mine.freedom
    if not variance:  # No row differs from its neighbours, which leaves a sign test.
        return float(0.5 ** (freedom + 1)) if certain > 0 else 1.0
    if before is not None:  # Welch's
        freedom = 1 / sum((each.variance / variance) ** 2 / each.freedom for each in (mine, theirs))
    tail = student_tails(certain / math.sqrt(variance), freedom) / 2
    return tail if certain > 0 else 1 - tail


def _defined(groups: Groups) -> Groups:
    return {group: each for group, each in groups.items() if all(map(math.isfinite, each[:-1]))}


def _with_floors(groups: Groups, by_median: bool) -> Groups:
    """A small group's rows may agree by chance, so none is taken as steadier than is usual."""
    if not groups:
        return {}
    rows, _, variances, _, _ = _columns(groups)
    of_one_row = rows * variances
    usual = float(np.median(of_one_row) if by_median else np.average(of_one_row, weights=rows))
    return {
        group: each._replace(variance=max(each.variance, usual / each.rows))
        for group, each in groups.items()
    }


def _median_of(groups: Groups) -> Groups:
    rows, value, variance, freedom, slack = np.median(_columns(groups), axis=1).tolist()
    median = Segment(rows, value, _MEDIAN_VARIANCE * variance / len(groups), freedom, slack)
    return dict.fromkeys(groups, median)


def _mean_of_others(groups: Groups) -> Groups:
    """By rows. Their merged state would not do.

    It also ranks rows across groups, so ten groups with an AUC of 0.76 each can merge to 0.88.
    """
    rows, values, variances, _, slacks = _columns(groups)
    others = _sum_of_others(rows)
    columns = (
        others,
        _sum_of_others(rows * values) / others,
        _sum_of_others(rows**2 * variances) / others**2,
        others,
        _sum_of_others(rows * slacks) / others,
    )
    means = (Segment(*figures) for figures in np.array(columns).T.tolist())
    return dict(zip(groups, means, strict=True))


def _columns(groups: Groups) -> Array:
    return np.array([each[:-1] for each in groups.values()], np.float64).T


def _sum_of_others(terms: Array) -> Array:
    """Without subtracting, so that one huge term cannot cancel the rest."""
    ahead, behind = (np.cumsum(np.r_[0, order[:-1]]) for order in (terms, terms[::-1]))
    return np.asarray(ahead + behind[::-1])
