from typing import Literal

from typing_extensions import disjoint_base

from streammetrics.inputs.scalars import Label
from streammetrics.states.sums._term_sum import TermSum

TERMS: tuple[str, ...]

@disjoint_base
class ScoreTerms(TermSum):
    def __init__(
        self,
        term: Literal["log loss", "unclipped log loss", "brier", "top k"],
        from_logits: bool,
        pos_label: Label | None,
        labels: tuple[Label, ...] | None,
        k: int = 0,
    ) -> None: ...
