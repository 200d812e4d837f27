"""Weighted means over queries of how well each one's items are ranked."""

from abc import abstractmethod
from typing import Literal

from streammetrics.core.checks import one_of, optional, whole
from streammetrics.core.metric import Metric
from streammetrics.core.settings import setting
from streammetrics.forms.form import Form
from streammetrics.forms.queries import QueryForm
from streammetrics.states._state import State
from streammetrics.states.computed.query_sums import QuerySum


class RetrievalMetric(Metric):
    """Its states are a sum of scores and, if it skips some queries, the weight of the others."""

    family = "retrieval"
    higher_is_better = True
    result_range = (0, 1)

    ties: Literal["average", "trec"] = setting(one_of("average", "trec"), default="average")
    lists: Literal["ids", "scores"] | None = setting(one_of(None, "ids", "scores"), default=None)

    def _make_form(self) -> Form:
        return QueryForm(
            "number",
            "number",
            omits_missing=self.nan_policy == "omit",
            lists=self.lists,
            needs_ids=self.ties == "trec",
        )

    def result(self) -> float:
        if len(self._states) == 1:
            return float(self._states[0].mean())
        scores, weight = self._states
        return float(scores.divided_by(weight))

    def _denominators(self, label: object) -> dict[str, float]:
        if len(self._states) == 1:
            return super()._denominators(label)
        return {"queries that count": self._states[1].total.over(1)}


class TopItemsMetric(RetrievalMetric):
    """A measure of the first `k` items, which is 0 for a query that has nothing relevant."""

    no_relevant: Literal["zero", "skip"] = setting(one_of("zero", "skip"), default="zero")

    @abstractmethod
    def _measure(self) -> tuple[str, int | None]:
        """Its name in `Rankings`, and `k`."""

    def _make_states(self) -> tuple[State, ...]:
        scores = QuerySum(*self._measure(), self.ties)
        if self.no_relevant == "zero":
            return (scores,)
        return scores, QuerySum("has relevant", None, self.ties)


class NDCG(TopItemsMetric, name="streammetrics.ndcg"):
    """Discounted gain of the ranking, as a share of the best possible.

    >>> NDCG().update({"a": 2, "b": 1}, ["c", "a", "b"]).result()
    0.669...
    """

    k: int | None = setting(optional(whole(1)), default=None, kw_only=False)
    gain: Literal["linear", "exponential"] = setting(
        one_of("linear", "exponential"), default="linear", kw_only=False
    )

    def _measure(self) -> tuple[str, int | None]:
        return f"{self.gain} ndcg", self.k


class MRR(TopItemsMetric, name="streammetrics.mrr"):
    """Mean of one over the rank of the first relevant item.

    >>> MRR().update({"a"}, ["c", "a", "b"]).result()
    0.5
    """

    k: int | None = setting(optional(whole(1)), default=None, kw_only=False)

    def _measure(self) -> tuple[str, int | None]:
        return "reciprocal rank", self.k


class MeanAveragePrecision(TopItemsMetric, name="streammetrics.map"):
    """Precision at the rank of each relevant item, where one that is not found counts as 0.

    >>> MeanAveragePrecision().update({"a", "z"}, ["c", "a", "b"]).result()
    0.25
    """

    k: int | None = setting(optional(whole(1)), default=None, kw_only=False)

    def _measure(self) -> tuple[str, int | None]:
        return "average precision", self.k


class PrecisionAtK(TopItemsMetric, name="streammetrics.precision_at_k"):
    """Share of the first `k` places that hold a relevant item.

    >>> PrecisionAtK(4).update({"a"}, ["c", "a", "b"]).result()
    0.25
    """

    k: int = setting(whole(1), kw_only=False)

    def _measure(self) -> tuple[str, int | None]:
        return "precision", self.k


class RecallAtK(TopItemsMetric, name="streammetrics.recall_at_k"):
    """Share of the relevant items that are among the first `k`.

    >>> RecallAtK(2).update({"a", "b"}, ["c", "a", "b"]).result()
    0.5
    """

    k: int = setting(whole(1), kw_only=False)

    def _measure(self) -> tuple[str, int | None]:
        return "recall", self.k


class HitRate(TopItemsMetric, name="streammetrics.hit_rate"):
    """Share of queries with a relevant item among the first `k`.

    >>> HitRate(1).update([{"a"}, {"c"}], [["c", "a"], ["c", "a"]]).result()
    0.5
    """

    k: int = setting(whole(1), kw_only=False)

    def _measure(self) -> tuple[str, int | None]:
        return "hit", self.k


class QueryAUC(RetrievalMetric, name="streammetrics.query_auc"):
    """Mean ROC AUC within a query, over those that have both relevant and other items.

    >>> QueryAUC().update({"a"}, ["c", "a", "b"]).result()
    0.5
    """

    def _make_states(self) -> tuple[State, ...]:
        return QuerySum("auc", None, self.ties), QuerySum("has both classes", None, self.ties)
