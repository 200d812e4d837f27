"""Lines of JSON as objects."""

import json
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any, TypeAlias

import msgspec

from streammetrics.errors import InputError
from streammetrics.values.scalars import quote
from streammetrics.watch.log_file import LONGEST_LINE
from streammetrics.watch.tally import Tally

Record: TypeAlias = dict[str, Any]

_decode = msgspec.json.Decoder(Record).decode


def numbered_records(
    lines: list[bytes], first: int, name: str, tally: Tally
) -> Iterable[tuple[int, Record]]:
    """Each with the number of its line. Lines that are not blank are counted."""
    with suppress(ValueError, RecursionError):
        if max(map(len, lines), default=0) <= LONGEST_LINE:
            records = list(map(_decode, lines))
            tally.counts.lines += len(records)
            return enumerate(records, first)
    return _one_by_one(lines, first, name, tally)


def _one_by_one(
    lines: list[bytes], first: int, name: str, tally: Tally
) -> Iterator[tuple[int, Record]]:
    for number, line in enumerate(lines, first):
        try:
            if (record := _record(line)) is None:
                continue
            yield number, record
        except InputError as error:
            tally.bad_line(name, number, str(error))
        tally.counts.lines += 1


def _record(line: bytes) -> Record | None:
    """None for a blank line."""
    if len(line) > LONGEST_LINE:
        raise InputError(f"it is longer than the limit of {LONGEST_LINE:,} bytes.")
    try:
        return _decode(line)
    except (ValueError, RecursionError):
        return _unusual_record(line)


def _unusual_record(line: bytes) -> Record | None:
    """Python's own decoder takes the NaN that its encoder writes."""
    try:
        if not (text := line.decode("utf-8-sig").strip()):
            return None
        record = json.loads(text)
    except UnicodeDecodeError:
        raise InputError("it is not UTF-8.") from None
    except (ValueError, RecursionError):
        record = None
    if not isinstance(record, dict):
        raise InputError(f"{quote(text)} is not a JSON object.")
    return record
