from collections.abc import Iterator
from typing import Any, Self, final

from streammetrics.inputs.keys import Key
from streammetrics.monitoring._events import EventLog, _Event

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
