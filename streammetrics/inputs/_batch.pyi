from typing import Any, Self, final

from streammetrics.errors import InputError
from streammetrics.inputs._in_place import ScoresInPlace
from streammetrics.inputs.arrays import Array
from streammetrics.inputs.scalars import Label

@final
class Dictionary: ...

@final
class Column:
    array: Array
    names: tuple[Label, ...] | None
    def __new__(cls, array: Array, names: tuple[Label, ...] | None = None) -> Self: ...
    @staticmethod
    def coded(codes: Array, strings: Array) -> Column: ...
    @staticmethod
    def in_place(scores: ScoresInPlace, names: tuple[Label, ...] | None = None) -> Column: ...

@final
class Batch:
    truth: Column
    prediction: Column
    size: int
    skipped: int
    single: bool
    origin: Any
    doubted: Batch | None
    others: tuple[Batch, ...] | None
    cache: dict[Any, Any]
    @staticmethod
    def of(
        truth: Column, prediction: Column, weights: Array | None = None, single: bool = False
    ) -> Batch: ...
    def arrays(self) -> tuple[Array, Array, Array | None]: ...
    def skipping(self, missing: Array) -> Batch: ...
    def weights_or_ones(self) -> Array: ...
    def row_numbers(self) -> Array: ...
    def part(self, start: int, stop: int) -> Batch: ...
    def reordered(self, order: Array) -> Batch: ...
    def refusal(self, index: int, argument: str, problem: str) -> InputError: ...

def plain_batch(truth: Any, prediction: Any, weights: Any, logits: bool) -> Batch | None: ...
