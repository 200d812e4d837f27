"""A monitor's join as plain data, which a checkpoint keeps in the metadata of its window's file.

Whatever the first release cannot continue from makes a list longer, so that it refuses the file.
"""

import math
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import chain
from operator import itemgetter
from typing import Any, NamedTuple, TypedDict

import msgspec

from streammetrics.arrays.times import MICROSECONDS
from streammetrics.core.envelope import Contents, encode_list
from streammetrics.core.loading import from_bytes, restore
from streammetrics.errors import StateError
from streammetrics.monitoring._monitoring import (
    LONGEST_RUN,
    UNTIMED,
    HeldEvents,
    Join,
    Side,
    Waiting,
)
from streammetrics.monitoring.contexts import Context
from streammetrics.monitoring.join import corrections_of, dropped_of
from streammetrics.states.stored import Count, parse, require, stored_key
from streammetrics.tree.kept_rows import dump_value, load_value
from streammetrics.wrappers.time_window import TimeWindow, axis_of, newest_pane, until

_COUNTS = "joined", "duplicate_predictions", "duplicate_labels"


class Settings(TypedDict):
    length: float
    timeout: float
    max_pending: int
    lag: float


class _Prediction(msgspec.Struct, array_like=True, omit_defaults=True, forbid_unknown_fields=True):
    id: Any
    arrival: int
    y_pred: Any
    moment: int
    group: Any
    weight_and_key: tuple[float | None, Any] | None = None
    challengers: Any = None


class _Corrections(msgspec.Struct, forbid_unknown_fields=True):
    seconds: float
    counts: tuple[Count, Count, Count]  # corrected, forgotten, and scored before the window began
    pairs: Any  # each a prediction, its label, that one's time, and the pair's number
    label_times: Any  # of the waiting labels


class _Additions(msgspec.Struct, omit_defaults=True, forbid_unknown_fields=True):
    default_label: Any = None
    on_prediction: bytes | None = None  # its window
    defaulted: Count = 0
    refused: Count = 0
    held: list[tuple[Side, Any]] = []  # each like a prediction, as are those in the run
    run: list[tuple[Side, Any]] = []
    trusts_run: bool = False
    corrections: _Corrections | None = None


class _Stored(msgspec.Struct, array_like=True, forbid_unknown_fields=True):
    clock: int
    counts: tuple[Count, Count, Count, Count, Count]
    predictions: list[_Prediction]
    labels: list[tuple[Any, int, Any]]
    done: list[tuple[Any, int]]
    panes: tuple[list[tuple[int, Count]], list[tuple[int, Count]]]
    additions: _Additions = msgspec.field(default_factory=_Additions)


class Capture:
    """All of a monitor at one moment. Only making it needs the lock, and that is quick."""

    def __init__(self, join: Join, default_label: Any) -> None:
        join.settle()
        self.window, self._default_label = join.scored.window.copy(), default_label
        self._unlabelled = join.unlabelled and join.unlabelled.window.copy()
        self._counts, self._dropped = join.counts, (join.predictions.dropped, join.labels.dropped)
        self._overflow = dropped_of(join)
        self._refused = sum(feed.refused for feed in (join.scored, join.unlabelled) if feed)
        self._rooms = [room.snapshot() for room in (join.predictions, join.labels, join.done)]
        self._correctable, self._corrections = join.correctable.snapshot(), corrections_of(join)
        self._correction_time = join.correctable.timeout / MICROSECONDS
        self._held = list(join.held.heap), join.held.run, join.held.trusts_run
        kept = axis_of(self.window).panes
        self._panes = [_newest(each.by_pane, kept) for each in (join.predicted, join.covered)]

    def metadata(self, settings: Settings) -> dict[str, Any]:
        predictions, labels, done = self._rooms
        stored = [
            self._counts["clock"],
            (*(self._counts[name] for name in _COUNTS), *self._dropped),
            _encoded(predictions, _dump_prediction),
            _encoded(labels, _dump_label),
            _encoded(done, itemgetter(0, 1)),  # the id and its arrival
            self._panes,
        ]
        if (additions := self._additions()) != _Additions():
            stored.append(additions)
        metadata: dict[str, Any] = {
            "monitor": msgspec.Raw(msgspec.msgpack.encode((settings, stored)))
        }
        # These have names of their own, since earlier releases can go on without them.
        if any(self._overflow):
            metadata["monitor_overflow"] = list(self._overflow)
        labelled = self._counts["labelled"]
        if self._default_label is not None and labelled != self._counts["clock"]:
            metadata["monitor_labelled"] = labelled
        return metadata

    def _additions(self) -> _Additions:
        heap, run, trusts_run = self._held
        return _Additions(
            dump_value(self._default_label),
            None if self._unlabelled is None else self._unlabelled.to_bytes(),
            self._counts["defaulted"],
            self._refused,
            [_dump_held(*event[:5]) for _, _, event in sorted(heap)],
            [_dump_held(*event[:5]) for event in run],
            trusts_run,
            self._of_corrections() if self._correction_time else None,
        )

    def _of_corrections(self) -> _Corrections:
        corrected, _, forgotten = self._corrections
        counts = corrected, forgotten, self._counts["before_window"]
        pairs, times = (
            _encoded(self._correctable, _dump_pair),
            _encoded(self._rooms[1], itemgetter(3)),
        )
        return _Corrections(self._correction_time, counts, pairs, times)


