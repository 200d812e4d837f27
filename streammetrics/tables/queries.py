"""Gathers a table's rows, one for each item, into whole queries."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np

from streammetrics.arrays.adapters import Array, object_array, to_array
from streammetrics.arrays.coded import Coded
from streammetrics.errors import InputError, LimitError
from streammetrics.forms.queries import is_list
from streammetrics.values.scalars import is_missing, quote

MOST_QUERIES = 5_000_000
MOST_ITEMS = 10_000_000

Queries: TypeAlias = tuple[list[Any], dict[str, Any]]  # their ids, and each argument's values


class QueryGatherer:
    """Holds back the last query of each batch, since the next batch may go on with it."""

    def __init__(self, gathered: Sequence[str]) -> None:
        self._of_items = gathered
        self._seen: set[Any] = set()
        self._open_id: Any = None
        self._open_items: dict[str, list[Array]] = {}
        self._open_shared: dict[str, Any] = {}
        self._finished: list[tuple[Any, dict[str, Any]]] = []

    def add(self, values: Mapping[str, Any], place: Callable[[int | None], str]) -> None:
        columns = {argument: _as_array(argument, column) for argument, column in values.items()}
        ids = columns.pop("query")
        if not len(ids):
            return
        items = {argument: columns.pop(argument) for argument in self._of_items}
        starts = [0, *_changes(ids).tolist()]
        is_start = set(starts)
        for argument, column in columns.items():
            for row in (row for row in _changes(column).tolist() if row not in is_start):
                raise _varies(argument, row)
        for start, stop, query in zip(
            starts, [*starts[1:], len(ids)], ids[starts].tolist(), strict=True
        ):
            shared = {argument: column[start] for argument, column in columns.items()}
            if start or not self._open_items or not _same(query, self._open_id):
                self.end_query()
                self._remember(query, start)
                self._open_id, self._open_shared = query, shared
            for argument, value in shared.items():
                if not _same(value, self._open_shared[argument]):
                    raise _varies(argument, start)
            for argument, column in items.items():
                self._open_items.setdefault(argument, []).append(column[start:stop])
            if sum(map(len, self._open_items[self._of_items[0]])) > MOST_ITEMS:
                raise LimitError(
                    f"{place(start)}query {quote(query)} has over {MOST_ITEMS:,} rows. "
                    "Check that query names the right column."
                )

    def end_query(self) -> None:
        if self._open_items:
            items = {name: np.concatenate(parts) for name, parts in self._open_items.items()}
            self._finished.append((self._open_id, items | self._open_shared))
            self._open_items = {}

    def take(self) -> Queries:
        """The queries that have ended since the last call."""
        finished, self._finished = self._finished, []
        arguments = finished[0][1] if finished else ()
        values = {name: [query[name] for _, query in finished] for name in arguments}
        return [query for query, _ in finished], values

    def _remember(self, query: Any, row: int) -> None:
        if any(map(is_missing, query if isinstance(query, tuple) else [query])):
            raise InputError("is missing. Give the row a query, or remove it.", "query", row)
        if (is_list(query) and not isinstance(query, tuple)) or isinstance(query, dict | set):
            raise InputError("is not an id. Name a column of strings or numbers.", "query", row)
        if query in self._seen:
            problem = (
                f"is {quote(query)}, a query that has already ended. Sort the rows by query, and "
                "keep each query in one file. If ids start again in each task, name the task's "
                "column as a query column too."
            )
            raise InputError(problem, "query", row)
        if len(self._seen) >= MOST_QUERIES:
            raise LimitError(
                f"There are over {MOST_QUERIES:,} queries, too many to check for repeats. "
                "Evaluate the table in parts, and merge the results."
            )
        self._seen.add(query)


def _as_array(argument: str, column: Any) -> Array:
    if isinstance(column, tuple):  # several key columns
        return object_array(
            list(zip(*(_as_array(argument, c).tolist() for c in column), strict=True))
        )
    if isinstance(column, Coded):
        return object_array(list(column.values))[column.codes]
    array = to_array(argument, column)
    return array if array.ndim == 1 else object_array(list(map(tuple, array.tolist())))


def _same(left: Any, right: Any) -> bool:
    if isinstance(left, tuple) and isinstance(right, tuple):
        return all(map(_same, left, right))
    if is_missing(left) or is_missing(right):
        return is_missing(left) and is_missing(right)
    if is_list(left) and is_list(right) and len(left) != len(right):
        return False
    return bool(np.all(left == right)) or bool(np.all(left != left) and np.all(right != right))


def _changes(column: Array) -> Array:
    """The rows that differ from the row before."""
    return differing_rows(column[:-1], column[1:]) + 1


def differing_rows(left: Array, right: Array) -> Array:
    """Two missing values do not differ."""
    try:
        rows = np.flatnonzero(left != right).tolist()
    except (TypeError, ValueError):  # pandas.NA is neither equal nor unequal.
        rows = list(range(len(left)))
    return np.array([row for row in rows if not _same(left[row], right[row])], np.int64)


def _varies(argument: str, row: int) -> InputError:
    return InputError("changes within a query. Give all its rows one value.", argument, row)
