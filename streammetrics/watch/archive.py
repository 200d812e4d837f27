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
from streammetrics.history.layout import Layout, position_of
from streammetrics.states.stored import Count
from streammetrics.values.scalars import quote
from streammetrics.watch.pieces import Piece, StoredPiece


class Target(NamedTuple):
    """Where new pairs go."""

    path: Path
    name: str
    layout: Layout
    metric: Any
    columns: Mapping[str, list[str]]  # that were scored


class Times(NamedTuple):
    """The monitor's, in microseconds."""

    step: int
    lag: int
    timeout: int
    corrections: int


class StoredArchive(msgspec.Struct):
    writer: str = msgspec.field(default_factory=lambda: os.urandom(8).hex())
    version: Count = 0  # It grows with each checkpoint that changes an entry.
    begun: Count = 0  # pieces
    latest: int = -(2**63)  # the position of the latest period that had a piece
    refused: Count = 0  # rows
    pieces: list[StoredPiece] = []


class Archive:
    """Without a `target`, it only finishes the entries that an earlier run began."""

    def __init__(
        self, target: Target | None, times: Times, stored: StoredArchive, pairs: int
    ) -> None:
        self.target, self._times, self._about, self._pairs = target, times, stored, pairs
        self._pieces: dict[Layout, dict[str, list[Piece]]] = defaultdict(lambda: defaultdict(list))
        for piece in map(Piece.resumed, stored.pieces):
            self._adopt(piece)
            # Under other periods, the file is a new one, or else is refused below.
            if not target or piece.about.path != str(target.path) or piece.layout == target.layout:
                self._pieces[piece.layout][piece.about.period].append(piece)
        stored.pieces = []
        paths = {Path(piece.about.path) for piece in self._all()}
        paths |= {target.path} if target else set()
        for path in filter(Path.exists, sorted(paths)):
            with opened(path, "read") as database:
                if target and path == target.path:
                    database.require_layout(target.layout)
                self._check_entries(database, database.names().items())

    @property
    def refused(self) -> int:
        return self._about.refused

    def take(self, pairs: Iterable[Any], clock: int) -> None:
        touched: dict[Piece, None] = {}
        for pair in pairs:
            number, second = pair[1], pair[5] // self._times.step * self._times.step // MICROSECONDS
            is_new, self._pairs = number > self._pairs, max(number, self._pairs)
            piece = self._taker(number, second) if is_new else self._holder(number, pair[5])
            if piece:
                piece.take(pair)
                touched[piece] = None
        for piece in touched:
            self._about.refused += piece.settle()
            piece.about.touched = clock

    def stored(self, clock: int) -> StoredArchive:
        """For the checkpoint. After that is saved, call `write`."""
        for piece in self._all():
            piece.mature(clock - self._times.lag if self._times.lag else 2**62)
        self._about.version += not all(piece.is_written for piece in self._all())
        return msgspec.structs.replace(self._about, pieces=[own.stored() for own in self._all()])

    def write(self, clock: int) -> None:
        for piece in self._all():
            if not piece.is_written and ((state := piece.state()).count or state.skipped):
                self._write(piece, state)
            piece.is_written = True
            if self._is_final(piece, clock):
                (of_period := self._pieces[piece.layout][piece.about.period]).remove(piece)
                if not of_period:
                    del self._pieces[piece.layout][piece.about.period]

    def _all(self) -> list[Piece]:
        by_period = (own for layout in self._pieces.values() for own in layout.values())
        return [piece for pieces in by_period for piece in pieces]

    def _adopt(self, piece: Piece) -> None:
        """It follows a history that has moved. Under other options, it takes only corrections."""
        about, target = piece.about, self.target
        if target and piece.layout.is_like(target.layout):
            about.path, about.layout, piece.layout = (
                str(target.path),
                astuple(target.layout),
                target.layout,
            )
        goes_on = (
            target
            and (piece.layout, piece.metric, about.step)
            == (target.layout, target.metric, self._times.step)
            and (about.entry.rpartition("/")[0], about.columns) == (target.name, target.columns)
        )
        if about.last is None and not goes_on:
            about.last = self._pairs

    def _taker(self, number: int, second: int) -> Piece | None:
        if (target := self.target) is None:
            return None
        pieces = self._pieces[target.layout][period := _period_at(target.layout, second)]
        if not pieces or pieces[-1].about.last is not None:
            about, position = self._about, position_of(period)
            about.begun += 1
            entry = f"{target.name}/{period}" + f"#{about.begun}" * (position <= about.latest)
            about.latest = max(about.latest, position)
            rest = {
                "columns": dict(target.columns),
                "period": period,
                "step": self._times.step,
                "first": number,
            }
            rest |= {"touched": 0, "matured": -(2**62) if self._times.lag else 2**62}
            pieces.append(Piece.begun(entry, target.path, target.layout, target.metric, **rest))
        return pieces[-1]

    def _holder(self, number: int, moment: int) -> Piece | None:
        """The piece that has a pair which is now corrected."""
        for layout, by_period in self._pieces.items():
            for piece in by_period.get(_period_at(layout, moment // MICROSECONDS), ()):
                if piece.has(number):
                    return piece
        return None

    def _is_final(self, piece: Piece, clock: int) -> bool:
        about, times = piece.about, self._times
        if piece.has_young_panes or clock <= about.touched + times.corrections:
            return False
        waited_for = _period_at(piece.layout, (clock - times.timeout) // MICROSECONDS)
        return about.last is not None or position_of(waited_for) > position_of(about.period)

    def _write(self, piece: Piece, state: Any) -> None:
        about = piece.about
        metadata = {"writer": self._about.writer, "version": self._about.version}
        metadata |= {"watched_period": about.period, "scored_columns": about.columns}
        history.store(
            Path(about.path), about.entry, state, piece.layout, metadata, self._check_latest
        )

    def _is_under_its_name(self, entry: str) -> bool:
        return self.target is not None and entry.startswith(f"{self.target.name}/")

    def _check_latest(self, database: Database) -> None:
        """While it runs, one entry is enough to notice another writer."""
        entries = [own for own in database.names().items() if self._is_under_its_name(own[1])]
        self._check_entries(database, entries[-1:])

    def _check_entries(self, database: Database, entries: Iterable[tuple[int, str]]) -> None:
        for number, name in entries:
            with suppress(StateError):  # A damaged entry must not stop the watching.
                metadata = database.template(number).metadata
                is_its_own = metadata.get("writer") == self._about.writer
                if not is_its_own and self._is_under_its_name(name):
                    raise SettingError(
                        f"{database.path} has the entry {quote(name)}, which this --state did not "
                        "write. Go on with the state that did. For other logs, choose another "
                        "--as. To store the same logs anew, name another --history."
                    )
                if is_its_own and metadata["version"] > self._about.version:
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
