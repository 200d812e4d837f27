from typing import Any, final

from streammetrics.inputs._batch import Batch
from streammetrics.inputs.form import Form

@final
class Intake:
    form: Form
    def __init__(self, form: Form) -> None: ...
    def read(self, y_true: Any, y_pred: Any, sample_weight: Any) -> Batch: ...
    def warn(self, batch: Batch) -> None: ...
