"""Batches of rows of text, limited in length too, since one row may be long."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

BATCH_CHARACTERS = 2**24

T = TypeVar("T")


def text_batches(
    rows: Iterable[T], most_rows: int, length_of: Callable[[T], int]
) -> Iterator[list[T]]:
    batch, characters = [], 0
    for row in rows:
        batch.append(row)
        characters += length_of(row)
        if len(batch) == most_rows or characters >= BATCH_CHARACTERS:
            yield batch
            batch, characters = [], 0
    if batch:
        yield batch