def _newest(by_pane: dict[int, int], panes: int) -> list[tuple[int, int]]:
    """Older panes are never read, and when they are forgotten depends on how rows were batched."""
    first = max(by_pane, default=0) - panes + 1
    return sorted((pane, count) for pane, count in by_pane.items() if pane >= first)


def _encoded(waiting: Waiting, dump: Callable[[Any], object]) -> msgspec.Raw:
    return encode_list(len(waiting), (list(map(dump, own)) for own in waiting.chunks()))


def _dump_prediction(event: Any) -> object:
    id, arrival, y_pred, moment, (group, weight, key, *challengers) = event
    row = id, arrival, dump_value(y_pred), moment, group
    if challengers:
        return *row, (weight, key), list(map(dump_value, challengers))
    return row if weight is None and key is None else (*row, (weight, key))


def _dump_pair(event: Any) -> object:
    *prediction, (context, y_true, labelled_at, number) = event
    return _dump_prediction((*prediction, context)), dump_value(y_true), labelled_at, number


def _dump_label(event: Any) -> object:
    id, arrival, y_true, _, _ = event
    return id, arrival, dump_value(y_true)


def _dump_held(side: int, id: Any, value: Any, moment: int, context: Any) -> tuple[Side, Any]:
    return Side(side), _dump_prediction((id, moment, value, moment, context or (0, None, None)))


