from typing_extensions import disjoint_base

from streammetrics.inputs.scalars import Label
from streammetrics.states._counters import Counters

@disjoint_base
class CalibrationBins(Counters):
    def __init__(
        self,
        bins: int,
        from_logits: bool,
        pos_label: Label | None,
        labels: tuple[Label, ...] | None,
    ) -> None: ...
    def units(self) -> list[tuple[int, int, int]]: ...
