"""One JSON array of objects, parsed an object at a time. Its rows are its objects."""

import json
import re
from collections.abc import Iterator
from operator import itemgetter
from typing import cast

from streammetrics.errors import InputError, LimitError
from streammetrics.tables.batching import text_batches
from streammetrics.tables.formats import content
from streammetrics.tables.formats.json_lines import Block, JsonLines
from streammetrics.tables.json_objects import TOO_DEEP, Objects, Record

LONGEST_OBJECT = 10_000_000  # characters, each of which can take 25 bytes once parsed
BATCH_OBJECTS = 16_384

_SPACE = re.compile("[ \t\r\n\ufeff]*")
_LONGEST_WORD = len("-Infinity")
_DECODER = json.JSONDecoder()


class JsonArray(JsonLines):
    def blocks(self) -> Iterator[Block]:
        first, most_rows = 1, min(BATCH_OBJECTS, self.most_rows)
        # Whole objects are held, with the fields that nobody wants, so their whole length counts.
        for batch in text_batches(self._records(), most_rows, itemgetter(1)):
            *_, share = batch[-1]
            yield Block(Objects([own for own, _, _ in batch]), first, range(len(batch)), share)
            first += len(batch)

    def _records(self) -> Iterator[tuple[Record, int, float]]:
        """Each object, the length of its text, and the share of the file that has been read."""
        text, row = _Text(content.text_pieces(self.path, self.options.encoding)), 1
        try:
            while text.peek():  # Files that were joined end to end have several arrays.
                text.take("[")
                mark = text.take("]") if text.peek() == "]" else ","
                while mark == ",":
                    yield *text.take_object(), text.share
                    row += 1
                    mark = text.take(",]")
        except UnicodeError:
            raise content.wrong_encoding(self.path, row, self.options.encoding) from None
        except RecursionError:
            raise InputError(f"{self.path}, row {row}: {TOO_DEEP}") from None
        except LimitError as error:
            raise LimitError(f"{self.path}, row {row}: {error}") from None
        except ValueError as error:
            raise InputError(
                f"{self.path}, row {row}: this is not a JSON array of whole objects "
                f"({getattr(error, 'msg', error)!s:.60}). "
                "Is the file cut short, or a comma out of place?"
            ) from None


class _Text:
    """A cursor in text that arrives in pieces."""

    def __init__(self, pieces: Iterator[tuple[str, float]]) -> None:
        self._pieces, self._text, self._at, self.share = pieces, "", 0, 0.0

    def peek(self) -> str:
        """The next character after any space, or nothing at the end."""
        while True:
            if space := _SPACE.match(self._text, self._at):
                self._at = space.end()
            if self._at < len(self._text) or not self._read_more():
                return self._text[self._at : self._at + 1]

    def take(self, marks: str) -> str:
        if not (mark := self.peek()) or mark not in marks:
            raise ValueError(f"Expecting {' or '.join(marks)}")
        self._at += 1
        return mark

    def take_object(self) -> tuple[Record, int]:
        """The object, and the length of its text."""
        if self.peek() != "{":
            raise ValueError("Expecting {")
        while True:
            try:
                record, end = _DECODER.raw_decode(self._text, self._at)
            except json.JSONDecodeError as error:
                is_at_end = len(self._text) - error.pos <= _LONGEST_WORD
                may_go_on = is_at_end or error.msg.startswith("Unterminated")
                if not (may_go_on and self._read_more()):
                    raise
            else:
                length, self._at = end - self._at, end
                return cast(Record, record), length

    def _read_more(self) -> bool:
        """Doubles what is left, so that a long object is parsed only a few times."""
        rest, more = self._text[self._at :], ""
        if len(rest) > LONGEST_OBJECT:
            raise LimitError(
                f"this object has over {LONGEST_OBJECT:,} characters. Give each row an object "
                "of its own, or save the table as JSON Lines."
            )
        for piece, share in self._pieces:
            more, self.share = more + piece, share
            if len(more) > min(len(rest), LONGEST_OBJECT - len(rest)):
                break
        self._text, self._at = rest + more, 0
        return bool(more)
