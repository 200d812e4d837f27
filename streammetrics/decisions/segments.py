"""Which groups score worse than the others, or than they did before."""

import math
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from streammetrics.core.accumulator import Accumulator
from streammetrics.core.checks import number
from streammetrics.core.readings import Reading, by_label
from streammetrics.core.records import Record
from streammetrics.core.settings import checked
from streammetrics.core.structure import has_layer, readings
from streammetrics.decisions.nesting import require_same_kind
from streammetrics.decisions.support import undefined_labels
from streammetrics.errors import SettingError
from streammetrics.inputs.arrays import Array
from streammetrics.metrics.student import normal_quantile, student_tails
from streammetrics.plots.differences import draw_segments
from streammetrics.wrappers.grouped import Grouped

_FIGURES = ("rows", "value", "baseline", "p_value", "q_value", "flagged")


class Segments(list[Record]):
    """Records, worst first, ready for a data frame. Those that could not be tested come last."""

    def plot(self, ax: Any = None) -> Any:
        """Draw the worst segments beside their baselines, and return the axes."""
        paths = list(map(path_of, self))
        varying = {k for path in paths for k in path if path[k] != paths[0].get(k)} | {"group"}
        names = [tuple(_parts(path, varying)) for path in paths]
        return draw_segments(ax, names, self)


def path_of(record: Record) -> dict[str, Any]:
    """What a record of `worse_segments` is about, as the path of a reading."""
    return {"class" if k == "label" else k: v for k, v in record.items() if k not in _FIGURES}


def _parts(path: Record, names: set[str]) -> Iterator[Any]:
    for name, key in path.items():
        yield from () if name not in names else key if isinstance(key, tuple) else (key,)


class _Segment(NamedTuple):
    rows: float
    value: float
    variance: float
    freedom: float
    slack: float  # how far its bounds reach


class _Family(NamedTuple):
    """One number, such as one metric of a collection, in every group."""

    metric: Any
    groups: dict[Any, _Segment]


def worse_segments(
    now: Accumulator, before: Accumulator | None = None, *, false_discoveries: float = 0.05
) -> Segments:
    """Tests whether each group is worse than the mean of the others, or than it was `before`.

    About `false_discoveries` of the flagged groups are flagged by chance, at most.

    >>> from streammetrics import Accuracy
    >>> rows = [1] * 300, [1] * 190 + [0] * 60 + [1] * 50
    >>> shops = Grouped(Accuracy()).update(*rows, group=["a"] * 100 + ["b"] * 100 + ["c"] * 100)
    >>> [record["group"] for record in worse_segments(shops) if record["flagged"]]
    ['c']
    """
    rate = checked("false_discoveries", false_discoveries, number(0, 1, ends=False))
    families = _families("now", now)
    earlier = None if before is None else _families("before", before)
    if families and earlier and not _have_same_metrics(families, earlier):
        raise SettingError(f"now is {now!r} and before is {before!r}. Give both the same metrics.")
    records, losses = [], []
    for path, family in families.items():
        then = None if earlier is None else earlier.get(path, _Family(None, {})).groups
        if then:
            require_same_kind(
                "group", next(iter(then)), next(iter(family.groups)), ("before", "now")
            )
        for group, baseline, loss, p_value in _tests(family, then):
            rows, value, *_ = family.groups[group]
            figures = (int(rows), value, baseline, p_value, math.nan, False)
            records.append(dict([("group", group), *path, *zip(_FIGURES, figures, strict=True)]))
            losses.append(loss)
    tested = [i for i, record in enumerate(records) if not math.isnan(record["p_value"])]
    tested.sort(key=lambda i: (records[i]["p_value"], -losses[i]))
    q_value = 1.0  # Benjamini and Hochberg (1995)
    for rank in range(len(tested), 0, -1):
        record = records[tested[rank - 1]]
        q_value = min(q_value, record["p_value"] * len(tested) / rank)
        record.update(q_value=q_value, flagged=q_value <= rate)
    untested = [record for record in records if math.isnan(record["p_value"])]
    return Segments([records[i] for i in tested] + untested)


def _families(argument: str, accumulator: Accumulator) -> dict[tuple[Any, ...], _Family]:
    """By path without the group. A collection's members that cannot be tested are left out."""
    if not isinstance(accumulator, Accumulator) or not has_layer(accumulator, Grouped):
        raise SettingError(
            f"{argument} is {accumulator!r}, but it must have groups, as Grouped(ROCAUC()) has."
        )
    families: dict[tuple[Any, ...], _Family] = {}
    refusal = None
    for reading in readings(accumulator):
        try:
            segments = _segments(reading)
        except SettingError as error:
            refusal = error
            continue
        for label, segment in segments.items():
            path = {"label" if k == "class" else k: v for k, v in reading.path_to(label).items()}
            group, blank = path.pop("group"), _Family(reading.plain, {})
            families.setdefault(tuple(path.items()), blank).groups[group] = segment
    if refusal and not families:
        raise refusal
    return families


