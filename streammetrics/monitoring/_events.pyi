from typing import Any, TypeAlias, final

from streammetrics.inputs.keys import Key

_Event: TypeAlias = tuple[Key, int, Any, int, Any]

@final
class EventLog:
    def live(self, flags: bytes, start: int, stop: int) -> list[_Event]: ...
