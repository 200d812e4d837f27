"""`History`, and the changes that it and the command make to its file."""

from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

from streammetrics.arrays.times import CalendarTime
from streammetrics.core import envelope
from streammetrics.core.accumulator import Accumulator
from streammetrics.core.files import FilePath
from streammetrics.errors import SettingError
from streammetrics.history.answers import reading
from streammetrics.history.database import Database, Entry, opened
from streammetrics.history.layout import Layout, check_template, checked_name
from streammetrics.history.question import Question
from streammetrics.tables.periods import Every
from streammetrics.values.period_names import key_parts
from streammetrics.values.scalars import quote
from streammetrics.wrappers.gathering import stored_groups


class History:
    """States by period and segment, in one SQLite file that several processes may share.

    >>> import tempfile
    >>> from streammetrics import MAE, Grouped
    >>> groups = [("2026-12-14", "br"), ("2026-12-15", "br"), ("2026-12-15", "de")]
    >>> state = Grouped(MAE()).update([0, 0, 0], [1, 2, 6], group=groups)
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     history = History(f"{folder}/sales.db")
    ...     history.put("december", state, every="day", keys=["country"])
    ...     history.get(every="week", where={"country": "br"}).result()
    {'2026-12-14': 1.5}
    """

    def __init__(self, path: FilePath) -> None:
        self._path = Path(path).absolute()

    def __repr__(self) -> str:
        return f"History({str(self._path)!r})"

    def put(
        self,
        name: str,
        state: Accumulator,
        *,
        every: Every,
        tz: str | None = None,
        keys: Iterable[str] = (),
    ) -> None:
        """Store a state in place of all that was stored under `name`. Different names add up.

        Its groups are keyed by a period of `every` in the zone `tz`, and then by `keys`. The first
        call makes the file, and fixes those three.
        """
        store(self._path, name, state, Layout.of(every, tz, keys))

    def get(
        self,
        start: CalendarTime | None = None,
        stop: CalendarTime | None = None,
        every: Every | None = None,
        by: Iterable[str] = (),
        where: Mapping[str, Any] | None = None,
        metrics: Iterable[str] | None = None,
    ) -> Any:
        """The accumulator that `evaluate` would give for the rows from `start` to before `stop`.

        Times are dates, datetimes or ISO text, in the history's zone if they have none. `every`
        and `by` group the rows, and `where` has a value, or a list of them, for some keys.

        It has the metrics that all those rows' entries share. `metrics` names some instead, which
        it gives over the entries that have them. Either way, it warns of what is left out.
        """
        with reading([self._path]) as files:
            return files.answer(Question(start, stop, every, by, where, metrics)).accumulator

    def names(self) -> list[str]:
        """The names of the entries, sorted. There are none before the file is made."""
        if not self._path.exists():
            return []
        with opened(self._path, "read") as database:
            return sorted(database.names().values())

    def delete(self, name: str) -> None:
        """Delete all that is stored under this name."""
        delete(self._path, name)

    def prune(self, before: CalendarTime) -> None:
        """Delete the periods before this time, and the entries that have no others."""
        prune(self._path, before)


def store(
    path: Path,
    name: str,
    state: Any,
    layout: Layout,
    metadata: Mapping[str, Any] | None = None,
    check: Callable[[Database], None] = lambda database: None,
) -> tuple[Entry | None, Entry]:
    """Returns the entry before and after. `check` runs in the same transaction as the write."""
    name = checked_name("name", name)
    check_template(state)
    layout.check_groups(state)
    template = envelope.seal(envelope.unseal(state.empty().to_bytes()).document, metadata)
    groups = ((key_parts(group), rows, data) for group, rows, data in stored_groups(state))
    with opened(path, "create") as database:
        database.require_layout(layout)
        check(database)
        replaced = database.entry(name)
        database.store(name, layout, template, groups)
        return replaced, _existing(database, name)


def delete(path: Path, name: str) -> Entry:
    with opened(path, "change") as database:
        entry = _existing(database, checked_name("name", name))
        database.delete(name)
    return entry


def prune(path: Path, before: Any) -> int:
    """Returns how many states it deleted."""
    with opened(path, "change") as database:
        return database.prune(database.layout.boundary("before", before)) if database.layout else 0


def _existing(database: Database, name: str) -> Entry:
    if (entry := database.entry(name)) is None:
        raise SettingError(f"{database.path} has no entry {quote(name)}. See names() (--list).")
    return entry
