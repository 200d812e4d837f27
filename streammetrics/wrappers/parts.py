"""The groups and panes inside wrappers, without copies, for the packages that show them."""

from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import Any

from streammetrics.core.accumulator import Accumulator
from streammetrics.core.structure import has_layer
from streammetrics.tree._tree import Split
from streammetrics.tree.bucketed import Bucketed
from streammetrics.wrappers.grouped import Grouped
from streammetrics.wrappers.rolling import Rolling
from streammetrics.wrappers.time_window import TimeWindow


def window_inside(accumulator: Any) -> TimeWindow | None:
    """The `TimeWindow` inside any other wrappers, with all their rows. It must not be changed."""
    while has_layer(accumulator, TimeWindow):
        if isinstance(accumulator, TimeWindow):
            return accumulator
        if isinstance(accumulator, Grouped) and has_layer(accumulator, Rolling):
            break  # Merging rolling windows would let some groups push others out.
        accumulator = accumulator._view()
    return None


def panes_of(window: TimeWindow) -> dict[float, Accumulator]:
    """Each pane that has rows, by its start in epoch seconds. They must not be changed."""
    return {window._start_of(pane): window._at(pane) for pane in window._panes_at(None)}


def groups_of(grouped: Grouped, groups: Iterable[Any] | None = None) -> dict[Any, Accumulator]:
    """The accumulators of all or some groups, without copies. They must not be changed."""
    return {group: grouped._at(group) for group in (grouped if groups is None else groups)}


def regrouped(grouped: Grouped, new_key: Callable[[tuple[Any, ...]], Any]) -> Grouped:
    """A new one, whose groups' keys come from their old keys' parts. None leaves a group out."""
    return grouped._regrouped(new_key)


def keyed_buckets_of(accumulator: Any) -> dict[int, Accumulator]:
    """Each bucket's rows, if it has buckets and keys chose them all. They must not be changed."""
    if not isinstance(accumulator, Bucketed) or accumulator._split.counters["position"]:
        return {}
    return {bucket: accumulator._at(bucket) for bucket in accumulator._split.parts}


def has_more_parts(accumulator: Accumulator, most: int) -> bool:
    """Whether its groups, panes and buckets are more than `most`, found without visiting more."""
    return any(True for _ in islice(_parts(accumulator._part), most, None))


def _parts(part: Any) -> Iterator[Any]:
    for inner in part.parts.values() if isinstance(part, Split) else ():
        yield inner
        yield from _parts(inner)
