"""Corpus BLEU, chrF and TER, as sacrebleu computes them but from 0 to 1."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any, Literal, Self

import numpy as np

from streammetrics.core.checks import flag, number, one_of, optional, whole
from streammetrics.core.settings import setting
from streammetrics.errors import SettingError
from streammetrics.metrics.labelled import mean
from streammetrics.metrics.text import TextMetric
from streammetrics.states._state import State
from streammetrics.states.computed.ngram_counts import BleuCounts, ChrfCounts, chrf
from streammetrics.states.computed.ter_sums import TerOptions, TerSum
from streammetrics.text.tokenizers import BLEU_TOKENIZERS, Tokenizer
from streammetrics.values.scalars import UnusableValueError, is_scalar

HIGHEST_ORDER = 32

_SMOOTH_VALUES = {"floor": 0.1, "add-k": 1.0}


def _order_weights(values: Any) -> tuple[float, ...]:
    listed = [] if is_scalar(values) else islice(values, HIGHEST_ORDER + 1)
    weights = tuple(map(number(0, 1e6), listed))
    if not any(weights) or len(weights) > HIGHEST_ORDER:
        raise UnusableValueError("but it must list a weight for each n-gram order, not all zero.")
    return weights


@dataclass(frozen=True)
class BLEUDetails:
    """The parts of a BLEU score, and the `signature` that names its settings."""

    score: float
    precisions: tuple[float, ...]
    brevity_penalty: float
    hypothesis_length: int
    reference_length: int
    signature: str

    def _scaled(self, factor: Any) -> Self:
        lengths = self.hypothesis_length * factor, self.reference_length * factor
        return replace(self, hypothesis_length=lengths[0], reference_length=lengths[1])


class BLEU(TextMetric, name="bleu"):
    """Geometric mean of clipped n-gram precisions over the corpus, times a brevity penalty.

    >>> BLEU().update(["we saw the old ship", "we saw it"], "we saw the old boat").result()
    0.668...
    """

    result_range = (0, 1)

    tokenizer: str = setting(one_of(*BLEU_TOKENIZERS), default="13a")
    lowercase: bool = setting(flag, default=False)
    max_order: int = setting(whole(1, HIGHEST_ORDER), default=4)
    weights: Sequence[float] | None = setting(optional(_order_weights), default=None)
    smooth_method: Literal["exp", "none", "floor", "add-k"] = setting(
        one_of("exp", "none", "floor", "add-k"), default="exp"
    )
    smooth_value: float | None = setting(optional(number(0, 1e6)), default=None)
    effective_order: bool = setting(flag, default=False)

    @property
    def _weights(self) -> Sequence[float]:
        return self.weights or [1.0] * self.max_order

    @property
    def _smooth_value(self) -> float:
        default = _SMOOTH_VALUES.get(self.smooth_method, 0.0)
        return default if self.smooth_value is None else self.smooth_value

    def _check_settings(self) -> None:
        if self.max_order not in (len(self._weights), self._declared["max_order"].default):
            raise SettingError(f"weights must have max_order={self.max_order} entries.")
        if self.smooth_value is not None and self.smooth_method not in _SMOOTH_VALUES:
            raise SettingError('smooth_value needs smooth_method="floor" or "add-k".')

    def _make_states(self) -> tuple[State, ...]:
        return (BleuCounts(Tokenizer(self.tokenizer, self.lowercase), len(self._weights)),)

    def result(self) -> float:
        return self.details().score

    def details(self) -> BLEUDetails:
        """The parts of the score, and a signature of the settings to publish with it."""
        reference_length, *counts = self._states[0].counts
        orders = len(self._weights)
        matched, unmatched = counts[:orders], counts[orders:]
        length = matched[0] + unmatched[0]
        penalty = float(length >= reference_length)
        if 0 < length < reference_length:
            penalty = math.exp(1 - reference_length / length)
        reached = list(self._precisions(matched, unmatched)) if any(matched) else []
        precisions = (*reached, *[0.0] * (orders - len(reached)))
        used = reached if self.effective_order and reached else precisions
        logs = [math.log(precision) if precision else -math.inf for precision in used]
        score = penalty * math.exp(mean(logs, self._weights[: len(used)]))
        return BLEUDetails(
            score if self._tally.rows else math.nan,
            precisions,
            penalty,
            length,
            reference_length,
            self._signature(),
        )

    def _precisions(self, matched: list[int], unmatched: list[int]) -> Iterator[float]:
        """Smoothed, up to the last order of which the hypotheses have n-grams."""
        halved = 1.0
        for order, (hits, misses) in enumerate(zip(matched, unmatched, strict=True), 1):
            credit = hits + (
                self._smooth_value if self.smooth_method == "add-k" and order > 1 else 0
            )
            if not (total := credit + misses):
                return
            if not credit:
                halved /= 2
                credit = halved if self.smooth_method == "exp" else self._smooth_value
            yield credit / total

    def _signature(self) -> str:
        smoothing = f"[{self._smooth_value:.2f}]" if self.smooth_method in _SMOOTH_VALUES else ""
        weights = "|weights:" + ",".join(f"{w:g}" for w in self.weights) if self.weights else ""
        return (
            f"case:{'lc' if self.lowercase else 'mixed'}"
            f"|eff:{'yes' if self.effective_order else 'no'}"
            f"|tok:{self.tokenizer}|smooth:{self.smooth_method}{smoothing}"
            f"|order:{len(self._weights)}{weights}"
        )

    @property
    def _depends_on_count(self) -> bool:
        return self.smooth_method in ("floor", "add-k")


class ChrF(TextMetric, name="chrf"):
    """F-score of character n-grams over the corpus. `word_order=2` makes it chrF++.

    >>> ChrF().update("the old ship", "the old shop").result()
    0.734...
    """

    result_range = (0, 1)

    char_order: int = setting(whole(1, HIGHEST_ORDER), default=6)
    word_order: int = setting(whole(0, HIGHEST_ORDER), default=0)
    beta: float = setting(number(0, 1e6), default=2.0)
    lowercase: bool = setting(flag, default=False)
    whitespace: bool = setting(flag, default=False)

    def _make_states(self) -> tuple[State, ...]:
        characters = Tokenizer("char and space" if self.whitespace else "char", self.lowercase)
        orders = (
            (characters, self.char_order),
            (Tokenizer("chrf++", self.lowercase), self.word_order),
        )
        return (ChrfCounts(orders if self.word_order else orders[:1], self.beta),)

    def result(self) -> float:
        counts = np.array(self._states[0].counts).reshape(1, -1, 3)
        return float(chrf(counts, self.beta)[0]) if self._tally.rows else math.nan


class TER(TextMetric, name="streammetrics.ter"):
    """Word edits for each reference word, where moving a phrase is one edit. It can pass 1.

    >>> TER().update("the tide came in at dawn", "at dawn the tide came in").result()
    0.166...
    """

    higher_is_better = False
    result_range = (0, math.inf)

    normalized: bool = setting(flag, default=False)
    no_punct: bool = setting(flag, default=False)
    asian_support: bool = setting(flag, default=False)
    case_sensitive: bool = setting(flag, default=False)

    def _make_states(self) -> tuple[State, ...]:
        options = TerOptions(
            self.normalized, self.no_punct, self.asian_support, self.case_sensitive
        )
        return TerSum("num_edits", options), TerSum("ref_length", options)

    def result(self) -> float:
        if not self._tally.rows:
            return math.nan
        edits, length = self._states
        return float(edits.divided_by(length) if length.total.units else edits.total.units > 0)
