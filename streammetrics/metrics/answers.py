"""Scores of short answers, as SQuAD defines them."""

from typing import ClassVar, Literal

from streammetrics.core.checks import one_of
from streammetrics.core.settings import setting
from streammetrics.forms.form import Form
from streammetrics.metrics.intervals import ShareMetric
from streammetrics.metrics.text import TextMetric
from streammetrics.states._state import State
from streammetrics.states.computed.answer_sums import ExactMatchSum, TokenF1Sum
from streammetrics.text.normalizing import LostInNormalizing


class AnswerMetric(TextMetric):
    result_range = (0, 1)
    _is_by_word: ClassVar[bool] = False

    normalize: Literal["squad"] | None = setting(one_of("squad", None), default="squad")

    def result(self) -> float:
        return float(self._states[0].mean())

    def _make_form(self) -> Form:
        checks = (LostInNormalizing(self._is_by_word),) if self.normalize else ()
        return self._form_of("references", "hypothesis", checks=checks)


class ExactMatch(AnswerMetric, ShareMetric, name="streammetrics.exact_match"):
    """The share of answers that equal one of their references.

    >>> ExactMatch().update(["the Nile", "1912"], ["Nile.", "in 1912"]).result()
    0.5
    """

    def _make_states(self) -> tuple[State, ...]:
        return (ExactMatchSum(self.normalize),)

    def _hits(self) -> float:
        return float(self._states[0].total.over(1))


class TokenF1(AnswerMetric, name="streammetrics.token_f1"):
    """Mean F1 of the words that an answer shares with its best reference, in any order.

    >>> TokenF1().update("1912", "in 1912").result()
    0.666...
    """

    _is_by_word = True

    def _make_states(self) -> tuple[State, ...]:
        return (TokenF1Sum(self.normalize),)
