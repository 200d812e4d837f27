from typing import Any, Self

from typing_extensions import disjoint_base

from streammetrics.core._intake import Intake
from streammetrics.core._state_set import StateSet

def own_method(method: Any, owner: type) -> Any: ...

@disjoint_base
class Dispatch(StateSet):
    _intake: Intake
    def _bind(self, part: Any) -> None: ...
    def update(self, y_true: Any, y_pred: Any, sample_weight: Any = None) -> Self: ...
    def revert(self, y_true: Any, y_pred: Any, sample_weight: Any = None) -> Self: ...
