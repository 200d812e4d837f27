"""Which inputs a saved state covers, so that `merge` counts none of them twice."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from streammetrics.errors import MergeError
from streammetrics.states.stored import parse


class CoveredInputs:
    """The fingerprint and name of each input, and the state that brought it."""

    def __init__(self, allow_duplicates: bool) -> None:
        self.inputs: list[tuple[str, str]] = []
        self._holders: dict[str, Path] = {}
        self._allow_duplicates = allow_duplicates

    def add(self, state: Path, metadata: Mapping[str, Any]) -> None:
        inputs = parse(metadata.get("inputs", []), list[tuple[str, str]])
        # A state from elsewhere names no inputs, but naming its own file twice is still a slip.
        marks = dict(inputs) or {str(state.resolve()): "the same rows"}
        for mark, name in marks.items():
            if mark in self._holders and not self._allow_duplicates:
                raise MergeError(
                    f"{self._holders[mark]} and {state} both cover {name}, which would be counted "
                    "twice. Leave one out, or pass --allow-duplicates."
                )
        self._holders |= dict.fromkeys(marks, state)
        self.inputs += inputs
