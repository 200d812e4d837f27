"""Which segments became worse in one number: at the total's date, or at a date of their own."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from streammetrics.core.records import Record
from streammetrics.decisions.changes import FEWEST_PERIODS, LEVEL, find_change, is_beyond_noise
from streammetrics.decisions.explanation import Remarks
from streammetrics.decisions.segment_tests import Family, GroupTest, Segment
from streammetrics.decisions.segments import Path, Segments, family_tests, ranked
from streammetrics.decisions.timeline import Keys, Timeline, series_of, split_in
from streammetrics.values.period_names import key_of, key_parts

_Test = tuple[Path, Segment, GroupTest]


class Found(NamedTuple):
    segments: Segments
    worse: Segments
    remarks: Remarks


class SegmentChanges:
    def __init__(self, timeline: Timeline, path: Path, key_names: Sequence[str] | None) -> None:
        self._timeline, self._path = timeline, path
        self._metric, keys = timeline.whole[path][()].reading.plain, timeline.all_keys
        names = key_names or range(1 + len(keys))
        # By a record's `key`, the keys that it is about. None stands for all of them.
        self._cuts: dict[Any, Keys] = {}
        if keys and self._metric.higher_is_better is not None:
            self._cuts = {None: keys} | {names[key]: (key,) for key in keys if len(keys) > 1}
        self._all_periods = range(len(timeline.periods))
        self._series = cache(self._series_of)

    def by_themselves(self) -> Found:
        records = self._dated(self._all_periods)
        worse = self._informative([record for record in records if record["flagged"]], records)
        return Found(records, worse, Remarks(undefined_since=self._undefined_since()))

    def around(self, at: int, plausible: range | None) -> Found:
        """Given the total's `plausible` dates, segments are also dated on either side."""
        found = (own for key in self._cuts for own in ranked(self._tests_around(at, key)))
        records = Segments(sorted(found, key=lambda own: np.nan_to_num(own["p_value"], nan=2)))
        flagged = {_identity(own): own for own in records if own["flagged"]}
        worse = {name: own for name, own in flagged.items() if self._is_beyond_noise(own, at)}
        if plausible:
            periods = self._timeline.periods
            for own in chain(self._dated(range(at)), self._dated(range(at, len(periods)))):
                is_apart = own["flagged"] and periods.index(own["at"]) not in plausible
                worse |= {_identity(own): own} if is_apart else {}
        before, after = ({key[1:] for key in self._sides(at) if key[0] == side} for side in (0, 1))
        remarks = Remarks(
            noisy=[group for key, group in flagged if key is None and (key, group) not in worse],
            new=list(map(key_of, sorted(after - before))),
            gone=list(map(key_of, sorted(before - after))),
            undefined_since=self._undefined_since(),
        )
        return Found(records, self._informative(list(worse.values()), records), remarks)

    def _sides(self, at: int) -> dict[Any, Any]:
        keys = self._timeline.all_keys
        return self._timeline.by_side(at, keys)[self._path] if keys else {}

    def _series_of(self, key: Any) -> dict[Any, dict[int, Segment]]:
        return series_of(self._timeline.by_period(self._cuts[key])[self._path], by_jackknife=False)

    def _tests_around(self, at: int, key: Any) -> Iterator[_Test]:
        """Those of `worse_segments`. Without intervals, the periods show how a segment varies."""
        before, after = (Family(self._metric, {}) for _ in range(2))
        sides = self._timeline.by_side(at, self._cuts[key])[self._path]
        for (side, *segment), own in sides.items():
            (after if side else before).groups[key_of(segment)] = own.measure(True)
        if all(math.isnan(own.variance) for own in after.groups.values()):
            return self._tests_of_series(key, self._all_periods, at, tests=len(after.groups))
        path = self._path_for(key)
        return family_tests({path: after}, {path: before})

    def _is_beyond_noise(self, record: Record, at: int) -> bool:
        every_series = self._series(record.get("key"))
        series = every_series.get(key_parts(record["group"]), {})
        level = LEVEL / max(len(every_series), 1)
        return is_beyond_noise(list(series.values()), split_in(series, at), level)

    def _dated(self, span: range) -> Segments:
        tests = sum(len(self._series(key)) for key in self._cuts)
        return ranked(
            own for key in self._cuts for own in self._tests_of_series(key, span, None, tests)
        )

    def _tests_of_series(
        self, key: Any, span: range, at: int | None, tests: int
    ) -> Iterator[_Test]:
        changes, splits = {}, dict.fromkeys(self._series(key), at or 0)
        for segment, whole in self._series(key).items():
            series = {place: own for place, own in whole.items() if place in span}
            places, split = list(series), None if at is None else split_in(series, at)
            if len(series) >= FEWEST_PERIODS and split not in (0, len(series)):
                own = find_change(list(series.values()), split, tests=tests, is_segment=True)
                changes[segment], splits[segment] = own, at or places[own.at]
        sides = self._timeline.around(splits, self._cuts[key], span)[self._path]
        sign = 1 if self._metric.higher_is_better else -1
        for segment in (own for own in splits if (1, *own) in sides):
            after, before = sides[1, *segment], sides.get((0, *segment))
            test = GroupTest(key_of(segment), before.value if before else math.nan)
            if change := changes.get(segment):
                loss = sign * (test.baseline - after.value)
                p_value = change.p_value / (2 if at else 1)  # A date is sought for both directions.
                is_worse = loss > 0 > sign * change.step
                test = test._replace(loss=loss, p_value=p_value if is_worse else 1.0)
            date = () if at else (("at", change and self._timeline.periods[splits[segment]]),)
            yield (*self._path_for(key), *date), after.measure(False), test

    def _undefined_since(self) -> dict[Any, str]:
        """The segments whose last periods have no value, more of them than their past explains."""
        numbers = self._timeline.by_period(self._cuts[None])[self._path] if self._cuts else {}
        gaps: dict[Any, list[int]] = {}
        for place, *segment in sorted(key for key, own in numbers.items() if math.isnan(own.value)):
            gaps.setdefault(tuple(segment), []).append(place)
        found = {}
        for keys, series in self._series(None).items() if gaps else ():
            last = [place for place in gaps.get(keys, ()) if place > max(series)]
            earlier = len(gaps.get(keys, ())) - len(last)
            if ((earlier + 1) / (earlier + len(series) + 2)) ** len(last) < LEVEL / len(gaps):
                found[key_of(keys)] = self._timeline.periods[last[0]]
        return found

    def _informative(self, worse: list[Record], records: Segments) -> Segments:
        """A key by itself tells nothing if all its values became worse."""
        tested, flagged = (Counter(own.get("key") for own in each) for each in (records, worse))
        silent = {key for key in flagged if key is not None and flagged[key] == tested[key]}
        return Segments(own for own in worse if own.get("key") not in silent)

    def _path_for(self, key: Any) -> Path:
        return (("key", key), *self._path) if len(self._cuts) > 1 else self._path


def _identity(record: Record) -> tuple[Any, Any]:
    return record.get("key"), record["group"]
