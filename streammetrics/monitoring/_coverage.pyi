from typing import final

@final
class PaneCounts:
    by_pane: dict[int, int]
    newest: int | None
    def __init__(self, panes_kept: int) -> None: ...
    def add(self, pane: int, count: int) -> int: ...
