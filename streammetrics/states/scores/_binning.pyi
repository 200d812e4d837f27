from typing_extensions import disjoint_base

from streammetrics.inputs.scalars import Label
from streammetrics.states._state import State
from streammetrics.states.scores._bins import Bins

@disjoint_base
class BinaryBinning(State):
    bins: Bins
    def __init__(
        self,
        max_bins: int,
        cuts: bytes,
        from_logits: bool,
        pos_label: Label | None,
        labels: tuple[Label, ...] | None,
    ) -> None: ...

@disjoint_base
class ClassBinning(State):
    no_score: float
    by_label: dict[Label, Bins]
    limit: int
    def __init__(
        self, max_bins: int, cuts: bytes, from_logits: bool, labels: tuple[Label, ...] | None
    ) -> None: ...
    def put(self, label: Label, part: Bins, sign: int) -> None: ...
