"""The base of text metrics, and the error rates."""

import math
from typing import ClassVar

from streammetrics.core.metric import Metric
from streammetrics.inputs.form import Form
from streammetrics.states._state import State
from streammetrics.states.computed.ngram_counts import EditCounts


class TextMetric(Metric):
    """`y_pred` is a hypothesis, and `y_true` its reference or a list of them."""

    family = "text"
    higher_is_better: ClassVar[bool | None] = True
    _takes_weights = False

    def _make_form(self) -> Form:
        return self._form_of("references", "hypothesis")


class ErrorRate(TextMetric):
    higher_is_better = False
    _unit: ClassVar[str]

    def _make_form(self) -> Form:
        return self._form_of("references", "hypothesis", one_reference=True)

    def _make_states(self) -> tuple[State, ...]:
        return (EditCounts(self._unit),)

    def result(self) -> float:
        edits, length = self._states[0].counts
        return float(edits / length) if length else math.nan


class WordErrorRate(ErrorRate, name="word_error_rate"):
    """Word edits for each reference word, over the whole corpus. White space divides words.

    >>> WordErrorRate().update("we saw the ship", "we saw a ship").result()
    0.25
    """

    _unit = "words"


class CharErrorRate(ErrorRate, name="char_error_rate"):
    """Character edits for each reference character, spaces included.

    >>> CharErrorRate().update("ship", "shop").result()
    0.25
    """

    _unit = "characters"
