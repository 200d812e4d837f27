"""Questions that an accumulator passes on to the metrics inside it."""

from collections.abc import Callable, Iterable
from typing import Any

from streammetrics.core.accumulator import Accumulator
from streammetrics.core.leaf import Leaf
from streammetrics.core.readings import Reading, check_confidence
from streammetrics.core.structure import keywords_of, layers_of
from streammetrics.errors import SettingError


class Composite(Accumulator):
    """Answers are nested as the result is. A `Collection` leaves out members that have none."""

    def bounds(self) -> Any:
        """The `bounds()` of the ranking metrics inside."""
        return self._answers(Reading.bounds)

    def interval(self, confidence: float = 0.95) -> Any:
        """The `(low, high)` confidence intervals of the metrics inside."""
        confidence = check_confidence(confidence)
        return self._answers(lambda reading: reading.interval(confidence))

    def details(self) -> Any:
        """The `details()` of the metrics inside."""
        return self._answers(Reading.details)

    def _nests_by(self) -> str | None:
        """The name in a path that this layer's result is keyed by, if any."""
        return None

    def _answers(self, question: Callable[[Reading], Any]) -> Any:
        found = answers(self._readings(), levels := levels_of(self), question)
        if levels == ["group"] and not found and "key" not in keywords_of(self):
            leaf = next(layer for layer in layers_of(self) if isinstance(layer, Leaf))
            question(next(leaf._readings()))  # Refuse the same before the first row.
        return found


def answers(
    readings: Iterable[Reading], levels: list[str], question: Callable[[Reading], Any]
) -> Any:
    found = []
    for reading in readings:
        try:
            found.append((reading.path, question(reading)))
        except SettingError:
            if "metric" not in levels:
                raise
    return nested(levels, found)


def nested(levels: list[str], answers: Iterable[tuple[dict[str, Any], Any]]) -> Any:
    """Answers by path, in dicts that are keyed by these levels and then by any class."""
    root: dict[Any, Any] = {}
    for path, answer in answers:
        keys = [path[level] for level in (*levels, "class") if level in path]
        if not keys:
            return answer
        holder = root
        for key in keys[:-1]:
            holder = holder.setdefault(key, {})
        holder[keys[-1]] = answer
    return root


def levels_of(accumulator: Accumulator) -> list[str]:
    """What the nested dicts of a result are keyed by, outermost first."""
    composites = (layer for layer in accumulator._layers() if isinstance(layer, Composite))
    return [name for layer in composites if (name := layer._nests_by())]
