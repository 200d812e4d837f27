from collections.abc import Iterable
from typing import Any, TypeAlias, final

from streammetrics.inputs.keys import Key

_Held: TypeAlias = tuple[int, Key, Any, int, Any]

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
