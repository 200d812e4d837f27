"""Wrappers that spread rows over buckets, to see how a result moves when one is left out."""

from abc import abstractmethod
from collections.abc import Container, Iterator
from typing import Any

from streammetrics.arrays.coded import Coded
from streammetrics.arrays.keys import KeyColumn, read_keys, without_repeats
from streammetrics.core._core import Part
from streammetrics.core.readings import Reading
from streammetrics.states.stored import parse, require
from streammetrics.tree._tree import Axis, BucketAxis
from streammetrics.tree.leave_one_out import LeaveOneOut
from streammetrics.tree.partitioned import Revertible

MOST_BUCKETS = 10_000


class Bucketed(Revertible):
    _keyword = "key"
    _stored_counters = ("unplaced", "position")

    @property
    def _places_in_all(self) -> int:
        buckets: int = self._settings["buckets"]
        return buckets

    @abstractmethod
    def _readings_of(self, part: Part) -> Iterator[Reading]:
        """Those of a part that holds the rows of some buckets."""

    def _make_axis(self, blank: Part, inner: Axis | None) -> Axis:
        return BucketAxis(blank, inner, self._places_in_all)

    def _read_keyword(self, keys: dict[str, Any], rows: int, single: bool) -> KeyColumn | None:
        if keys.get("key") is None:
            return None
        axis: BucketAxis = self._split.axis
        ids = read_keys("key", keys["key"], rows, single=single)
        if not isinstance(ids, Coded):
            return axis.buckets_of(ids)
        buckets = [None if key is None else axis.bucket_of_key(key) for key in ids.values]
        return without_repeats(ids.codes, buckets)

    def _stored_place(self, data: object) -> int:
        bucket: int = parse(data, int)
        require(0 <= bucket < self._places_in_all, "a bucket does not exist")
        return bucket

    def _leave_one_out(self) -> LeaveOneOut:
        split = self._split
        whole = split.merged(split.parts)
        return LeaveOneOut(
            whole,
            split.parts,
            self._readings_of,
            self._rests_of(whole),
            buckets=self._settings["buckets"],
            unkeyed_rows=split.counters["position"],
        )

    def _rests_of(self, whole: Part) -> Iterator[Part] | None:
        """The whole without each bucket, if the buckets' parts cannot be subtracted from it."""
        return None

    def _depends_on_order(self, keywords: Container[str]) -> bool:
        return "key" not in keywords

    def _depends_on_sharding(self, keywords: Container[str]) -> bool:
        return "key" not in keywords
