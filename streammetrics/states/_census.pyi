from typing import Literal, NamedTuple

from streammetrics.inputs.scalars import Label
from streammetrics.states._counters import Counters

class Rules(NamedTuple):
    reading: str
    binary: bool
    pos_label: Label | None
    labels: tuple[Label, ...] | None

class Census(Counters):
    rules: Rules
    def __init__(
        self,
        reading: Literal["label", "cluster", "binary score", "class scores", "any score"],
        binary: bool = False,
        pos_label: Label | None = None,
        labels: tuple[Label, ...] | None = None,
    ) -> None: ...
