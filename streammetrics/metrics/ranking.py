"""Scores for how well positives are ranked above negatives, each with bounds."""

import math
from abc import abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar, Generic, NamedTuple, cast, overload

import numpy as np

from streammetrics.arrays.adapters import Array
from streammetrics.batch._batch import Doubt
from streammetrics.core.checks import optional, score_list, whole
from streammetrics.core.readings import Interval, own_interval
from streammetrics.core.settings import setting
from streammetrics.errors import SettingError, warn
from streammetrics.forms.form import Form, LabelRule
from streammetrics.metrics.intervals import NEEDS_JACKKNIFE, Uncertainty, delong, shares_in_a_mean
from streammetrics.metrics.labelled import AverageT, LabelledMetric, average_choice, mean
from streammetrics.metrics.resolution import resolution_warning
from streammetrics.states._state import State
from streammetrics.states.scores._scores import sums_before
from streammetrics.states.scores.cuts import pack_cuts, sigmoid
from streammetrics.states.scores.histograms import (
    MOST_BINS,
    ClassHistograms,
    CrowdedCell,
    Histogram,
    Ranking,
)
from streammetrics.values.scalars import Label

WIDEST_QUIET_BOUNDS = 0.01
_ROUNDING = 1e-12  # so that bounds contain the exact value after rounding, too


class Estimate(NamedTuple):
    value: float
    low: float
    high: float


UNDEFINED = Estimate(math.nan, math.nan, math.nan)


class HistogramMetric(LabelledMetric):
    """Exact up to `max_bins` distinct scores. Past that, close scores share a bin.

    Each of `cuts` keeps a bin of its own, and keeps the scores on either side of it apart.
    """

    family = "scores"

    max_bins: int = setting(whole(8, MOST_BINS), default=8192)
    cuts: Sequence[float] | None = setting(optional(score_list), default=None, added=True)

    def _check_settings(self) -> None:
        super()._check_settings()
        if self.from_logits and not all(0 <= cut <= 1 for cut in self.cuts or ()):
            raise SettingError(
                "cuts must lie from 0 to 1, since with from_logits=True they are probabilities."
            )

    def _make_form(self) -> Form:
        return self._form_of_scores(self._rule("binary score"), Doubt.OUT_OF_RANGE)

    def _make_states(self) -> tuple[State, ...]:
        return self._label_kinds(), Histogram(*self._grid(), self.pos_label, self._columns)

    def _grid(self) -> tuple[int, bytes, bool]:
        cuts = pack_cuts(tuple(self.cuts), self.from_logits) if self.cuts else b""
        return self.max_bins, cuts, self.from_logits

    def _thresholds(self, edges: Array) -> Array:
        """The edges of cells, in the terms of `threshold=`."""
        return np.array(list(map(sigmoid, edges.tolist()))) if self.from_logits else edges

    def _ranking(self) -> Ranking:
        histogram: Histogram = self._states[1]
        return histogram.ranking()


class RankingScore(HistogramMetric, Generic[AverageT]):
    higher_is_better: ClassVar[bool | None] = True
    result_range = (0, 1)

    _reads_only_the_ranking: ClassVar[bool] = False  # that `_estimate` is given

    @abstractmethod
    def _estimate(self, ranking: Ranking) -> Estimate: ...

    def _estimates(self) -> Estimate | dict[Label, Estimate]:
        return self._estimate(self._ranking()) if self._tally.rows else UNDEFINED

    @overload
    def result(self: "RankingScore[None]") -> dict[Label, float]: ...  # type: ignore[overload-overlap]
    @overload
    def result(self) -> float: ...
    def result(self) -> Any:
        """A float, or with `average=None` a dict by label."""
        estimates = self._estimates()
        if not isinstance(estimates, dict):
            self._warn_if_wide(estimates)
            return estimates.value
        for label, estimate in estimates.items():
            self._warn_if_wide(estimate, label)
        return {label: estimate.value for label, estimate in estimates.items()}

    @overload
    def bounds(self: "RankingScore[None]") -> dict[Label, Interval]: ...  # type: ignore[overload-overlap]
    @overload
    def bounds(self) -> Interval: ...
    def bounds(self) -> Any:
        """`(low, high)` around the value that unbinned scores would give, shaped as the result."""
        estimates = self._estimates()
        if isinstance(estimates, dict):
            return {label: (low, high) for label, (_, low, high) in estimates.items()}
        return estimates.low, estimates.high

    def _shares_of_rows(self, label: Label | None) -> dict[Any, float]:
        return _shares_of_sides(self._ranking())

    def _crowded_cell(self, label: Label | None) -> CrowdedCell:
        histogram: Histogram = self._states[1]
        return histogram.crowded_cell()

    def _warn_if_wide(self, estimate: Estimate, label: Label | None = None) -> None:
        if estimate.high - estimate.low > WIDEST_QUIET_BOUNDS:
            name = type(self).__name__ + ("" if label is None else f" of {label!r}")
            cell = self._crowded_cell(label)
            warn(resolution_warning(name, estimate[1:], cell, self.max_bins, self.from_logits))


