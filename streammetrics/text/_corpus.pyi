from collections.abc import Callable
from typing import Self, final

from streammetrics.inputs.arrays import Array

@final
class Reader: ...

@final
class Corpus:
    def __new__(
        cls,
        references: list[tuple[str, ...]],
        hypotheses: list[str],
        rules: str,
        prepare: Callable[[str], str],
    ) -> Self: ...
    def sizes(self) -> Array: ...
    def most_tokens(self) -> tuple[int, int]: ...
    def most_lines(self) -> tuple[int, int]: ...
