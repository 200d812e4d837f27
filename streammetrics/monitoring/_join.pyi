from collections.abc import Callable
from enum import IntEnum
from typing import Any, final

from streammetrics.inputs.arrays import Array
from streammetrics.inputs.keys import Key
from streammetrics.monitoring._coverage import PaneCounts
from streammetrics.monitoring._feed import Feed
from streammetrics.monitoring._holding import HeldEvents
from streammetrics.monitoring._waiting import WaitingRoom
from streammetrics.wrappers.tree._axes import TimeAxis

FAR_AHEAD: int
UNTIMED: int

class Side(IntEnum):
    PREDICTION = 0
    LABEL = 1

@final
class Join:
    counts: dict[str, int]  # a copy
    predictions: WaitingRoom
    labels: WaitingRoom
    done: WaitingRoom
    held: HeldEvents
    scored: Feed
    unlabelled: Feed | None
    predicted: PaneCounts
    covered: PaneCounts
    def __init__(
        self,
        scored: Feed,
        unlabelled: Feed | None,
        axis: TimeAxis,
        timeout: int,
        capacity: int,
        default_label: Any,
        on_overflow: Callable[[int], None] | None,
    ) -> None: ...
    @property
    def clock(self) -> int: ...
    def settle(self) -> None: ...
    def log_one(
        self, side: int, id: Key, value: Any, moment: int, context: Any, wall_clock: int
    ) -> None: ...
    def log_many(
        self,
        sides: bytes,
        ids: list[Key],
        values: list[Any],
        moments: Array,
        contexts: list[Any],
        wall_clock: int,
    ) -> None: ...
