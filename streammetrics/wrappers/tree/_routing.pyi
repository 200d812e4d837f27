from typing import final

from streammetrics.core._plan import Part
from streammetrics.inputs._batch import Batch
from streammetrics.inputs.keys import KeyColumn
from streammetrics.wrappers.tree._split import GuardedPlan

@final
class Numbers: ...

@final
class Level: ...

@final
class Routing:
    def __init__(
        self, root: Part, batch: Batch, columns: dict[str, KeyColumn], sign: int, plan: GuardedPlan
    ) -> None: ...
    def plan_leaves(self) -> None: ...
