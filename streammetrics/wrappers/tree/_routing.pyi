from typing import Self, final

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
    def __new__(
        cls, root: Part, batch: Batch, columns: dict[str, KeyColumn], sign: int, plan: GuardedPlan
    ) -> Self: ...
    def plan_leaves(self, rows_in_all: int) -> None: ...
