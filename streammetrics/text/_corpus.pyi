from collections.abc import Callable

from streammetrics.inputs.arrays import Array

class Corpus:
    def __init__(
        self,
        references: list[tuple[str, ...]],
        hypotheses: list[str],
        rules: str,
        prepare: Callable[[str], str],
    ) -> None: ...
    def sizes(self) -> Array: ...
    def most_lines(self) -> tuple[int, int]: ...
