from typing import Any

from typing_extensions import disjoint_base

from streammetrics.states._state import State

@disjoint_base
class ByModel(State):
    def __init__(self, models: tuple[str, ...], recipes: tuple[Any, ...]) -> None: ...
    def states_of(self, model: int) -> tuple[Any, ...]: ...
