"""Fields inside columns, named as `a.b`, and elements of lists, as `a.0`.

A column that is really named "a.b" wins.
"""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from streammetrics.arrays.adapters import held_by_arrow, is_from, object_array, to_array
from streammetrics.errors import InputError
from streammetrics.extras import import_extra
from streammetrics.tables.names import ColumnIndex, find_columns, folded
from streammetrics.tables.stringified import KEEP_NESTED
from streammetrics.values.scalars import is_missing

Fields = list[tuple[Any, Any]]  # names, each with its type or its values

_LISTS = list, tuple, np.ndarray

MOST_DOTS = 100  # in a name
ABSENT = object()  # where None is a value


class Found(NamedTuple):
    """The position of the column that holds a name, and the rest of the name if it is inside."""

    position: int
    inner: str | None


def find_fields(wanted: Iterable[Any], present: Sequence[Any], where: str = "") -> dict[Any, Found]:
    """As `find_columns`, but `a.b` may also be inside the column `a`."""
    found, index = {}, ColumnIndex(present)
    for name in wanted:
        column, inner = next((way for way in name_splits(name) if way[0] in index), (name, None))
        found[name] = Found(index.find(column, where), inner)
    return found


def has_field(name: Any, present: Sequence[Any]) -> bool:
    """Whether it is one of these columns, may be inside one, or holds one."""
    index, start = ColumnIndex(present), f"{folded(name)}."
    is_outer = any(folded(own).startswith(start) for own in present)
    return is_outer or any(column in index for column, _ in name_splits(name))


def field_paths(
    names: Iterable[Any], fields: Fields, children: Callable[[Any], Fields | None], where: str = ""
) -> dict[Any, list[Any]]:
    """For each name, the path of field names to it, or to a map that may hold it.

    `children` gives the fields of a struct type, and None for any other type.
    """

    def paths_below(path: list[Any], names: Iterable[Any], fields: Fields) -> dict[Any, list[Any]]:
        present = [".".join([*path, own]) if path else own for own, _ in fields]
        found = find_fields(names, present, where)
        paths = {name: [*path, fields[position][0]] for name, (position, _) in found.items()}
        for position, inside in _inside_columns(found).items():
            own, kind = fields[position]
            if (inner_fields := children(kind)) is not None:
                paths |= paths_below([*path, own], inside, inner_fields)
        return paths

    return paths_below([], names, fields)


def field_path(name: Any, fields: Fields, children: Callable[[Any], Fields | None]) -> list[Any]:
    return field_paths([name], fields, children)[name]


def arrow_fields(kind: Any) -> Fields | None:
    is_struct = is_from(kind, "pyarrow", "Schema", "StructType")
    return [(field.name, field.type) for field in kind] if is_struct else None


def pick_all(names: Iterable[Any], columns: Fields, where: str = "") -> dict[Any, Any]:
    """The values of columns, or of fields inside them. A missing parent has missing fields."""
    present = [own for own, _ in columns]
    found = find_fields(names, present, where)
    picked = {name: columns[position][1] for name, (position, _) in found.items()}
    for position, inside in _inside_columns(found).items():
        parent, column = columns[position]
        if (children := _struct_columns(column)) is not None:
            picked |= pick_all(inside, [(f"{parent}.{own}", each) for own, each in children], where)
        else:
            for name, inner in inside.items():
                picked[name] = _looked_up(name, inner, columns[position], present, where)
    return picked


def pick(name: Any, columns: Fields) -> Any:
    return pick_all([name], columns)[name]


def _inside_columns(found: Mapping[Any, Found]) -> dict[int, dict[Any, str]]:
    """The names of fields, each with its inner part, by the position of their column."""
    inside: dict[int, dict[Any, str]] = {}
    for name, (position, inner) in found.items():
        if inner is not None:
            inside.setdefault(position, {})[name] = inner
    return inside


def _looked_up(
    name: Any, inner: str, holder: tuple[Any, Any], present: list[Any], where: str
) -> Any:
    """What each map, dict or list of a column has under `inner`."""
    parent, column = holder
    refusal = f"{where}there is no column {name!r}, since {parent!r} holds"
    if is_from(getattr(held := held_by_arrow(column), "type", None), "pyarrow", "MapType"):
        try:
            key = import_extra("pyarrow", "files").scalar(inner).cast(held.type.key_type)
        except (ValueError, NotImplementedError):
            raise InputError(f"{refusal} maps with keys of {held.type.key_type}.") from None
        return import_extra("pyarrow.compute", "files").map_lookup(held, key, "last")
    rows = to_array("source", column)
    values = [value_in(row, inner, ABSENT) for row in rows]
    if all(value is ABSENT for value in values) and not all(_may_lack(row, inner) for row in rows):
        for kind, bracket in (("dicts", "{"), ("lists", "[")):
            if any(isinstance(row, str) and row.startswith(bracket) for row in rows):
                raise InputError(f"{refusal} {kind} saved as text. {KEEP_NESTED}")
        inside = {f"{parent}.{key}": None for row in rows if isinstance(row, dict) for key in row}
        find_columns([name], [*present, *inside], where)
    return object_array([None if value is ABSENT else value for value in values])


def value_in(record: Any, name: str, default: Any = None) -> Any:
    """What a dict or a list, or one nested in it, has under a name."""
    if isinstance(record, _LISTS):
        outer, _, inner = name.partition(".")
        if (position := _position(outer)) is None or position >= len(record):
            return default
        return value_in(record[position], inner, default) if inner else record[position]
    if not isinstance(record, Mapping):
        return default
    if name in record:
        return record[name]
    outer, _, inner = name.partition(".")
    if isinstance(inside := record.get(outer), dict) and inner in inside:
        return inside[inner]
    keys = {folded(key): key for key in record}
    for outer, rest in name_splits(name):
        if (key := keys.get(folded(outer))) is not None:
            return record[key] if rest is None else value_in(record[key], rest, default)
    return default


def _position(name: str) -> int | None:
    return int(name) if re.fullmatch(r"[0-9]{1,18}", name) else None


def _may_lack(cell: Any, inner: str) -> bool:
    """Whether its lack of the field says nothing of the other rows."""
    if isinstance(cell, _LISTS):
        return not len(cell) and _position(inner.partition(".")[0]) is not None
    return not cell if isinstance(cell, Mapping) else is_missing(cell)


def name_splits(name: Any) -> list[tuple[Any, str | None]]:
    """Each way to read a name as a column and a field inside it, longest column first."""
    dots = [i for i, letter in enumerate(name) if letter == "."] if isinstance(name, str) else []
    return [(name, None), *((name[:dot], name[dot + 1 :]) for dot in reversed(dots))]


def _struct_columns(column: Any) -> Fields | None:
    if is_from(getattr(held := held_by_arrow(column), "type", None), "pyarrow", "StructType"):
        return list(zip((field.name for field in held.type), held.flatten(), strict=True))
    if is_from(getattr(column, "dtype", None), "polars", "Struct"):
        return [(name, column.struct.field(name)) for name in column.struct.fields]
    return None