def _have_same_metrics(now: dict[Any, _Family], before: dict[Any, _Family]) -> bool:
    shared = now.keys() & before.keys()
    return bool(shared) and all(now[p].metric.empty() == before[p].metric.empty() for p in shared)


def _segments(reading: Reading) -> dict[Any, _Segment]:
    if reading.plain.higher_is_better is None:
        raise SettingError(f"{reading.plain.empty()!r} has no worse side, since it is not a score.")
    rows, errors, bounds = reading.metric.count, _errors(reading), {}
    with suppress(SettingError):
        bounds = by_label(reading.bounds())
    segments, undefined = {}, undefined_labels(reading)
    for label, value in by_label(reading.metric.result()).items():
        error, freedom = (math.nan, math.nan) if label in undefined else errors[label]
        slack = max((abs(end - value) for end in bounds.get(label, ())), default=0.0)
        segments[label] = _Segment(rows, value, error * error, freedom, slack)
    return segments


def _errors(reading: Reading) -> dict[Any, tuple[float, float]]:
    """Standard errors with their degrees of freedom, by label."""
    if (known := reading.uncertainty()) is not None:
        return {label: (each.error, each.freedom) for label, each in by_label(known).items()}
    width, freedom = 2 * normal_quantile(0.95), max(reading.metric.count - 1, 1)
    intervals = by_label(reading.interval(0.95))
    return {label: ((high - low) / width, freedom) for label, (low, high) in intervals.items()}


def _tests(
    family: _Family, before: dict[Any, _Segment] | None
) -> Iterator[tuple[Any, float, float, float]]:
    """Each group with its baseline, how much worse it is, and the one-sided p-value."""
    own = _with_floors(family.groups)
    baselines = _others(family.groups) if before is None else _with_floors(before)
    for group in family.groups:
        if group not in own or group not in baselines:
            known = before[group].value if before and group in before else math.nan
            yield group, known, math.nan, math.nan
            continue
        mine, theirs = own[group], baselines[group]
        loss = (theirs.value - mine.value) * (1 if family.metric.higher_is_better else -1)
        certain = math.copysign(max(abs(loss) - mine.slack - theirs.slack, 0), loss)
        variance, freedom = mine.variance + theirs.variance, mine.freedom
        if not variance:  # No row differs from its neighbours, which leaves a sign test.
            yield group, theirs.value, loss, 0.5 ** (freedom + 1) if certain > 0 else 1.0
            continue
        if before is not None:  # Welch's
            freedom = 1 / sum(
                (each.variance / variance) ** 2 / each.freedom for each in (mine, theirs)
            )
        tail = student_tails(certain / math.sqrt(variance), freedom) / 2
        yield group, theirs.value, loss, tail if certain > 0 else 1 - tail


def _defined(groups: dict[Any, _Segment]) -> dict[Any, _Segment]:
    return {group: each for group, each in groups.items() if all(map(math.isfinite, each))}


def _with_floors(groups: dict[Any, _Segment]) -> dict[Any, _Segment]:
    """A small group's rows may agree by chance, so none is taken as steadier than the average."""
    defined = _defined(groups)
    rows = sum(each.rows for each in defined.values())
    of_one_row = math.fsum(each.rows**2 * each.variance / rows for each in defined.values())
    return {
        group: each._replace(variance=max(each.variance, of_one_row / each.rows))
        for group, each in defined.items()
    }


def _others(groups: dict[Any, _Segment]) -> dict[Any, _Segment]:
    """The mean of all other groups, by rows. Their merged state would not do.

    It also ranks rows across groups, so ten groups with an AUC of 0.76 each can merge to 0.88.
    """
    defined = _defined(groups)
    if len(defined) < 2:
        return {}
    rows, values, variances, _, slacks = np.array(list(defined.values())).T
    others = _sum_of_others(rows)
    columns = (
        others,
        _sum_of_others(rows * values) / others,
        _sum_of_others(rows**2 * variances) / others**2,
        others,
        _sum_of_others(rows * slacks) / others,
    )
    return dict(zip(defined, map(_Segment._make, np.array(columns).T.tolist()), strict=True))


def _sum_of_others(terms: Array) -> Array:
    """Without subtracting, so that one huge term cannot cancel the rest."""
    ahead, behind = (np.cumsum(np.r_[0, order[:-1]]) for order in (terms, terms[::-1]))
    return np.asarray(ahead + behind[::-1])
