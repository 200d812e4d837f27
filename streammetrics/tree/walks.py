"""Small questions about a tree of parts, and trees that share its leaves."""

from collections import defaultdict
from collections.abc import Callable
from typing import Any

from streammetrics.core._core import Part
from streammetrics.tree._tree import NO_PANE, Split, count_of, skipped_of


def has_rows(part: Part) -> bool:
    return bool(count_of(part) or skipped_of(part))


def with_leaves(part: Part, change: Callable[[Any], Part]) -> Any:
    """The same tree, with each leaf replaced."""
    if not isinstance(part, Split):
        return change(part)
    return part.with_parts({p: with_leaves(inner, change) for p, inner in part.parts.items()})


def only_group(split: Split, group: Any) -> Split:
    """The same tree without the other groups, if it has groups. Leaves are shared."""
    if split.axis.keyword == "group":
        return split.with_parts({group: split.parts[group]} if group in split.parts else {})
    if not isinstance(split.axis.blank, Split):
        return split
    return split.with_parts({p: only_group(inner, group) for p, inner in split.parts.items()})


def newest_in(part: Part) -> int:
    """The newest pane of any window inside."""
    if not isinstance(part, Split):
        return NO_PANE
    return max([part.counters["newest"], *map(newest_in, part.parts.values())])


def groups_in(part: Part, newest: int = NO_PANE) -> set[Any]:
    """Those that stay once the pane `newest` has come."""
    if not isinstance(part, Split):
        return set()
    if part.axis.keyword == "group":
        return set(part.parts)
    kept = (own for place, own in part.parts.items() if place >= part.axis.first_kept(newest))
    return set().union(*(groups_in(own, newest) for own in kept))


def with_groups_renamed(part: Part, rename: Callable[[Any], Any]) -> Part:
    """Leaves are shared. No two groups may get one name."""
    if not isinstance(part, Split):
        return part
    if part.axis.keyword == "group":
        renamed = part.with_parts({rename(group): inner for group, inner in part.parts.items()})
    else:
        renamed = part.with_parts(
            {p: with_groups_renamed(own, rename) for p, own in part.parts.items()}
        )
    renamed.set_counters(part.counters)
    return renamed


def transposed(splits: dict[int, Split]) -> dict[Any, dict[int, Any]]:
    """Turns `{outer: {inner: part}}` into `{inner: {outer: part}}`."""
    by_inner: dict[Any, dict[int, Any]] = defaultdict(dict)
    for outer, split in splits.items():
        for inner, part in split.parts.items():
            by_inner[inner][outer] = part
    return by_inner
