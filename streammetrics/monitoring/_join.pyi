from typing import Any

from typing_extensions import disjoint_base

from streammetrics.inputs.keys import Key
from streammetrics.monitoring._coverage import Coverage
from streammetrics.monitoring._waiting import WaitingRoom
from streammetrics.wrappers.time_window import TimeWindow

UNTIMED: int

NO_TRUTH: int

@disjoint_base
class Join:
    clock: int
    joined: int
    duplicates: list[int]
    pending: tuple[WaitingRoom, WaitingRoom]
    done: WaitingRoom
    window: TimeWindow
    coverage: Coverage
    def __init__(
        self,
        window: TimeWindow,
        coverage: Coverage,
        step: int,
        passes_ids: bool,
        timeout: int,
        capacity: int,
    ) -> None: ...
    def require_whole(self) -> None: ...
    def add_prediction(self, key: Key, y_pred: Any, moment: int, group: Key) -> None: ...
    def add_label(self, key: Key, y_true: Any, moment: int | None) -> None: ...
