"""The explanations of a result by period, as text and as data."""

import dataclasses
from itertools import islice
from typing import Any, NamedTuple

from streammetrics.decisions.explain import explanations
from streammetrics.decisions.explanation import Explanation
from streammetrics.decisions.segments import Path
from streammetrics.decisions.timeline import Timeline
from streammetrics.errors import SettingError
from streammetrics.tree.composite import nested

MOST_EXPLAINED = 12


class Changes(NamedTuple):
    found: dict[Path, Explanation]
    note: str = ""  # on what is not explained

    def paragraphs(self) -> list[str]:
        return [*map(str, self.found.values()), *filter(None, [self.note])]

    def summary(self) -> Any:
        """Keyed as a summary's results are."""
        return nested(
            ["model", "metric", "output", "label"],
            ((dict(path), _as_data(own)) for path, own in self.found.items()),
        )


def changes_in(accumulator: Any, key_names: Any) -> Changes:
    try:
        timeline = Timeline(accumulator)
    except SettingError as error:
        return Changes({}, str(error))
    names = key_names if key_names and len(key_names) == 1 + len(timeline.all_keys) else None
    total = len(timeline.whole)
    found = dict(islice(explanations(timeline, key_names=names), MOST_EXPLAINED))
    note = f"The first {len(found)} of {total:,} numbers are explained." * (len(found) < total)
    return Changes(found, note if total else "There is no number to explain.")


def _as_data(explanation: Explanation) -> dict[str, Any]:
    names = (own.name for own in dataclasses.fields(explanation) if not own.name.startswith("_"))
    return {name: getattr(explanation, name) for name in names} | {"text": str(explanation)}
