from collections import deque
from typing import Any, Self

from streammetrics.core.leaf import Leaf

class Ring:
    _live: Leaf
    _rows: deque[tuple[Any, Any, Any]]
    _size: int
    def update(self, y_true: Any, y_pred: Any, sample_weight: Any = None) -> Self: ...
