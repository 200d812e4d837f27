from collections.abc import Callable
from typing import Self, final

from typing_extensions import disjoint_base

from streammetrics.arrays.adapters import Array

RULES: tuple[str, ...]
SOLO_SCRIPTS: tuple[str, ...]
JOINERS: str

def lowered(text: str) -> str: ...
def split(text: str, rules: str) -> list[str]: ...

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

@disjoint_base
class Matcher: ...

@final
class NgramMatcher(Matcher):
    def __new__(cls, corpus: Corpus, order: int) -> Self: ...

def ngram_matches(corpus: Corpus, orders: int, pooled: bool) -> Array: ...
def skip_bigrams(length: int, reach: int) -> int: ...

@final
class SkipMatcher(Matcher):
    def __new__(cls, corpus: Corpus, reach: int, unigrams: bool) -> Self: ...

@final
class SubsequenceMatcher(Matcher):
    def __new__(cls, corpus: Corpus, by_line: bool) -> Self: ...
