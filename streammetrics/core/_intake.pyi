from typing import Any, Self, final

from streammetrics.inputs._batch import Batch
from streammetrics.inputs.form import Form

@final
class Intake:
    form: Form
    def __new__(cls, form: Form) -> Self: ...
    def read(self, y_true: Any, y_pred: Any, sample_weight: Any) -> Batch: ...
    def warn(self, batch: Batch) -> None: ...
