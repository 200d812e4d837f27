"""Keeps a history up to date with a monitor's pairs.

A checkpoint holds the totals of every entry that can still change. An entry is written after that
checkpoint, and whole, so writing it again after a kill neither loses nor doubles a row.
"""

import os
from collections import defaultdict
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import astuple
from datetime import timedelta
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from streammetrics.arrays.times import MICROSECONDS, as_datetime
from streammetrics.errors import SettingError, StateError
from streammetrics.history import history
from streammetrics.history.database import Database, opened
from streammetrics.history.layout import LONGEST_NAME, Layout, position_of
from streammetrics.states.stored import Count
from streammetrics.values.scalars import quote
from streammetrics.watch.pieces import Piece, StoredPiece

LONGEST_PREFIX = LONGEST_NAME - 50  # of entries' names, which also have a period and a number

_FOREVER = 2**62  # microseconds


class Target(NamedTuple):
    """Where new pairs go."""

    path: Path
    name: str
    layout: Layout
    metric: Any
    columns: Mapping[str, list[str]]  # the fields that were scored, by option


class Times(NamedTuple):
    """The monitor's settings, in microseconds."""

    step: int
    lag: int
    timeout: int
    corrections: int


class StoredArchive(msgspec.Struct):
    writer: str = msgspec.field(default_factory=lambda: os.urandom(8).hex())
    version: Count = 0  # It grows with each checkpoint that changes an entry.
    begun: Count = 0  # how many pieces there have been
    latest: int = -(2**63)  # the position of the latest period that had a piece
    refused: Count = 0  # rows that a piece's metric could not take
    pieces: list[StoredPiece] = []


