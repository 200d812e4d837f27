"""Lines of JSON as columns, for `eval` and `watch` alike. msgspec parses them.

Arrow's reader would give each column the type of its first rows.
"""

import json
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from itertools import chain, repeat
from operator import attrgetter
from typing import Any, NamedTuple, TypeAlias

import msgspec

from streammetrics.tables.names import folded
from streammetrics.tables.nested import name_splits, value_in
from streammetrics.values.scalars import UnusableValueError, quote

Record: TypeAlias = dict[str, Any]

TOO_DEEP = "this object is nested too deeply to parse. Flatten it."
_MOST_FIELDS = 200  # of a struct
_decode = msgspec.json.Decoder(Record).decode


class Objects:
    """Dicts, or structs that have the field in `fields` for each key."""

    def __init__(self, items: list[Any], fields: dict[str, str] | None = None) -> None:
        self.items, self._fields = items, fields
        self.keys = list(fields or dict.fromkeys(chain.from_iterable(items)))

    def columns(self, names: Collection[str], default: Any = None) -> dict[str, list[Any]]:
        """A name may differ from its key in letter case, and `a.b` may be inside `a`."""
        spellings = defaultdict(list)
        for key in self.keys:
            spellings[folded(key)].append(key)
        columns, wanted = {}, set(names)
        for name in names:
            ways = [
                (key, inner)
                for outer, inner in name_splits(name)
                for key in spellings.get(folded(outer), ())
                if inner is not None or key == name or key not in wanted
            ]
            columns[name] = self._column(name, ways, default)
        return columns

    def _column(self, name: str, ways: list[tuple[str, str | None]], default: Any) -> list[Any]:
        if not ways:
            return [default] * len(self.items)
        if len(ways) > 1:
            records = ({key: own[key] for key, _ in ways if key in own} for own in self.items)
            return [value_in(record, name, default) for record in records]
        key, inner = ways[0]
        if inner is None:
            return self.under(key, default)
        if list in map(type, values := self.under(key, None)):
            return [value_in(value, inner, default) for value in values]
        inside = [value if type(value) is dict else {} for value in values]
        return Objects(inside).columns([inner], default)[inner]

    def inner_objects(self) -> dict[str, list[Record]]:
        """The values that are objects, by key. In one pass, since each row may have new keys."""
        found = defaultdict(list)
        by_key = (zip(repeat(key), self.under(key, None)) for key in self.keys)
        for key, value in chain.from_iterable(
            by_key if self._fields else map(dict.items, self.items)
        ):
            if type(value) is dict:
                found[key].append(value)
        return found

    def under(self, key: str, default: Any) -> list[Any]:
        if self._fields:
            return list(map(attrgetter(self._fields[key]), self.items))
        return list(map(dict.get, self.items, repeat(key), repeat(default)))


class Parsed(NamedTuple):
    objects: Objects
    lines: Sequence[int]  # the index of each object's line
    problems: dict[int, str]  # by the index of each line that is neither an object nor blank


class LineParser:
    """Lines with only keys that it has seen are parsed into structs, which is much quicker."""

    def __init__(self, uses_structs: bool = True) -> None:
        self._uses_structs = uses_structs
        self._fields: dict[str, str] = {}
        self._decode_struct: Any = None

    def parse(self, lines: Sequence[str] | Sequence[bytes]) -> Parsed:
        if self._decode_struct is not None:
            with suppress(ValueError, RecursionError):
                structs = list(map(self._decode_struct, lines))
                return Parsed(Objects(structs, self._fields), range(len(lines)), {})
        try:
            parsed = Parsed(Objects(list(map(_decode, lines))), range(len(lines)), {})
        except (ValueError, RecursionError):
            parsed = _one_by_one(lines)
        if self._uses_structs:
            self._learn(parsed.objects.keys)
        return parsed

    def _learn(self, keys: Iterable[str]) -> None:
        known = dict.fromkeys([*self._fields, *keys])
        if len(self._fields) < len(known) <= _MOST_FIELDS and _cannot_be_confused(known):
            with suppress(ValueError):  # A struct's key cannot hold a quote, for example.
                struct = msgspec.defstruct(
                    "Line",
                    [(f"field_{number}", Any, None) for number in range(len(known))],
                    rename={f"field_{number}": key for number, key in enumerate(known)},
                    forbid_unknown_fields=True,
                    gc=False,
                )
                self._fields = dict(zip(known, struct.__struct_fields__, strict=True))
                self._decode_struct = msgspec.json.Decoder(struct).decode


def parse_line(line: str | bytes) -> Record | None:
    """None for a blank line. Python's own decoder takes the NaN that its encoder writes."""
    with suppress(ValueError, RecursionError):
        return _decode(line)
    try:
        if not (text := (line if isinstance(line, str) else line.decode("utf-8-sig")).strip()):
            return None
        record = json.loads(text)
    except UnicodeDecodeError:
        raise UnusableValueError("this is not UTF-8.") from None
    except RecursionError:
        raise UnusableValueError(TOO_DEEP) from None
    except ValueError as error:
        record = getattr(error, "msg", error)
    if not isinstance(record, dict):
        raise UnusableValueError(
            f"this is not one whole JSON object ({record!s:.60}): {quote(text)}. Put an object on "
            "each line. Is the file cut short?"
        )
    return record


def _cannot_be_confused(keys: Collection[str]) -> bool:
    """Of two keys for one name, one may be null and one absent, which a struct cannot tell."""
    return len(set(map(folded, keys))) == len(keys) and not any("." in folded(key) for key in keys)


def _one_by_one(lines: Iterable[str | bytes]) -> Parsed:
    records, problems = {}, {}
    for index, line in enumerate(lines):
        try:
            if (record := parse_line(line)) is not None:
                records[index] = record
        except UnusableValueError as error:
            problems[index] = str(error)
    return Parsed(Objects(list(records.values())), list(records), problems)
