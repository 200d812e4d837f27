from typing import Any, final

from typing_extensions import disjoint_base

from streammetrics.core._plan import Part
from streammetrics.inputs.arrays import Array
from streammetrics.inputs.keys import Key

NO_PANE: int

@disjoint_base
class Axis:
    keyword: str
    blank: Any
    def __init__(self, keyword: str, blank: Part, inner: Axis | None) -> None: ...
    def first_kept(self, newest: int) -> int: ...

@final
class GroupAxis(Axis):
    def __init__(self, blank: Part, inner: Axis | None) -> None: ...

@disjoint_base
class TimeAxis(Axis):
    step: int
    panes: int
    def __init__(self, blank: Part, inner: Axis | None, step: int, panes: int) -> None: ...

@final
class FadingAxis(TimeAxis):
    takes_weights: bool
    weight_limit: float
    def __init__(
        self, blank: Part, inner: Axis | None, half_life: int, keep: int, takes_weights: bool
    ) -> None: ...
    def grown(self, weights: Array, times: Array) -> Array: ...

@final
class BucketAxis(Axis):
    def __init__(self, blank: Part, inner: Axis | None, buckets: int) -> None: ...
    def bucket_of_key(self, key: Key) -> int: ...
    def buckets_of(self, numbers: Array) -> Array: ...
