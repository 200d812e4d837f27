"""What a checkpoint holds beside its monitor, its old copies, and its lock."""

import fcntl
import glob
import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import Any, Literal, Self, get_args

import msgspec

from streammetrics.arrays.adapters import Array, object_array
from streammetrics.core.files import write_atomically
from streammetrics.errors import SettingError, StateError
from streammetrics.states.stored import require
from streammetrics.watch.events import Events
from streammetrics.watch.field_values import Spelling
from streammetrics.watch.folder import Positions
from streammetrics.watch.monitor import StoredFollowers
from streammetrics.watch.tally import Counts

_StoredEvent = tuple[int, str, int, int, bool, Any, Any, int, Any, Any, Any]  # a row of `Events`
_Attached = tuple[list[Any] | None, list[Any] | None]  # its last two, if it has either
_SHORT = len(get_args(_StoredEvent))


class Progress(msgspec.Struct, forbid_unknown_fields=True):
    """It is the monitor's `offset`, so one atomic write saves both."""

    watch: Literal[1]  # the version of this layout
    flags: dict[str, str] = {}
    positions: Positions = msgspec.field(default_factory=Positions)
    counts: Counts = msgspec.field(default_factory=Counts)
    waiting: str = "[]"  # JSON, since a line may hold numbers that MessagePack cannot
    latest: tuple[int, int] | None = None  # the latest time applied, and the wall clock then
    spelling: Spelling = Spelling()
    followers: StoredFollowers | msgspec.UnsetType = msgspec.UNSET  # Earlier releases refuse it.

    @classmethod
    def of(cls, offset: Any) -> Self:
        try:
            return msgspec.convert(offset, cls, builtin_types=[bytes])
        except msgspec.ValidationError:
            raise StateError("Another program wrote this checkpoint. Name a new --state.") from None

    def as_offset(self) -> Any:
        return msgspec.to_builtins(self, builtin_types=[bytes])

    def events(self) -> Events:
        try:
            stored = msgspec.convert(json.loads(self.waiting), list[list[Any]])
            rows = msgspec.convert([row[:_SHORT] for row in stored], list[_StoredEvent])
            rests = msgspec.convert([row[_SHORT:] or [None] * 2 for row in stored], list[_Attached])
            events = Events.of_rows([row + rest for row, rest in zip(rows, rests, strict=True)])
        except (ValueError, OverflowError):
            raise StateError("The lines that wait in this checkpoint are damaged.") from None
        require(len({row[:5] for row in rows}) == len(rows), "a line waits twice")
        return replace(events, group=_keys(events.group), key=_keys(events.key))


def dump_events(events: Events) -> str:
    return json.dumps([row if any(row[_SHORT:]) else row[:_SHORT] for row in events.rows()])


def _keys(stored: Array) -> Array:
    return object_array([tuple(key) if isinstance(key, list) else key for key in stored])


def keep_copy(state: Path) -> Path:
    """Beside it, under the first free name, so that no change of options loses a window."""
    names = (state.with_name(f"{state.name}.old-{number}") for number in count(1))
    copy = next(name for name in names if not name.exists())
    write_atomically(copy, state.read_bytes())
    shutil.copymode(state, copy)
    return copy


def kept_copies(state: Path) -> Iterator[Path]:
    return state.parent.glob(f"{glob.escape(state.name)}.old-*")


@contextmanager
def locked(state: Path) -> Iterator[None]:
    """The lock is on a file of its own, since each checkpoint replaces the state's."""
    target = state.resolve()
    if not target.parent.is_dir():
        raise SettingError(f"{state} cannot be written, because its folder does not exist.")
    with target.with_name(f".{target.name[:200]}.lock").open("a") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise SettingError(
                f"Another watch is using {state}. Stop it, or name another --state."
            ) from None
        yield