class Archive:
    """Without a `target`, it only finishes the entries that an earlier run began."""

    def __init__(
        self, target: Target | None, times: Times, stored: StoredArchive, pairs: int
    ) -> None:
        """`pairs` is how many the join has scored so far."""
        self.target, self._times, self._stored, self._last_pair = target, times, stored, pairs
        self._pieces: dict[Layout, dict[str, list[Piece]]] = defaultdict(lambda: defaultdict(list))
        for piece in map(Piece.resumed, stored.pieces):
            self._apply_options(piece)
            # A file holds one layout. If the target's has another, it was made anew without this
            # piece's entry, or else is refused below.
            if not target or piece.record.path != str(target.path) or piece.layout == target.layout:
                self._pieces[piece.layout][piece.record.period].append(piece)
        stored.pieces = []
        paths = {Path(piece.record.path) for piece in self._all()}
        paths |= {target.path} if target else set()
        for path in filter(Path.exists, sorted(paths)):
            with opened(path, "read") as database:
                if target and path == target.path:
                    database.require_layout(target.layout)
                self._check_entries(database, database.names().items())

    @property
    def refused(self) -> int:
        return self._stored.refused

    def take(self, pairs: Iterable[Any], clock: int) -> None:
        """A pair whose number has come before is a correction."""
        touched: dict[Piece, None] = {}
        for pair in pairs:
            _, number, _, _, _, moment, _ = pair
            if number > self._last_pair:
                self._last_pair, piece = number, self._open_piece(number, moment)
            else:
                piece = self._piece_with(number, moment)
            if piece:
                piece.take(pair)
                touched[piece] = None
        for piece in touched:
            self._stored.refused += piece.settle()
            piece.record.touched = clock

    def stored(self, clock: int) -> StoredArchive:
        """For the checkpoint. After that is saved, call `write`."""
        for piece in self._all():
            piece.mature(clock - self._times.lag if self._times.lag else _FOREVER)
        self._stored.version += not all(piece.is_written for piece in self._all())
        return msgspec.structs.replace(self._stored, pieces=[own.stored() for own in self._all()])

    def write(self, clock: int) -> None:
        for piece in self._all():
            if not piece.is_written and ((state := piece.state()).count or state.skipped):
                self._write(piece, state)
            piece.is_written = True
            if self._is_final(piece, clock):
                by_period, period = self._pieces[piece.layout], piece.record.period
                by_period[period].remove(piece)
                if not by_period[period]:
                    del by_period[period]

    def _all(self) -> list[Piece]:
        by_period = (own for layout in self._pieces.values() for own in layout.values())
        return [piece for pieces in by_period for piece in pieces]

    def _apply_options(self, piece: Piece) -> None:
        """Point a piece at a history that has moved, and close it if other options changed."""
        record, target = piece.record, self.target
        if target and piece.layout.is_like(target.layout):
            record.path, record.layout = str(target.path), astuple(target.layout)
            piece.layout = target.layout
        goes_on = (
            target
            and (piece.layout, piece.metric, record.step)
            == (target.layout, target.metric, self._times.step)
            and (record.entry.rpartition("/")[0], record.columns) == (target.name, target.columns)
        )
        if record.last is None and not goes_on:
            record.last = self._last_pair

    def _open_piece(self, number: int, moment: int) -> Piece | None:
        """The piece that takes a new pair."""
        if (target := self.target) is None:
            return None
        period = _period_at(target.layout, (moment - moment % self._times.step) // MICROSECONDS)
        pieces = self._pieces[target.layout][period]
        if not pieces or pieces[-1].record.last is not None:
            pieces.append(self._new_piece(target, period, number))
        return pieces[-1]

    def _new_piece(self, target: Target, period: str, first: int) -> Piece:
        stored, position = self._stored, position_of(period)
        stored.begun += 1
        suffix = f"#{stored.begun}" if position <= stored.latest else ""  # It may have an entry.
        stored.latest = max(stored.latest, position)
        record = StoredPiece(
            entry=f"{target.name}/{period}{suffix}",
            path=str(target.path),
            layout=astuple(target.layout),
            columns=dict(target.columns),
            period=period,
            step=self._times.step,
            first=first,
            last=None,
            touched=0,
            matured=-_FOREVER if self._times.lag else _FOREVER,
            totals={},
        )
        return Piece.begun(record, target.metric)

    def _piece_with(self, number: int, moment: int) -> Piece | None:
        """The piece that has a pair which is now corrected."""
        for layout, by_period in self._pieces.items():
            for piece in by_period.get(_period_at(layout, moment // MICROSECONDS), ()):
                if piece.has(number):
                    return piece
        return None

    def _is_final(self, piece: Piece, clock: int) -> bool:
        record, times = piece.record, self._times
        if piece.has_young_panes or clock <= record.touched + times.corrections:
            return False
        waited_for = _period_at(piece.layout, (clock - times.timeout) // MICROSECONDS)
        return record.last is not None or position_of(waited_for) > position_of(record.period)

    def _write(self, piece: Piece, state: Any) -> None:
        record = piece.record
        metadata = {"writer": self._stored.writer, "version": self._stored.version}
        metadata |= {"watched_period": record.period, "scored_columns": record.columns}
        history.store(
            Path(record.path), record.entry, state, piece.layout, metadata, self._check_latest
        )

    def _has_target_name(self, entry: str) -> bool:
        return self.target is not None and entry.startswith(f"{self.target.name}/")

    def _check_latest(self, database: Database) -> None:
        """While it runs, one entry is enough to notice another writer."""
        names = database.names().items()
        entries = [(number, name) for number, name in names if self._has_target_name(name)]
        self._check_entries(database, entries[-1:])

    def _check_entries(self, database: Database, entries: Iterable[tuple[int, str]]) -> None:
        for number, name in entries:
            with suppress(StateError):  # A damaged entry must not stop the watching.
                metadata = database.template(number).metadata
                is_own = metadata.get("writer") == self._stored.writer
                if not is_own and self._has_target_name(name):
                    raise SettingError(
                        f"{database.path} has the entry {quote(name)}, which this --state did not "
                        "write. Go on with the state that did. For other logs, choose another "
                        "--as. To store the same logs anew, name another --history."
                    )
                if is_own and metadata["version"] > self._stored.version:
                    raise SettingError(
                        f"{database.path} has the entry {quote(name)} from a later checkpoint than "
                        "this --state, so rows would count twice. Put the later one back, or name "
                        "another --history with the same periods."
                    )


@lru_cache(2**12)
def _period_at(layout: Layout, second: int) -> str:
    return layout.periods.name_at(min(max(second, -(10**10)), 10**11))


def check_step(layout: Layout, step: int, now: int) -> None:
    """A pane must not span two periods, at any of the zone's offsets in the coming year."""
    times = (as_datetime(now + day * 86_400 * MICROSECONDS) for day in range(0, 366, 7))
    offsets = {time.astimezone(layout.periods.zone).utcoffset() or timedelta() for time in times}
    lengths = [timedelta(hours=1 if layout.every == "hour" else 24), *offsets]
    if any(length % timedelta(microseconds=step) for length in lengths):
        raise SettingError(
            f"--step does not fit {layout.every}s in {layout.tz}, since a pane would span two. "
            "Choose one that divides both the period and the zone's offset, such as 5m."
        )
