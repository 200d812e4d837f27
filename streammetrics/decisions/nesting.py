"""Finding metrics of one kind inside wrappers, and checking that two are wrapped alike."""

from collections.abc import Sequence
from typing import Any, NamedTuple, TypeAlias

from streammetrics.core.accumulator import Accumulator
from streammetrics.core.metric import Metric
from streammetrics.core.structure import layers_of, readings
from streammetrics.errors import SettingError
from streammetrics.tree.composite import levels_of
from streammetrics.values.scalars import quote

Path: TypeAlias = dict[str, Any]


class Found(NamedTuple):
    """The metrics of one kind in an accumulator."""

    levels: list[str]  # what its result is keyed by, apart from the members of a Collection
    is_collection: bool
    templates: dict[str, Metric]  # by name, without rows
    by_place: dict[tuple[Any, ...], dict[str, Metric]]  # by the key at each level, then by name

    def at(self, path: Path, name: str) -> Metric:
        """A metric that must not be changed. It is empty where there is no such group."""
        place = tuple(path[level] for level in self.levels)
        return self.by_place.get(place, self.templates)[name]


def find(argument: str, accumulator: object, *kinds: type[Metric]) -> Found:
    """Members of a `Collection` that are of other kinds are left out."""
    wanted = " or ".join(kind.__name__ for kind in kinds)
    if not isinstance(accumulator, Accumulator):
        raise SettingError(
            f"{argument} is of type {type(accumulator).__name__}, but it must be a {wanted}. "
            f"Make one with {kinds[0].__name__}().update(...), and pass it without result()."
        )
    members = readings(layers_of(accumulator)[-1])
    templates = {r.path["metric"]: r.metric.empty() for r in members if isinstance(r.metric, kinds)}
    if not templates:
        raise SettingError(f"{argument} is {accumulator!r}, but it must be or hold a {wanted}.")
    all_levels = levels_of(accumulator)
    levels = [level for level in all_levels if level != "metric"]
    found = Found(levels, "metric" in all_levels, templates, {})
    for reading in readings(accumulator):
        if not isinstance(reading.metric, Metric):
            raise SettingError(
                f"{argument} is {accumulator!r}, which fades or averages its rows, so they cannot "
                "be counted. Use TimeWindow or Rolling for Fading, and average=None in MultiOutput."
            )
        if (name := reading.path["metric"]) in templates:
            place = tuple(reading.path[level] for level in levels)
            found.by_place.setdefault(place, {})[name] = reading.metric
    return found


def require_same_keys(reference: Found, current: Found) -> None:
    """Group 1 and group "1" would otherwise pass for two groups, each on one side only."""
    if not (reference.by_place and current.by_place):
        return
    first = dict(zip(current.levels, next(iter(current.by_place)), strict=True))
    for level, key in zip(reference.levels, next(iter(reference.by_place)), strict=True):
        require_same_kind(level, key, first[level])


def require_same_kind(
    what: str, earlier: object, later: object, sides: tuple[str, str] = ("reference", "current")
) -> None:
    if _kind(earlier) != _kind(later):
        raise SettingError(
            f"{sides[0]} has the {what} {quote(earlier)} and {sides[1]} has {quote(later)}, "
            "which is of another kind. Convert one side's to the kind of the other's."
        )


def _kind(key: object) -> object:
    return tuple(map(_kind, key)) if isinstance(key, tuple) else isinstance(key, str)


def split_by(levels: Sequence[str]) -> str:
    return f"split by {' and '.join(levels)}" if levels else "not split"
