from typing import Any, Self

from typing_extensions import disjoint_base

from streammetrics.core._intake import Intake
from streammetrics.wrappers.tree.guard import MergeGuard

@disjoint_base
class Router:
    _intake: Intake
    _guard: MergeGuard | None
    @property
    def _part(self) -> Any: ...
    def _bind(self, part: Any) -> None: ...
    def update(
        self,
        y_true: Any = ...,
        y_pred: Any = ...,
        sample_weight: Any = None,
        *,
        group: Any = ...,
        time: Any = ...,
        key: Any = ...,
        values: Any = ...,
    ) -> Self: ...
