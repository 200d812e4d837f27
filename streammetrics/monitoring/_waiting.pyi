from collections import OrderedDict
from typing import Any

from typing_extensions import disjoint_base

from streammetrics.inputs.keys import Key

UNTIMED: int

@disjoint_base
class WaitingRoom:
    entries: OrderedDict[Key, tuple[Any, ...]]
    timeout: int
    dropped: int
    def __init__(self, timeout: int, capacity: int) -> None: ...
    def add(self, key: Key, entry: tuple[Any, ...]) -> None: ...
