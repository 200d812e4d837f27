"""Metrics that compare clusters (`y_pred`) with classes (`y_true`), whatever each is called."""

import math
import sys
from abc import abstractmethod
from typing import ClassVar, Literal

from streammetrics.core.checks import number, one_of
from streammetrics.core.metric import Metric
from streammetrics.core.settings import setting
from streammetrics.forms.form import Form, LabelRule
from streammetrics.metrics.contingency import Contingency, Pairs
from streammetrics.states._state import State
from streammetrics.states.labels.kinds import LabelKinds
from streammetrics.states.labels.pairs import LabelPairs


class ContingencyMetric(Metric):
    family = "clustering"
    _takes_weights = False

    def _make_form(self) -> Form:
        return self._form_of_labels(LabelRule("cluster"))

    def _make_states(self) -> tuple[State, ...]:
        return LabelKinds(*self._form.label_rules), LabelPairs()


class PairCounts(ContingencyMetric, name="pair_counts"):
    """How pairs of rows fall: in the same or different clusters, and classes.

    >>> PairCounts().update([0, 0, 1, 1], ["a", "a", "a", "b"]).result()
    Pairs(ss=1, sd=2, ds=1, dd=2)
    """

    _depends_on_count = True

    def result(self) -> Pairs:
        """The number of pairs of each of the four kinds."""
        return Contingency(self._states[1]).pair_counts()


class ClusteringMetric(ContingencyMetric):
    higher_is_better: ClassVar[bool | None] = True

    @abstractmethod
    def _score(self, table: Contingency) -> float: ...

    def result(self) -> float:
        return self._score(Contingency(self._states[1])) if self._tally.rows else math.nan


class Rand(ClusteringMetric, name="rand"):
    """The share of pairs on which clusters and classes agree.

    >>> Rand().update([0, 0, 1, 1], ["a", "a", "a", "b"]).result()
    0.5
    """

    _depends_on_count = True
    result_range = (0, 1)

    def _score(self, table: Contingency) -> float:
        ss, sd, ds, dd = table.pair_counts()
        return (ss + dd) / (ss + sd + ds + dd) if sd or ds else 1.0


class AdjustedRand(ClusteringMetric, name="adjusted_rand"):
    """The Rand index, rescaled so that chance gives 0.

    >>> AdjustedRand().update([0, 0, 1, 1], ["a", "a", "a", "b"]).result()
    0.0
    """

    _depends_on_count = True
    result_range = (-1, 1)

    def _score(self, table: Contingency) -> float:
        ss, sd, ds, dd = table.pair_counts()
        if not sd and not ds:
            return 1.0
        return 2 * (ss * dd - sd * ds) / ((ss + ds) * (ds + dd) + (ss + sd) * (sd + dd))


class PairJaccard(ClusteringMetric, name="pair_jaccard"):
    """Among pairs that share a cluster or a class, the share that has both in common.

    >>> PairJaccard().update([0, 0, 1, 1], ["a", "a", "a", "b"]).result()
    0.25
    """

    _depends_on_count = True
    result_range = (0, 1)

    def _score(self, table: Contingency) -> float:
        ss, sd, ds, _ = table.pair_counts()
        return ss / (ss + sd + ds) if ss else 0.0


class FowlkesMallows(ClusteringMetric, name="fowlkes_mallows"):
    """Geometric mean of pairwise precision and recall.

    >>> FowlkesMallows().update([0, 0, 1, 1], ["a", "a", "a", "b"]).result()
    0.408...
    """

    _depends_on_count = True
    result_range = (0, 1)

    def _score(self, table: Contingency) -> float:
        ss, sd, ds, _ = table.pair_counts()
        return math.sqrt(ss * ss / ((ss + sd) * (ss + ds))) if ss else 0.0


class BCubed(ClusteringMetric, name="b_cubed"):
    """Precision and recall of each row's cluster for that row's class, averaged over rows.

    >>> BCubed(measure="recall").update([0, 0, 1, 1], ["a", "a", "a", "b"]).result()
    0.75
    """

    result_range = (0, 1)

    measure: Literal["f", "precision", "recall"] = setting(
        one_of("f", "precision", "recall"), default="f"
    )

    def _score(self, table: Contingency) -> float:
        precision = math.fsum(n * n / table.clusters[cluster] for n, _, cluster in table.cells())
        recall = math.fsum(n * n / table.classes[truth] for n, truth, _ in table.cells())
        f = 2 * precision * recall / (precision + recall)
        return {"f": f, "precision": precision, "recall": recall}[self.measure] / table.rows