class OneAgainstRest(RankingScore[AverageT]):
    """Any `average` but "binary" takes class scores, and ranks each class against the rest."""

    _reads_only_the_ranking = True

    average: AverageT = setting(average_choice, default="binary")

    def _make_form(self) -> Form:
        if self.average == "binary":
            return super()._make_form()
        rule = LabelRule("class scores", labels=self._columns)
        return self._form_of_scores(rule, Doubt.OUT_OF_RANGE)

    def _make_states(self) -> tuple[State, ...]:
        if self.average == "binary":
            return super()._make_states()
        return self._label_kinds(), ClassHistograms(*self._grid(), self._columns)

    def _classes(self) -> list[Label]:
        labels = self.labels or sorted(self._states[1].by_label)
        return [label for label in labels if label not in self._unaveraged]

    def _shares_of_rows(self, label: Label | None) -> dict[Any, float]:
        if self.average == "binary":
            return super()._shares_of_rows(label)
        if label is not None:
            return _shares_of_sides(self._states[1].ranking([label]))
        classes = self._classes() if self.average == "macro" else []
        return shares_in_a_mean({each: self._shares_of_rows(each)["positive"] for each in classes})

    def _crowded_cell(self, label: Label | None) -> CrowdedCell:
        if self.average == "binary":
            return super()._crowded_cell(label)
        histograms: ClassHistograms = self._states[1]
        labels = [label] if label is not None else self._classes()
        if self.average == "micro":
            return histograms.crowded_cell(labels)
        return max(histograms.crowded_cell([each]) for each in labels)

    def _estimates(self) -> Estimate | dict[Label, Estimate]:
        if self.average == "binary":
            return super()._estimates()
        if not self._tally.rows:
            return (
                dict.fromkeys(self.labels or (), UNDEFINED) if self.average is None else UNDEFINED
            )
        histograms: ClassHistograms = self._states[1]
        labels = self._classes()
        if self.average == "micro":
            return self._estimate(histograms.ranking(labels))
        estimates, supports = {}, []
        for label in labels:
            ranking = histograms.ranking([label])
            if (support := float(ranking.positives.sum())) or self.labels:
                estimates[label] = self._estimate(ranking)
                supports.append(support)
        if self.average is None:
            return estimates
        weights = supports if self.average == "weighted" else None
        return Estimate(*(mean(ends, weights) for ends in zip(*estimates.values(), strict=True)))


class ROCAUC(OneAgainstRest[AverageT], name="roc_auc"):
    """The chance that a positive row outscores a negative one; a tie counts half.

    >>> auc = ROCAUC().update([0, 0, 1, 1], [0.1, 0.4, 0.35, 0.8])
    >>> auc.result(), auc.bounds()
    (0.75, (0.75, 0.75))
    """

    def _estimate(self, ranking: Ranking) -> Estimate:
        return _auc(ranking)

    @overload
    def interval(self: "ROCAUC[None]", confidence: float = 0.95) -> dict[Label, Interval]: ...  # type: ignore[overload-overlap]
    @overload
    def interval(self, confidence: float = 0.95) -> Interval: ...
    def interval(self, confidence: float = 0.95) -> Any:
        """DeLong's interval as `(low, high)`, or with `average=None` a dict of them by label."""
        return own_interval(self, confidence)

    def _uncertainty(self) -> Uncertainty | dict[Label, Uncertainty]:
        if self.average == "binary":
            return _delong(self._ranking())
        if self.average is not None:
            raise SettingError(NEEDS_JACKKNIFE)
        labels: Any = self.bounds()
        return {label: _delong(self._states[1].ranking([label])) for label in labels}


class Gini(RankingScore, name="gini"):
    """2·AUC - 1, so that chance gives 0.

    >>> Gini().update([0, 0, 1, 1], [0.1, 0.4, 0.35, 0.8]).result()
    0.5
    """

    result_range = (-1, 1)
    _reads_only_the_ranking = True

    def _estimate(self, ranking: Ranking) -> Estimate:
        return Estimate(*(2 * auc - 1 for auc in _auc(ranking)))

    def interval(self, confidence: float = 0.95) -> Interval:
        """DeLong's interval."""
        return cast(Interval, own_interval(self, confidence))

    def _uncertainty(self) -> Uncertainty:
        auc = _delong(self._ranking())
        return auc._replace(bounds=self.bounds(), error=2 * auc.error, result_range=(-1, 1))


