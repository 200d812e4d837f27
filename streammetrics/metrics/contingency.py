"""Label pair counts read as classes against clusters, in unbounded integers."""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from streammetrics.arrays.adapters import Array
from streammetrics.core.records import Record
from streammetrics.errors import LimitError
from streammetrics.states.labels.pairs import LabelPairs

MOST_CHANCE_TERMS = 200_000_000


@dataclass(frozen=True)
class Pairs:
    """Pairs of rows that share cluster and class, the cluster only, the class only, neither."""

    ss: int
    sd: int
    ds: int
    dd: int

    def __iter__(self) -> Iterator[int]:
        return iter(vars(self).values())

    def records(self) -> Iterator[Record]:
        """The same numbers as flat dicts."""
        return ({"pairs": kind, "value": float(count)} for kind, count in vars(self).items())


class Contingency:
    """Classes and clusters are numbered from 0, in no fixed order."""

    def __init__(self, pairs: LabelPairs) -> None:
        self._cells = pairs.numbered()
        self._class_sizes, self._cluster_sizes = map(self._totals, self._cells[1:])
        self.rows = int(self._class_sizes.sum())
        self.size = pairs.size

    def _totals(self, numbers: Array) -> Array:
        totals = np.zeros(numbers.max(initial=-1) + 1, np.int64)
        np.add.at(totals, numbers, self._cells[0])
        return totals

    @cached_property
    def classes(self) -> list[int]:
        """The number of rows in each class."""
        return list(self._class_sizes.tolist())

    @cached_property
    def clusters(self) -> list[int]:
        """The number of rows in each cluster."""
        return list(self._cluster_sizes.tolist())

    def cells(self) -> Iterator[tuple[int, int, int]]:
        """The count, class and cluster of each cell."""
        return zip(*self._cells.tolist(), strict=True)

    def pair_counts(self) -> Pairs:
        ss = self._pairs_within(self._cells[0])
        sd = self._pairs_within(self._cluster_sizes) - ss
        ds = self._pairs_within(self._class_sizes) - ss
        return Pairs(ss, sd, ds, math.comb(self.rows, 2) - ss - sd - ds)

    def _pairs_within(self, sizes: Array) -> int:
        exact = sizes.astype(np.int64 if self.rows < 2**31 else object, copy=False)
        return int((exact * (exact - 1)).sum()) // 2

    def entropies(self) -> tuple[float, float]:
        """Of the classes and of the clusters, in nats."""
        return self._entropy(self.classes), self._entropy(self.clusters)

    def _entropy(self, sizes: list[int]) -> float:
        return math.fsum(size * _log_ratio(self.rows, size) for size in sizes) / self.rows

    def mutual_information(self) -> float:
        total = math.fsum(
            count * _log_ratio(count * self.rows, self.classes[truth] * self.clusters[cluster])
            for count, truth, cluster in self.cells()
        )
        return max(total / self.rows, 0.0)

    def expected_mutual_information(self) -> float:
        """Its mean over all tables with these margins (Vinh, Epps and Bailey, 2010)."""
        classes, clusters = Counter(self.classes), Counter(self.clusters)
        # NumPy's overhead for one pair of sizes is that of a few hundred terms.
        _require_affordable(500 * len(classes) * len(clusters))
        overlaps = [(a, b, _likely_overlaps(a, b, self.rows)) for a in classes for b in clusters]
        _require_affordable(sum(len(likely) for _, _, likely in overlaps))
        return math.fsum(
            classes[a] * clusters[b] * _expected_term(a, b, self.rows, likely)
            for a, b, likely in overlaps
        )


def _log_ratio(numerator: int, denominator: int) -> float:
    """Keeps its precision when the ratio is close to 1."""
    if 2 * numerator < denominator:
        return math.log(numerator / denominator)
    return math.log1p((numerator - denominator) / denominator)


def _require_affordable(terms: int) -> None:
    if terms > MOST_CHANCE_TERMS:
        raise LimitError(
            "There are too many distinct class and cluster sizes to work out the mutual "
            "information expected by chance. Use AdjustedRand or NormalizedMutualInfo."
        )


def _likely_overlaps(a: int, b: int, n: int) -> range:
    """By Bernstein's inequality, all other overlaps together have a chance below 1e-20."""
    centre = a * b // n
    reach = 40 + 10 * math.isqrt(centre + 1)
    return range(max(0, a + b - n, centre - reach), min(a, b, centre + reach) + 1)


def _expected_term(a: int, b: int, n: int, likely: range) -> float:
    """What a class of size `a` and a cluster of size `b` add, by the hypergeometric law."""
    k = np.arange(likely.start, likely.stop, dtype=np.float64)
    # Ratios of neighbouring chances avoid factorials, whose logarithms would cancel.
    steps = np.log((a - k[:-1]) * (b - k[:-1]) / (k[1:] * (n - a - b + k[1:])))
    logs = np.concatenate(([0.0], np.cumsum(steps)))
    chances = np.exp(logs - logs.max())
    terms = k / n * np.log(np.maximum(k, 1) * (n / (a * b)))
    return float((chances * terms).sum() / chances.sum())
