"""An accumulator with groups, taken apart into each group's stored data and put together again."""

from collections.abc import Iterator
from typing import Any

from streammetrics.arrays.keys import Key
from streammetrics.core._core import Part
from streammetrics.tree._tree import Split
from streammetrics.tree.walks import transposed
from streammetrics.wrappers.grouped import Grouped, grouped_view
from streammetrics.wrappers.jackknife import Jackknife
from streammetrics.wrappers.members import narrowing
from streammetrics.wrappers.parts import groups_of


def template_of_a_group(accumulator: Any) -> Any:
    """A jackknife around the groups goes inside them."""
    return accumulator.empty()._by_group().metric


def stored_groups(accumulator: Any) -> Iterator[tuple[Key, int, object]]:
    """Each group's key, rows and data. With several keys, the same follows for the first alone."""
    grouped = accumulator._by_group()
    has_several = isinstance(next(iter(grouped), None), tuple)
    for own in (grouped, grouped.rollup(0)) if has_several else (grouped,):
        for group, view in own._each(list(own)):
            yield group, view.count, view._dump()


class Gathering:
    """Merges data of `template` into groups, one piece at a time."""

    def __init__(self, template: Any) -> None:
        self._template, self._blank = template, template._make_part()
        self._groups: dict[Any, tuple[Part, Any]] = {}

    def add(self, group: Any, data: object) -> None:
        part = self._blank._blank()
        (loaded := self._template._over(part))._load(data)
        if group in self._groups:
            self._groups[group][1].merge(loaded)
        else:
            self._groups[group] = part, loaded

    def only_group(self) -> Any:
        return next((view for _, view in self._groups.values()), self._template.empty())

    def grouped_like(self, model: Any) -> Any:
        """With `max_groups` as in `model`, if that is enough, and a jackknife in its place."""
        most = (model if isinstance(model, Grouped) else model.metric).max_groups
        most = max(most, len(self._groups))
        parts: dict[Any, Any] = {group: part for group, (part, _) in self._groups.items()}
        whole: Any
        if isinstance(model, Jackknife) and isinstance(self._template, Jackknife):
            inside = Grouped(self._template.metric, max_groups=most)
            whole = Jackknife(inside, self._template.buckets, keep_own=self._template.keep_own)
            _fill_buckets(whole._split, parts)
        else:
            whole = Grouped(self._template, max_groups=most)
            whole._split.parts.update(parts)
        whole._merge_guard()  # which refuses groups that do not go together
        return whole


def _fill_buckets(buckets: Split, groups: dict[Any, Split]) -> None:
    for bucket, parts in transposed(groups).items():
        buckets.parts[bucket] = buckets.axis.blank.with_parts(parts)
    unkeyed = sum(group.counters["position"] for group in groups.values())
    buckets.set_counters(buckets.counters | {"position": unkeyed})


def narrowed(accumulator: Any, target: Any) -> Any:
    """A new one with the same rows and any groups, and only the members of `target`."""
    grouped, gathering = grouped_view(accumulator), Gathering(target)
    views = {(): accumulator} if grouped is None else groups_of(grouped)
    for group, view in views.items():
        for piece in narrowing(view.empty(), target)(view._dump()):
            gathering.add(group, piece)
    return gathering.only_group() if grouped is None else gathering.grouped_like(grouped)
