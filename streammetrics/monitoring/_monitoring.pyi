from collections.abc import Callable, Iterable, Iterator
from enum import IntEnum
from typing import Any, Self, TypeAlias, final

from streammetrics.arrays.adapters import Array
from streammetrics.arrays.keys import Key
from streammetrics.tree._tree import TimeAxis
from streammetrics.wrappers.time_window import TimeWindow

@final
class PaneCounts:
    by_pane: dict[int, int]
    newest: int | None
    def __init__(self, panes_kept: int) -> None: ...
    def add(self, pane: int, count: int) -> int: ...

_Event: TypeAlias = tuple[Key, int, Any, int, Any]

@final
class EventLog:
    def live(self, flags: bytes, start: int, stop: int) -> list[_Event]: ...

_Held: TypeAlias = tuple[int, Key, Any, int, Any, Any]

FAR_AHEAD: int
LONGEST_RUN: int

@final
class HeldEvents:
    heap: list[tuple[int, int, _Held]]
    run: tuple[_Held, ...]
    trusts_run: bool
    def __init__(
        self, waiting: Iterable[_Held] = (), run: tuple[_Held, ...] = (), trusts_run: bool = False
    ) -> None: ...

UNTIMED: int

@final
class WaitingRoom:
    timeout: int
    waiting: int
    dropped: int
    overflow: int
    def __init__(self, timeout: int, capacity: int) -> None: ...
    def restore(
        self, id: Key, arrival: int, value: Any = None, moment: int = 0, context: Any = None
    ) -> bool: ...
    def snapshot(self) -> Waiting: ...

@final
class Waiting:
    def __new__(cls, log: EventLog, flags: bytes, count: int) -> Self: ...
    def __len__(self) -> int: ...
    def chunks(self) -> Iterator[list[_Event]]: ...

FEWEST_FOR_A_BATCH: int
NO_TRUTH: int

@final
class Feed:
    window: TimeWindow
    refused: int
    def __init__(self, window: TimeWindow, takes_keys: bool) -> None: ...
    def admits(self, truth: Any, predictions: list[Any]) -> bool: ...
    def defer(self, id: Any, truth: Any, prediction: Any, moment: int, context: Any) -> None: ...
    def retract(self, id: Any, truth: Any, prediction: Any, moment: int, context: Any) -> int: ...
    def score_deferred(self) -> int: ...

def score_row(window: TimeWindow, row: tuple[Any, ...]) -> None: ...

class Side(IntEnum):
    PREDICTION = 0
    LABEL = 1

@final
class Join:
    counts: dict[str, int]  # a copy
    predictions: WaitingRoom
    labels: WaitingRoom
    done: WaitingRoom
    correctable: WaitingRoom
    held: HeldEvents
    pairs: list[Any] | None
    features: list[Any] | None
    scored: Feed
    unlabelled: Feed | None
    predicted: PaneCounts
    covered: PaneCounts
    revised: PaneCounts
    answered: PaneCounts
    def __init__(
        self,
        scored: Feed,
        unlabelled: Feed | None,
        axis: TimeAxis,
        timeout: int,
        capacity: int,
        default_label: Any,
        on_overflow: Callable[[int], None] | None,
        corrections: int,
        first_model: str | None,
    ) -> None: ...
    @property
    def clock(self) -> int: ...
    def settle(self) -> None: ...
    def log_one(
        self,
        side: int,
        id: Key,
        value: Any,
        moment: int,
        context: Any,
        wall_clock: int,
        features: Any = None,
    ) -> None: ...
    def log_many(
        self,
        sides: bytes,
        ids: list[Key],
        values: list[Any],
        moments: Array,
        contexts: list[Any],
        wall_clock: int,
        features: list[Any] | None = None,
    ) -> None: ...
