from typing import Any

from typing_extensions import disjoint_base

from streammetrics.core._state_set import StateSet
from streammetrics.inputs._batch import Batch
from streammetrics.inputs.scalars import Label
from streammetrics.states._state import State

@disjoint_base
class PreparedCells(State):
    steps: list[tuple[Label, StateSet, Batch]]
    def __init__(self, steps: list[tuple[Label, StateSet, Batch]]) -> None: ...

@disjoint_base
class ByOutput(State):
    by_output: dict[Label, StateSet]
    spare: dict[Label, StateSet]
    def blank(self) -> StateSet: ...
    def prepare_merge(self, other: Any) -> None: ...
