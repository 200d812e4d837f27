from typing import Any, final

from streammetrics.wrappers.time_window import TimeWindow

FEWEST_FOR_A_BATCH: int
NO_TRUTH: int

@final
class Feed:
    window: TimeWindow
    refused: int
    def __init__(self, window: TimeWindow, takes_keys: bool) -> None: ...
    def admits(self, truth: Any, predictions: list[Any]) -> bool: ...
    def defer(self, id: Any, truth: Any, prediction: Any, moment: int, context: Any) -> None: ...
    def score_deferred(self) -> int: ...

def score_row(window: TimeWindow, row: tuple[Any, ...]) -> None: ...