class DefectivePairs(RankingScore, name="defective_pairs"):
    """The share of all pairs of rows that are ranked the wrong way round; a tie counts half.

    >>> DefectivePairs().update([0, 0, 1, 1], [0.1, 0.4, 0.35, 0.8]).result()
    0.166...
    """

    _depends_on_count = True
    higher_is_better = False
    _takes_weights = False
    _reads_only_the_ranking = True

    def _estimate(self, ranking: Ranking) -> Estimate:
        _, wrong, tied, unknown = _pair_weights(ranking)
        pairs = math.comb(round(ranking.negatives.sum() + ranking.positives.sum()), 2)
        return _around((wrong + tied / 2) / pairs, unknown / 2 / pairs) if pairs else UNDEFINED


class AveragePrecision(OneAgainstRest[AverageT], name="average_precision"):
    """Mean precision at the score of each positive row.

    >>> AveragePrecision().update([0, 0, 1, 1], [0.1, 0.4, 0.35, 0.8]).result()
    0.833...
    """

    def _estimate(self, ranking: Ranking) -> Estimate:
        cells = np.flatnonzero(ranking.positives)
        if not len(cells):
            return Estimate(0.0, 0.0, 0.0)  # as in scikit-learn
        _, negatives, positives, binned = (column[cells] for column in ranking)
        found, wrong, total = (
            sums_before(positives),
            sums_before(ranking.negatives)[cells],
            positives.sum(),
        )
        tied = positives * ((found + positives) / (found + positives + wrong + negatives))
        # At best a cell's positives are tied above its negatives. At worst they trail them, each
        # at a score of its own, and the integral of that precision is below any such sum.
        best = positives * ((found + positives) / (found + positives + wrong))
        ahead = found + wrong + negatives
        worst = positives - (wrong + negatives) * np.log1p(positives / np.where(ahead, ahead, 1))
        return _widened(
            *(float(np.where(binned, end, tied).sum() / total) for end in (tied, worst, best))
        )


class KolmogorovSmirnov(RankingScore, name="kolmogorov_smirnov"):
    """The largest gap between the score distributions of positives and of negatives.

    >>> KolmogorovSmirnov().update([0, 0, 1, 1], [0.1, 0.4, 0.35, 0.8]).result()
    0.5
    """

    _reads_only_the_ranking = True

    def _estimate(self, ranking: Ranking) -> Estimate:
        _, negatives, positives, binned = ranking
        if not (negatives.any() and positives.any()):
            return UNDEFINED
        fpr, tpr = rates(negatives), rates(positives)
        gap = float(np.abs(tpr - fpr).max())
        inside = np.maximum(tpr[1:] - fpr[:-1], fpr[1:] - tpr[:-1])
        return _widened(gap, gap, float(inside.max(where=binned, initial=gap)))


def rates(weights: Array) -> Array:
    """The share of the weight at or above each threshold, after a first 0; NaN without weight."""
    reached = np.concatenate(([0.0], np.cumsum(weights)))
    return np.asarray(reached / reached[-1] if reached[-1] else np.full_like(reached, np.nan))


def _pair_weights(ranking: Ranking) -> tuple[float, float, float, float]:
    """Of positive-negative pairs: in order, out of order, in one cell, and in one binned cell."""
    _, negatives, positives, binned = ranking
    right, wrong = negatives * sums_before(positives), positives * sums_before(negatives)
    tied = positives * negatives
    return float(right.sum()), float(wrong.sum()), float(tied.sum()), float(tied[binned].sum())


def _auc(ranking: Ranking) -> Estimate:
    right, wrong, tied, unknown = _pair_weights(ranking)
    pairs = right + wrong + tied
    return _around((right + tied / 2) / pairs, unknown / 2 / pairs) if pairs else UNDEFINED


def _delong(ranking: Ranking) -> Uncertainty:
    auc, low, high = _auc(ranking)
    return delong(ranking, auc, (low, high))


def _shares_of_sides(ranking: Ranking) -> dict[Any, float]:
    negatives, positives = float(ranking.negatives.sum()), float(ranking.positives.sum())
    total = negatives + positives or 1
    return {"negative": negatives / total, "positive": positives / total}


def _around(value: float, reach: float) -> Estimate:
    return _widened(value, value - reach, value + reach)


def _widened(value: float, low: float, high: float) -> Estimate:
    if low == high:
        return Estimate(value, value, value)
    return Estimate(value, max(low - _ROUNDING, 0.0), min(high + _ROUNDING, 1.0))