class Purity(ClusteringMetric, name="purity"):
    """The share of rows that belong to the commonest class of their cluster.

    >>> Purity().update([0, 0, 1, 1], ["a", "a", "a", "b"]).result()
    0.75
    """

    result_range = (0, 1)

    def _score(self, table: Contingency) -> float:
        largest = [0] * len(table.clusters)
        for count, _, cluster in table.cells():
            largest[cluster] = max(count, largest[cluster])
        return sum(largest) / table.rows


class MutualInfo(ClusteringMetric, name="mutual_info"):
    """What knowing the cluster tells about the class, in nats.

    >>> MutualInfo().update([0, 0, 1, 1], ["a", "a", "b", "b"]).result()
    0.693...
    """

    result_range = (0, math.inf)

    def _score(self, table: Contingency) -> float:
        return table.mutual_information()


class ScaledMutualInfo(ClusteringMetric):
    average_method: Literal["arithmetic", "geometric", "min", "max"] = setting(
        one_of("arithmetic", "geometric", "min", "max"), default="arithmetic"
    )

    @abstractmethod
    def _baseline(self, table: Contingency) -> float: ...

    def _score(self, table: Contingency) -> float:
        if table.size == len(table.classes) == len(table.clusters):
            return 1.0
        if len(table.classes) == 1 or len(table.clusters) == 1:
            return 0.0
        a, b = table.entropies()
        means = {"arithmetic": (a + b) / 2, "geometric": math.sqrt(a * b)}
        most = (means | {"min": min(a, b), "max": max(a, b)})[self.average_method]
        baseline = self._baseline(table)
        room = max(most - baseline, sys.float_info.epsilon)
        return min((table.mutual_information() - baseline) / room, 1.0)


class NormalizedMutualInfo(ScaledMutualInfo, name="normalized_mutual_info"):
    """Mutual information over a mean of the two entropies.

    >>> NormalizedMutualInfo().update([0, 0, 1, 1], ["a", "a", "b", "c"]).result()
    0.8...
    """

    result_range = (0, 1)

    def _baseline(self, table: Contingency) -> float:
        return 0.0


class AdjustedMutualInfo(ScaledMutualInfo, name="adjusted_mutual_info"):
    """Normalized mutual information, rescaled so that chance gives 0.

    >>> AdjustedMutualInfo().update([0, 0, 1, 1], ["a", "a", "b", "c"]).result()
    0.571...
    """

    _depends_on_count = True
    result_range = (-math.inf, 1)

    def _baseline(self, table: Contingency) -> float:
        if table.rows in (len(table.classes), len(table.clusters)):
            return table.mutual_information()  # With singletons, every table gives the same.
        return table.expected_mutual_information()


class Homogeneity(ClusteringMetric, name="homogeneity"):
    """How nearly each cluster holds a single class.

    >>> Homogeneity().update([0, 0, 1, 1], ["a", "a", "b", "c"]).result()
    1.0
    """

    result_range = (0, 1)

    def _score(self, table: Contingency) -> float:
        return _explained_entropies(table)[0]


class Completeness(ClusteringMetric, name="completeness"):
    """How nearly each class lies in a single cluster.

    >>> Completeness().update([0, 0, 1, 1], ["a", "a", "b", "c"]).result()
    0.666...
    """

    result_range = (0, 1)

    def _score(self, table: Contingency) -> float:
        return _explained_entropies(table)[1]


class VMeasure(ClusteringMetric, name="v_measure"):
    """Harmonic mean of homogeneity and completeness, which counts `beta` times as much.

    >>> VMeasure().update([0, 0, 1, 1], ["a", "a", "b", "c"]).result()
    0.8...
    """

    result_range = (0, 1)

    beta: float = setting(number(0, 1e100), default=1.0)

    def _score(self, table: Contingency) -> float:
        homogeneity, completeness = _explained_entropies(table)
        scale = self.beta * homogeneity + completeness
        return (1 + self.beta) * homogeneity * completeness / scale if scale else 0.0


def _explained_entropies(table: Contingency) -> list[float]:
    shared = table.mutual_information()
    return [min(shared / entropy, 1.0) if entropy else 1.0 for entropy in table.entropies()]
