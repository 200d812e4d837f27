"""The entities that a sentence's tags mark."""

from collections.abc import Sequence
from typing import TypeAlias

Entity: TypeAlias = tuple[str, int, int]  # its type, its first token and its last

UNTYPED = "_"  # the type of a bare "B" or "I", as seqeval names it


def entities(tags: Sequence[str], strict: bool) -> set[Entity]:
    """An I or E that continues nothing starts an entity, as in conlleval, unless `strict`."""
    found: list[Entity] = []
    open_type = None
    for position, tag in enumerate(tags):
        if tag == "O":
            open_type = None
            continue
        prefix, kind = tag[0], tag[2:] or UNTYPED
        if prefix in "IE" and kind == open_type:
            found[-1] = kind, found[-1][1], position
        elif prefix == "B" or not strict:
            found.append((kind, position, position))
        else:
            open_type = None
            continue
        open_type = kind if prefix in "BI" else None
    return set(found)