class Checkpoint(NamedTuple):
    """The contents of a checkpoint's file, with the right types."""

    window: Any
    unlabelled: Any
    settings: Settings
    stored: _Stored
    overflow: tuple[int, int]
    labelled: int
    offset: Any

    @staticmethod
    def of(contents: Contents) -> "Checkpoint":
        document, metadata = contents
        window = restore(document)
        if "monitor" not in metadata:
            raise StateError(
                "This is a plain state, not a Monitor's checkpoint. Open it with load()."
            )
        settings, stored = parse(metadata["monitor"], tuple[Settings, _Stored])
        overflow = parse(metadata.get("monitor_overflow", (0, 0)), tuple[Count, Count])
        counts = [*stored.counts, *overflow, stored.additions.defaulted, stored.additions.refused]
        counts += [count for side in stored.panes for _, count in side]
        require(max(counts) < 2**62, "a count is too large")  # It must have room to grow.
        data = stored.additions.on_prediction
        unlabelled = None if data is None else from_bytes(data)
        require(isinstance(window, TimeWindow), "the checkpoint has no window")
        require(isinstance(unlabelled, TimeWindow | None), "on_prediction has no window")
        labelled = _time(parse(metadata.get("monitor_labelled", stored.clock), int))
        offset = metadata.get("offset")
        return Checkpoint(window, unlabelled, settings, stored, overflow, labelled, offset)

    def arguments(self) -> dict[str, Any]:
        """Those of the monitor. A lag that is the default is left to follow changed settings."""
        default_label = load_value(self.stored.additions.default_label)
        corrections = self.stored.additions.corrections
        usual_lag = 0 if default_label is None else self.settings["timeout"]
        return {
            **self.window.settings,
            **self.settings,
            "lag": None if self.settings["lag"] == usual_lag else self.settings["lag"],
            "default_label": default_label,
            "on_prediction": self.unlabelled and self.unlabelled.metric,
            "corrections": corrections and corrections.seconds,
        }

    def require_windows(self, kept: TimeWindow, unlabelled: TimeWindow | None) -> None:
        own = self.window.empty(), self.unlabelled and self.unlabelled.empty()
        require(own == (kept, unlabelled), "the window does not fit the monitor")

    def windows_like(self, kept: TimeWindow, unlabelled: Any) -> tuple[TimeWindow, Any]:
        return carried(self.window, kept), unlabelled and carried(self.unlabelled, unlabelled)

    def fill(self, join: Join, admit: Callable[[Any, Context], Context]) -> None:
        """`admit` sees each waiting prediction, and returns the context to keep with it."""
        stored, additions = self.stored, self.stored.additions
        *counts, join.predictions.dropped, join.labels.dropped = stored.counts
        join.predictions.overflow, join.labels.overflow = self.overflow
        known = {"clock": _time(stored.clock), "defaulted": additions.defaulted}
        known["labelled"] = self.labelled
        join.counts = join.counts | known | dict(zip(_COUNTS, counts, strict=True))
        join.scored.refused = additions.refused
        require(all(self._restored(join, admit)), "an id is there twice")
        if additions.corrections and join.correctable.timeout:
            self._fill_corrections(join, additions.corrections, admit)
        require(len(additions.run) <= LONGEST_RUN, "too many events are held in a row")
        held, run = (
            [_held(*each, admit) for each in own] for own in (additions.held, additions.run)
        )
        join.held = HeldEvents(held, tuple(run), additions.trusts_run)
        by_pane = stored.panes if carries(self.window, join.scored.window) else _waiting_only(join)
        for counter, panes in zip((join.predicted, join.covered), by_pane, strict=True):
            require(all(count for _, count in panes), "a pane has no predictions")
            for pane, count in panes:
                counter.add(pane, count)

    def _fill_corrections(
        self, join: Join, stored: _Corrections, admit: Callable[[Any, Context], Context]
    ) -> None:
        require(max(stored.counts) < 2**62, "a count is too large")
        corrected, join.correctable.overflow, before_window = stored.counts
        if not carries(self.window, join.scored.window):
            before_window = join.counts["joined"] + join.counts["defaulted"]
        join.counts = join.counts | {"corrected": corrected, "before_window": before_window}
        for row, y_true, time, number in parse(
            stored.pairs, list[tuple[_Prediction, Any, int, Count]]
        ):
            id, y_pred, moment, context = _loaded(row)
            rest = admit(None, context), load_value(y_true), _time(time), number
            is_new = join.correctable.restore(id, _time(row.arrival), y_pred, moment, rest)
            require(is_new, "an id is there twice")

    def _restored(self, join: Join, admit: Callable[[Any, Context], Context]) -> Iterator[bool]:
        for row in self.stored.predictions:
            id, y_pred, moment, context = _loaded(row)
            context = admit(y_pred, context)
            yield join.predictions.restore(id, _time(row.arrival), y_pred, moment, context)
        labels, corrections = self.stored.labels, self.stored.additions.corrections
        times = (
            parse(corrections.label_times, list[int]) if corrections else [row[1] for row in labels]
        )
        require(len(times) == len(labels), "a label has no time")
        for (id, arrival, y_true), time in zip(labels, times, strict=True):
            yield join.labels.restore(
                stored_key(id), _time(arrival), load_value(y_true), _time(time)
            )
        for id, arrival in self.stored.done:
            yield join.done.restore(stored_key(id), _time(arrival))


def carries(saved: TimeWindow | None, new: TimeWindow) -> bool:
    return saved is not None and (saved.metric, saved.step) == (new.metric, new.step)


def carried(saved: Any, like: TimeWindow) -> TimeWindow:
    if not carries(saved, like):
        return like.empty()
    return saved if saved.empty() == like else until(saved, newest_pane(saved), like)


def _waiting_only(join: Join) -> tuple[list[tuple[int, int]], list[tuple[int, int]]]:
    """Predictions by pane, and the covered ones, for a window that starts again."""
    events, step = chain(*join.predictions.snapshot().chunks()), axis_of(join.scored.window).step
    return list(Counter(moment // step for _, _, _, moment, _ in events).items()), []


def _loaded(row: _Prediction) -> tuple[Any, Any, int, Context]:
    weight, key = row.weight_and_key or (None, None)
    require(abs(row.moment) < UNTIMED, "a prediction lies outside time")
    require(weight is None or math.isnan(weight) or 0 <= weight < 2**63, "a weight is out of range")
    context = stored_key(row.group), weight, None if key is None else stored_key(key)
    challengers = map(load_value, parse(row.challengers or [], list[Any]))
    return stored_key(row.id), load_value(row.y_pred), row.moment, (*context, *challengers)


def _held(side: Side, data: object, admit: Callable[[Any, Context], Context]) -> Any:
    id, value, moment, context = _loaded(parse(data, _Prediction))
    return side, id, value, moment, None if side == Side.LABEL else admit(value, context), None


def _time(microseconds: int) -> int:
    require(abs(microseconds) <= UNTIMED, "an event lies outside time")
    return microseconds
