"""The base of text metrics, and the error rates."""

import math
from typing import ClassVar

from streammetrics.core.checks import flag
from streammetrics.core.metric import Metric
from streammetrics.core.settings import setting
from streammetrics.errors import SettingError
from streammetrics.forms.form import Form
from streammetrics.states._state import State
from streammetrics.states.computed.edit_counts import EditCounts, Edits, EditTotals
from streammetrics.text.cleaning import Cleaning


class TextMetric(Metric):
    """`y_pred` is a hypothesis, and `y_true` its reference or a list of them."""

    family = "text"
    higher_is_better: ClassVar[bool | None] = True
    _takes_weights = False

    def _make_form(self) -> Form:
        return self._form_of("references", "hypothesis")


class ErrorRate(TextMetric):
    higher_is_better = False
    result_range = (0, math.inf)
    _unit: ClassVar[str]

    lowercase: bool = setting(flag, default=False, added=True)
    strip: bool = setting(flag, default=False, added=True)
    strip_punctuation: bool = setting(flag, default=False, added=True)
    store_details: bool = setting(flag, default=False, added=True)

    def _make_form(self) -> Form:
        return self._form_of("references", "hypothesis", one_reference=True)

    def _make_states(self) -> tuple[State, ...]:
        cleaning = Cleaning(self.lowercase, self.strip_punctuation, self.strip)
        # Older releases read only totals, but refuse any of these settings anyway.
        state = EditCounts if self.store_details or any(cleaning) else EditTotals
        return (state(self._unit, cleaning),)

    def result(self) -> float:
        edits, length = self._states[0].totals()
        return float(edits / length) if length else math.nan

    def _denominators(self, label: object) -> dict[str, float]:
        return {"length": float(self._states[0].totals()[1])}

    def details(self) -> Edits:
        """Substitutions, deletions, insertions and hits, as jiwer counts them."""
        edits: Edits | None = self._states[0].edits()
        if edits is None:
            raise SettingError(
                "details() needs the kind of each edit, but some rows came from a saved or pickled "
                "state, which holds only their number. Score the rows with "
                f"{type(self).__name__}(store_details=True)."
            )
        return edits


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
