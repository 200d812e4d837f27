"""ROUGE: plain means of per-sentence scores, each against its best reference."""

from abc import abstractmethod
from typing import Any, Literal, NamedTuple

from streammetrics.core.checks import flag, one_of, optional, whole
from streammetrics.core.settings import setting
from streammetrics.metrics.text import TextMetric
from streammetrics.metrics.translation import HIGHEST_ORDER
from streammetrics.states._state import State
from streammetrics.states.computed._computed import MEASURES
from streammetrics.states.computed.rouge_sums import (
    RougeSum,
    ngram_matcher,
    skip_matcher,
    subsequence_matcher,
)
from streammetrics.text.tokenizers import ROUGE_TOKENIZERS, Tokenizer


class RougeDetails(NamedTuple):
    """The means, over the pairs, of ROUGE's three measures."""

    precision: float
    recall: float
    f: float


class Rouge(TextMetric):
    result_range = (0, 1)

    measure: Literal["f", "precision", "recall"] = setting(one_of(*MEASURES), default="f")
    tokenizer: Literal["unicode", "ascii"] = setting(one_of(*ROUGE_TOKENIZERS), default="unicode")
    stem: bool = setting(flag, default=False)

    @abstractmethod
    def _matcher(self) -> tuple[Any, ...]:
        """The function that makes its `Matcher` for a corpus, and that function's settings."""

    def _make_states(self) -> tuple[State, ...]:
        tokenizer = Tokenizer(self.tokenizer, stem=self.stem)
        return tuple(RougeSum(measure, tokenizer, *self._matcher()) for measure in MEASURES)

    def result(self) -> float:
        return self.details()[MEASURES.index(self.measure)]

    def details(self) -> RougeDetails:
        """The mean of each measure."""
        return RougeDetails(*(state.mean() for state in self._states))


class RougeN(Rouge, name="rouge_n"):
    """Overlap of n-grams. Its name carries `n`, as in `rouge_2`.

    >>> RougeN(2).update("we saw the ship", "we saw the boat").result()
    0.666...
    """

    n: int = setting(whole(1, HIGHEST_ORDER), kw_only=False)

    @property
    def name(self) -> str:
        return f"rouge_{self.n}"

    def _matcher(self) -> tuple[Any, ...]:
        return ngram_matcher, self.n


class RougeL(Rouge, name="rouge_l"):
    """The longest common subsequence of the two texts.

    >>> RougeL().update("we saw the ship", "the ship we saw").result()
    0.5
    """

    def _matcher(self) -> tuple[Any, ...]:
        return subsequence_matcher, False


class RougeLsum(Rouge, name="rouge_lsum"):
    r"""The union of the longest common subsequences of sentences, which end in newlines.

    >>> RougeLsum().update("we saw\nthe ship", "the ship\nwe saw").result()
    1.0
    """

    def _matcher(self) -> tuple[Any, ...]:
        return subsequence_matcher, True


class RougeS(Rouge, name="rouge_s"):
    """Overlap of ordered word pairs with at most `max_gap` words between them.

    With `unigrams=True` it is ROUGE-SU, named `rouge_su`: every token but the last counts too.

    >>> RougeS(measure="recall").update("cat in the hat", "cat the hat").result()
    0.5
    """

    max_gap: int | None = setting(optional(whole(0)), default=None)
    unigrams: bool = setting(flag, default=False)

    @property
    def name(self) -> str:
        return "rouge_su" if self.unigrams else "rouge_s"

    def _matcher(self) -> tuple[Any, ...]:
        return skip_matcher, self.max_gap, self.unigrams
