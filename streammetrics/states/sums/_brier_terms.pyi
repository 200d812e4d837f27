from typing_extensions import disjoint_base

from streammetrics.inputs.scalars import Label
from streammetrics.states.sums._term_sum import TermSum

@disjoint_base
class BrierTerms(TermSum):
    def __init__(
        self, from_logits: bool, pos_label: Label | None, labels: tuple[Label, ...] | None
    ) -> None: ...
