"""Two samples in the same few bins. Weights set each bin's share, and rows the sample's size."""

import math
from collections.abc import Sequence
from itertools import compress
from typing import NamedTuple, Self, TypeAlias

import numpy as np

from streammetrics.arrays.adapters import Array
from streammetrics.core.metric import Metric
from streammetrics.core.structure import state_of
from streammetrics.decisions.divergences import kolmogorov_smirnov, wasserstein
from streammetrics.decisions.nesting import require_same_kind
from streammetrics.decisions.rare_events import (
    Rate,
    rare_rates,
    tail_rates,
    unseen_p_value,
)
from streammetrics.metrics.values import Categories
from streammetrics.states.labels.pairs import CategoryWeights
from streammetrics.states.scores.histograms import Ranges, ValueHistogram
from streammetrics.values.scalars import Label

MOST_QUANTILE_BINS = 10
ROWS_PER_QUANTILE_BIN = 10
FEWEST_EXPECTED_ROWS = 5

BinName: TypeAlias = Label | tuple[float, float]  # a category, or the ends of a range


class Binned(NamedTuple):
    """The bins, and what has to be measured before rows are pooled into them."""

    names: list[BinName]
    counts: Array  # a row for the reference, and one for the current sample
    unseen_rows: float
    ks: float = math.nan
    wasserstein: float = math.nan
    tail_rates: Sequence[Rate] = ()
    unseen_p_value: float = 1.0  # given the reference's own rare categories
    has_uneven_weights: bool = False

    def with_bin(self, name: str, counts: Array | list[int]) -> Self:
        """One more bin, unless it is empty on both sides."""
        if not any(counts):
            return self
        return self._replace(
            names=[*self.names, name], counts=np.column_stack([self.counts, counts])
        )


def bin_numbers(reference: Metric, current: Metric) -> Binned:
    """Bins between the reference's quantiles."""
    lows, highs, middles, counts = _on_one_grid(reference, current)
    if not len(lows):
        return Binned([], counts, 0.0)
    starts = _quantile_starts(counts[0], round(counts.sum(axis=1).min()))
    ends = np.append(starts[1:], len(lows)) - 1
    names: list[BinName] = list(zip(lows[starts].tolist(), highs[ends].tolist(), strict=True))
    seen = counts[0] > 0
    within = np.logical_or.accumulate(seen) & np.logical_or.accumulate(seen[::-1])[::-1]
    binned = Binned(names, np.add.reduceat(counts, starts, axis=1), counts[1, ~within].sum())
    if not counts.any(axis=1).all():
        return binned
    before, now = counts
    return binned._replace(
        ks=kolmogorov_smirnov(before, now),
        wasserstein=wasserstein(before, now, middles),
        tail_rates=tail_rates(counts),
        has_uneven_weights=_are_uneven(counts),
    )


def bin_categories(reference: Metric, current: Metric) -> Binned:
    """A bin for each category, and one for all that are too rare to be judged alone."""
    before, now = _rows_by_category(reference), _rows_by_category(current)
    if any(isinstance(name, str) for name in before | now):
        before, now = _named_by_text(before), _named_by_text(now)
    names = sorted(before | now)
    counts = np.array([[side.get(name, 0.0) for name in names] for side in (before, now)])
    sizes = counts.sum(axis=1)
    # A category expects its share of both samples together, times the size of the smaller one.
    common = counts.sum(axis=0) * sizes.min() >= FEWEST_EXPECTED_ROWS * sizes.sum()
    unseen_rows = counts[1, counts[0] == 0].sum()
    binned = Binned(list(compress(names, common)), counts[:, common], unseen_rows)
    binned = binned._replace(
        tail_rates=rare_rates(counts),
        unseen_p_value=unseen_p_value(counts),
        has_uneven_weights=_are_uneven(counts),
    )
    return binned.with_bin("(rare)", counts[:, ~common].sum(axis=1))


def require_same_categories(reference: Metric, current: Metric) -> None:
    if isinstance(reference, Categories) and all(sides := [reference.result(), current.result()]):
        require_same_kind("category", next(iter(sides[0])), next(iter(sides[1])))


def _named_by_text(rows: dict[Label, float]) -> dict[Label, float]:
    return {str(name): own for name, own in rows.items()}


def _are_uneven(counts: Array) -> bool:
    """Rows of one weight fill each cell with a whole number of rows."""
    return bool((np.abs(counts - counts.round()) > 1e-9 * counts.round()).any())


def _on_one_grid(*distributions: Metric) -> tuple[Array, Array, Array, Array]:
    """The lows, highs and middles of the cells that any sample fills, and each sample's counts."""
    histograms = [state_of(distribution, ValueHistogram) for distribution in distributions]
    coarsest = max(histogram.bins.shift for histogram in histograms)
    samples = [histogram.ranges(coarsest) for histogram in histograms]
    if not coarsest:
        samples = [
            _near_float32(own, other) for own, other in zip(samples, samples[::-1], strict=True)
        ]
    cells = np.hstack([[sample.lows, sample.highs, sample.middles] for sample in samples])
    lows, firsts = np.unique(cells[0], return_index=True)
    counts = np.zeros((len(samples), len(lows)))
    for row, histogram, sample in zip(counts, histograms, samples, strict=True):
        rows_per_weight = histogram.tally.rows / (histogram.tally.weight or 1)
        np.add.at(row, np.searchsorted(lows, sample.lows), sample.weights * rows_per_weight)
    return lows, cells[1, firsts], cells[2, firsts], counts


def _near_float32(own: Ranges, other: Ranges) -> Ranges:
    """If the other sample's values are all float32, its 0.1 and this one's are the same value."""
    with np.errstate(over="ignore", under="ignore"):
        rounded, theirs = (sample.lows.astype(np.float32) for sample in (own, other))
    if (theirs != other.lows).any():
        return own
    is_theirs = np.isin(rounded, theirs) & (rounded != np.rint(rounded))
    values = np.where(is_theirs, rounded, own.lows)
    return Ranges(values, values, own.weights)


def _quantile_starts(reference: Array, fewest_rows: int) -> Array:
    """The first cell of each bin."""
    reached = np.cumsum(reference)
    if not reached[-1]:
        return np.array([0])
    bins = min(max(fewest_rows // ROWS_PER_QUANTILE_BIN, 2), MOST_QUANTILE_BINS)
    quantiles = np.searchsorted(reached * bins, np.arange(1, bins) * reached[-1])
    # A value that fills a bin gets its own. Otherwise a constant could not be seen to fall.
    tied = np.flatnonzero(reference * bins >= reached[-1])
    starts = np.unique(np.concatenate([[0], quantiles + 1, tied, tied + 1]))
    return starts[starts < len(reference)]


def _rows_by_category(categories: Metric) -> dict[Label, float]:
    weights = state_of(categories, CategoryWeights)
    rows, total = weights.tally.rows, weights.tally.units
    return {name: units * rows / total for name, units in weights.units_by_category().items()}
