"""F1 of whole entities in tagged sentences."""

import math
from typing import Any, Literal, NamedTuple, Self

from streammetrics.core.checks import flag, number_or_nan, one_of
from streammetrics.core.settings import setting
from streammetrics.forms.form import Form
from streammetrics.forms.tags import TagForm
from streammetrics.metrics.labelled import mean
from streammetrics.metrics.text import TextMetric
from streammetrics.states._state import State
from streammetrics.states.computed.entity_counts import EntityCounts


class EntityScores(NamedTuple):
    """One entity type's precision, recall and F1, and its number of true entities."""

    precision: float
    recall: float
    f1: float
    support: int

    def _scaled(self, factor: Any) -> Self:
        return self._replace(support=self.support * factor)


class EntityF1(TextMetric, name="streammetrics.entity_f1"):
    """F1 of entities, each of which must match in its type and at both ends.

    A row is one sentence's list of tags. They are read by conlleval's rules, or as `strict` IOB2.

    >>> EntityF1().update(["B-PER", "I-PER", "O", "B-LOC"], ["B-PER", "O", "O", "B-LOC"]).result()
    0.5
    """

    result_range = (0, 1)

    average: Literal["micro", "macro", "weighted"] | None = setting(
        one_of("micro", "macro", "weighted", None), default="micro"
    )
    strict: bool = setting(flag, default=False)
    zero_division: float = setting(number_or_nan, default=0.0)

    def _make_form(self) -> Form:
        return TagForm(
            "references",
            "hypothesis",
            omits_missing=self.nan_policy == "omit",
            unweighted_metric=type(self).__name__,
            only_iob2=self.strict,
        )

    def _make_states(self) -> tuple[State, ...]:
        return (EntityCounts(self.strict),)

    def result(self) -> float | dict[str, float]:
        """A float, or with `average=None` a dict by type."""
        if self.average is None:
            return {kind: scores.f1 for kind, scores in self.details().items()}
        if not (counts := self._states[0].counts.values()):
            return self.zero_division if self._tally.rows else math.nan
        if self.average == "micro":
            return self._scores(*map(sum, zip(*counts, strict=True))).f1
        _, _, f1s, supports = zip(*self.details().values(), strict=True)
        return mean(f1s, supports if self.average == "weighted" else None)

    def details(self) -> dict[str, EntityScores]:
        """The scores of each type that is in the truth or was predicted."""
        counts = self._states[0].counts
        return {kind: self._scores(*counts[kind]) for kind in sorted(counts)}

    def _scores(self, found: int, made_up: int, missed: int) -> EntityScores:
        predicted, support = found + made_up, found + missed
        return EntityScores(
            found / predicted if predicted else self.zero_division,
            found / support if support else self.zero_division,
            2 * found / (predicted + support),
            support,
        )
