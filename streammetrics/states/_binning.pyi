from streammetrics.inputs.scalars import Label
from streammetrics.states._bins import Bins
from streammetrics.states._state import State

class BinaryBinning(State):
    bins: Bins
    def __init__(
        self, max_bins: int, pos_label: Label | None, labels: tuple[Label, ...] | None
    ) -> None: ...

class ClassBinning(State):
    by_label: dict[Label, Bins]
    limit: int
    def __init__(self, max_bins: int, labels: tuple[Label, ...] | None) -> None: ...
