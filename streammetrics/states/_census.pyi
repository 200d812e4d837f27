from typing import Literal

from streammetrics.inputs.scalars import Label
from streammetrics.states._counters import Counters

class Census(Counters):
    def __init__(
        self,
        reading: Literal["label", "cluster", "binary score", "class scores", "any score"],
        binary: bool = False,
        pos_label: Label | None = None,
        labels: tuple[Label, ...] | None = None,
    ) -> None: ...
