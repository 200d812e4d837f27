"""An interval for any metric, from leaving out one bucket of rows at a time."""

import zlib
from collections.abc import Container, Iterator
from functools import partial
from itertools import compress
from typing import Any

import numpy as np

from streammetrics.core.accumulator import Accumulator, Commit, Keys
from streammetrics.core.checks import whole
from streammetrics.core.envelope import encode
from streammetrics.core.settings import setting
from streammetrics.errors import InputError, SettingError
from streammetrics.inputs._batch import Batch
from streammetrics.inputs.arrays import Array, object_array
from streammetrics.inputs.keys import Key, is_plain_key, read_keys
from streammetrics.metrics.intervals import jackknife
from streammetrics.plots.series import draw_groups
from streammetrics.states.stored import parse, require
from streammetrics.wrappers.grouped import Grouped
from streammetrics.wrappers.partitioned import Revertible, mapped
from streammetrics.wrappers.rolling import Rolling
from streammetrics.wrappers.witness import Witness
from streammetrics.wrappers.wrapper import template


class Jackknife(Revertible, name="jackknife"):
    """Gives the metric's own result, and `interval()` too, for the cost of one update.

    Rows are spread over buckets by `key=`, a row id, or without one by their position. Rows with
    the same key share a bucket, so a user's id as key allows for that user's rows being alike.

    >>> from streammetrics import MAE
    >>> mae = Jackknife(MAE()).update([0] * 1000, range(1000))
    >>> low, high = mae.interval()
    >>> 470 < low < mae.result() < high < 530
    True
    """

    _keyword = "key"
    _counters = ("_unplaced", "_position")

    metric: Accumulator = setting(template, kw_only=False)
    buckets: int = setting(whole(2, 10_000), default=64, kw_only=False)

    def _start(self) -> None:
        super()._start()
        self._position = 0  # rows that came without a key
        # A rolling window must see all rows in order. It keeps them, so they are spread when read.
        self._rolls = any(isinstance(layer, Rolling) for layer in self.metric._layers())

    @property
    def count(self) -> int:
        # Buckets' windows may end at different times until they are merged.
        has_window = any(layer._is_window for layer in self.metric._layers())
        return int(self._view().count) if has_window else super().count

    def result(self, **keywords: Any) -> Any:
        """The metric's own result. `at=` is passed down to a time window inside."""
        return self._view().result(**keywords)

    def _ask(self, method: str, *arguments: Any) -> Any:
        if method != "interval":
            return super()._ask(method, *arguments)
        (confidence,), whole = arguments, self._view()
        rows = whole.count
        estimates = [(rows - rest.count, rest.result()) for rest in self._leaving_one_out(whole)]
        used = [(size, result) for size, result in estimates if size]
        intervals = _intervals(whole.result(), used, rows, confidence)
        if intervals is None:
            raise SettingError(f"{self.metric!r} has no interval, since it is not a number.")
        return intervals

    def overall(self) -> Any:
        """A new accumulator with the rows of all the groups inside, and their interval."""
        if self._rolls or not isinstance(self.metric, Grouped):
            return super().overall()
        merged = Jackknife(self.metric.metric, self.buckets)
        parts = {bucket: part.overall() for bucket, part in self._parts.items()}
        merged._parts = {
            bucket: part for bucket, part in parts.items() if part.count or part.skipped
        }
        return merged

    def plot(self, ax: Any = None) -> Any:
        """Draw what is wrapped, and return the axes."""
        if isinstance(self.metric, Grouped):
            return draw_groups(ax, self.name, self.result(), self.interval())
        return super().plot(ax)

    def _leaving_one_out(self, whole: Accumulator) -> Iterator[Any]:
        if self._rolls:
            for bucket in range(self.buckets):
                yield mapped(whole, partial(self._rolling_without, bucket))
        elif self._parts:
            # Emptied, rather than empty, so that time windows stay where the whole has them.
            yield from _halving(
                mapped(whole, lambda leaf: leaf.empty()),
                [self._parts[k] for k in sorted(self._parts)],
            )

    def _rolling_without(self, bucket: int, rolling: Rolling) -> Rolling:
        kept = self._bucket(np.arange(len(rolling._rows), dtype=np.uint64)) != bucket
        return rolling.empty()._extend(compress(rolling._rows, kept))

    def _bucket(self, number: Any) -> Any:
        """Scrambles an integer or uint64 array, so that no period in the data can line up."""
        for factor in (0x9E3779B97F4A7C15, 0xBF58476D1CE4E5B9):
            number = (number ^ number >> 31) * factor & 2**64 - 1
        return (number >> 32) * self.buckets >> 32

    def _bucket_of(self, key: Key) -> int:
        return int(self._bucket(key % 2**64 if isinstance(key, int) else zlib.crc32(encode(key))))

    def _read_keyword(self, keys: dict[str, Any], batch: Batch) -> Array | None:
        if keys.get("key") is None:
            return None
        if self._rolls:
            raise InputError("cannot be kept in a Rolling. Leave it out.", "key")
        ids = read_keys("key", keys["key"], batch.size, single=batch.single)
        if ids.dtype != object:
            return np.asarray(self._bucket(ids.astype(np.uint64)), np.int64)
        return object_array([None if key is None else self._bucket_of(key) for key in ids.tolist()])

    def _take_row(
        self, y_true: Any, y_pred: Any, sample_weight: Any, keys: dict[str, Any], witness: Witness
    ) -> bool:
        key = keys.get("key")
        if key is None:
            bucket = 0 if self._rolls else self._bucket(self._position)
        elif is_plain_key(key) and not self._rolls:
            bucket = self._bucket_of(key)
        else:
            return False
        taken = self._take_into(bucket, y_true, y_pred, sample_weight, keys, witness)
        self._position += taken and key is None
        return taken

    def _plan_rows(self, batch: Batch, keys: Keys, sign: int) -> Commit:
        if "key" in keys:
            return super()._plan_rows(batch, keys, sign)
        if sign < 0:
            raise InputError("is needed to find a row again. Pass it to update() too.", "key")
        positions = np.arange(self._position, self._position + batch.size, dtype=np.uint64)
        buckets = self._bucket(positions).astype(np.int64) * (not self._rolls)
        add = self._plan_parts(batch, keys, sign, buckets)

        def commit() -> None:
            add()
            self._position += batch.size

        return commit

    def _stored_key(self, data: object) -> int:
        bucket: int = parse(data, int)
        require(0 <= bucket < (1 if self._rolls else self.buckets), "a bucket does not exist")
        return bucket

    def _minds_order(self, keywords: Container[str]) -> bool:
        return "key" not in keywords

    def _shards_freely(self, keywords: Container[str]) -> bool:
        return "key" in keywords or self._rolls


def _halving(outside: Accumulator, parts: list[Accumulator]) -> Iterator[Accumulator]:
    """`outside` with all parts but one, for each one, in n log n merges and log n copies."""
    if len(parts) == 1:
        yield outside
        return
    halves = parts[: len(parts) // 2], parts[len(parts) // 2 :]
    for inside, added in (halves, halves[::-1]):
        rest = outside.copy()
        for part in added:
            rest._plan_merge(part)()
        yield from _halving(rest, inside)


def _intervals(result: Any, estimates: list[tuple[int, Any]], rows: int, confidence: float) -> Any:
    """Intervals nested as the result is, leaving out what is not a number."""
    if isinstance(result, float):
        return jackknife(result, estimates, rows, confidence)
    if not isinstance(result, dict):
        return None
    nested = {
        key: _intervals(
            value, [(size, (other or {}).get(key)) for size, other in estimates], rows, confidence
        )
        for key, value in result.items()
    }
    return {key: interval for key, interval in nested.items() if interval is not None}
