"""Which groups score worse than the others, or than they did before."""

import math
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any, TypeAlias

from streammetrics.core.accumulator import Accumulator
from streammetrics.core.checks import number
from streammetrics.core.readings import Reading, by_label
from streammetrics.core.records import Record
from streammetrics.core.settings import checked
from streammetrics.core.structure import has_layer, readings
from streammetrics.decisions.nesting import require_same_kind
from streammetrics.decisions.segment_tests import Family, GroupTest, Segment, group_tests
from streammetrics.decisions.support import undefined_labels
from streammetrics.errors import SettingError
from streammetrics.metrics.intervals import Proportion, Spread
from streammetrics.metrics.student import normal_quantile
from streammetrics.plots.differences import draw_segments
from streammetrics.values.period_names import key_parts
from streammetrics.wrappers.grouped import Grouped

_FIGURES = ("rows", "value", "baseline", "p_value", "q_value", "flagged")

Path: TypeAlias = tuple[tuple[str, Any], ...]  # the items of a record that name a number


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
        yield from key_parts(key) if name in names else ()


def worse_segments(
    now: Accumulator, before: Accumulator | None = None, *, false_discoveries: float = 0.05
) -> Segments:
    """Tests whether each group is worse than the others, or than it was `before`.

    About `false_discoveries` of the flagged groups are flagged by chance, at most.

    >>> from streammetrics import Accuracy
    >>> rows = [1] * 300, [1] * 190 + [0] * 60 + [1] * 50
    >>> shops = Grouped(Accuracy()).update(*rows, group=["a"] * 100 + ["b"] * 100 + ["c"] * 100)
    >>> [record["group"] for record in worse_segments(shops) if record["flagged"]]
    ['c']
    """
    rate = checked("false_discoveries", false_discoveries, number(0, 1, ends=False))
    return segment_tests(now, _readings("now", now), before, rate)


def segment_tests(
    now: Accumulator, found: Iterable[Reading], before: Accumulator | None, rate: float = 0.05
) -> Segments:
    """`worse_segments`, from readings of `now` that are at hand."""
    families = _families(found)
    earlier = None if before is None else _families(_readings("before", before))
    if families and earlier and not _have_same_metrics(families, earlier):
        raise SettingError(f"now is {now!r} and before is {before!r}. Give both the same metrics.")
    return ranked(family_tests(families, earlier), rate)


def family_tests(
    families: dict[Path, Family], earlier: dict[Path, Family] | None
) -> Iterator[tuple[Path, Segment, GroupTest]]:
    for path, family in families.items():
        then = None if earlier is None else earlier.get(path, Family(None, {})).groups
        if then:
            require_same_kind(
                "group", next(iter(then)), next(iter(family.groups)), ("before", "now")
            )
        yield from ((path, family.groups[test.group], test) for test in group_tests(family, then))


def ranked(tests: Iterable[tuple[Path, Segment, GroupTest]], rate: float = 0.05) -> Segments:
    """A record of each test. `Path` has its other fields."""
    records, losses = [], []
    for path, own, (group, baseline, loss, p_value) in tests:
        figures = (int(own.rows), own.value, baseline, p_value, math.nan, False)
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


def _readings(argument: str, accumulator: Accumulator) -> Iterator[Reading]:
    if not isinstance(accumulator, Accumulator) or not has_layer(accumulator, Grouped):
        raise SettingError(
            f"{argument} is {accumulator!r}, but it must have groups, as Grouped(ROCAUC()) has."
        )
    return readings(accumulator)


def _families(found: Iterable[Reading]) -> dict[Path, Family]:
    """By path without the group. A collection's members that cannot be tested are left out."""
    families: dict[Path, Family] = {}
    refusal = None
    for reading in found:
        try:
            segments = _segments(reading)
        except SettingError as error:
            refusal = error
            continue
        for label, segment in segments.items():
            family = families.setdefault(path_in_record(reading, label), Family(reading.plain, {}))
            family.groups[reading.path["group"]] = segment
    if refusal and not families:
        raise refusal
    return families


def path_in_record(reading: Reading, label: Any) -> Path:
    path = reading.without("group").path_to(label)
    return tuple(("label" if level == "class" else level, key) for level, key in path.items())


def _have_same_metrics(now: dict[Any, Family], before: dict[Any, Family]) -> bool:
    shared = now.keys() & before.keys()
    return bool(shared) and all(now[p].metric.empty() == before[p].metric.empty() for p in shared)


def _segments(reading: Reading) -> dict[Any, Segment]:
    if reading.plain.higher_is_better is None:
        raise SettingError(f"{reading.plain.empty()!r} has no worse side, since it is not a score.")
    return measured(reading)


def measured(reading: Reading) -> dict[Any, Segment]:
    """By label. It raises `SettingError` if the metric has no interval."""
    rows, spreads, bounds = reading.metric.count, _spreads(reading), {}
    with suppress(SettingError):
        bounds = by_label(reading.bounds())
    segments, undefined = {}, undefined_labels(reading)
    shares = by_label(reading.unweighted_uncertainty())
    for label, value in by_label(reading.metric.result()).items():
        error, freedom, bias = (math.nan, math.nan, 0) if label in undefined else spreads[label]
        slack = max((abs(end - value) for end in bounds.get(label, ())), default=0.0)
        segment = Segment(rows, value, error * error, freedom, slack + abs(bias))
        segments[label] = segment._replace(counts=_counts(shares.get(label), value))
    return segments


def _counts(share: Any, value: float) -> Proportion | None:
    """Unless a subclass has made something else of them."""
    if not isinstance(share, Proportion):
        return None
    return share if not share.trials or math.isclose(share.hits / share.trials, value) else None


def _spreads(reading: Reading) -> dict[Any, Spread]:
    if (known := reading.uncertainty()) is not None:
        return {
            label: Spread(each.error, each.freedom, getattr(each, "bias", 0.0))
            for label, each in by_label(known).items()
        }
    width, freedom = 2 * normal_quantile(0.95), max(reading.metric.count - 1, 1)
    intervals = by_label(reading.interval(0.95))
    return {
        label: Spread((high - low) / width, freedom) for label, (low, high) in intervals.items()
    }
