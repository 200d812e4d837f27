from typing import final

@final
class PaneCounts:
    by_pane: dict[int, int]
    def __init__(self, panes_kept: int) -> None: ...
