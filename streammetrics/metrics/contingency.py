"""Label pair counts read as classes against clusters, in unbounded integers."""

import math
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import astuple, dataclass

import numpy as np

from streammetrics.core.records import Record
from streammetrics.errors import LimitError
from streammetrics.inputs.scalars import Label
from streammetrics.states.label_pairs import LabelPairs

MOST_CHANCE_TERMS = 200_000_000


@dataclass(frozen=True)
class Pairs:
    """Pairs of rows that share cluster and class, the cluster only, the class only, neither."""

    ss: int
    sd: int
    ds: int
    dd: int

    def __iter__(self) -> Iterator[int]:
        return iter(astuple(self))

    def records(self) -> Iterator[Record]:
        return ({"pairs": kind, "value": float(count)} for kind, count in vars(self).items())


class Contingency:
    def __init__(self, pairs: LabelPairs) -> None:
        self.cells = [(truth, cluster, units >> 64) for truth, cluster, units in pairs.cells()]
        self.classes, self.clusters = Counter[Label](), Counter[Label]()
        for truth, cluster, count in self.cells:
            self.classes[truth] += count
            self.clusters[cluster] += count
        self.rows = self.classes.total()

    def pair_counts(self) -> Pairs:
        ss = sum(math.comb(count, 2) for _, _, count in self.cells)
        sd = sum(math.comb(size, 2) for size in self.clusters.values()) - ss
        ds = sum(math.comb(size, 2) for size in self.classes.values()) - ss
        return Pairs(ss, sd, ds, math.comb(self.rows, 2) - ss - sd - ds)

    def entropies(self) -> tuple[float, float]:
        """Of the classes and of the clusters, in nats."""
        return self._entropy(self.classes.values()), self._entropy(self.clusters.values())

    def _entropy(self, sizes: Collection[int]) -> float:
        return math.fsum(size * _log_ratio(self.rows, size) for size in sizes) / self.rows

    def mutual_information(self) -> float:
        total = math.fsum(
            count * _log_ratio(count * self.rows, self.classes[truth] * self.clusters[cluster])
            for truth, cluster, count in self.cells
        )
        return max(total / self.rows, 0.0)

    def expected_mutual_information(self) -> float:
        """Its mean over all tables with these margins (Vinh, Epps and Bailey, 2010)."""
        classes, clusters = Counter(self.classes.values()), Counter(self.clusters.values())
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
