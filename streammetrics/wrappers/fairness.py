"""Gaps between groups in a classifier's rates (Hardt, Price and Srebro, 2016)."""

import math
from collections.abc import Iterator, Sequence
from typing import Any, ClassVar, Literal, NamedTuple, NoReturn, Self

from streammetrics.arrays.keys import Key
from streammetrics.core.checks import flag, label_list, number, one_of, optional, whole
from streammetrics.core.readings import Reading, needs_jackknife
from streammetrics.core.settings import setting, with_settings
from streammetrics.errors import SettingError
from streammetrics.metrics.classification import Recall
from streammetrics.plots.series import Point, draw_groups
from streammetrics.values.scalars import Label, plain_label
from streammetrics.wrappers.grouped import ByGroup


class GroupRates(NamedTuple):
    """One group's rates in a fairness metric. A rate is NaN if it has no rows to come from."""

    rows: int
    selection_rate: float
    true_positive_rate: float
    false_positive_rate: float


class Fairness(ByGroup):
    """The largest gap in some rates, among groups of at least `min_count` rows that have them."""

    higher_is_better: ClassVar[bool] = False
    result_range = (0, 1)
    _compared: ClassVar[tuple[str, ...]]

    threshold: float | None = setting(optional(number()), default=None)
    min_count: int = setting(whole(0), default=1)
    pos_label: Label | None = setting(optional(plain_label), default=None)
    labels: Sequence[Label] | None = setting(optional(label_list), default=None)
    nan_policy: Literal["raise", "omit"] = setting(one_of("raise", "omit"), default="raise")
    from_logits: bool = setting(flag, default=False, added=True)

    @property
    def _template(self) -> Recall:
        """Any binary metric would do: it is there to hold one group's confusion counts."""
        if "_counts" not in vars(self):
            shared = Recall._declared.keys() & self._settings.keys()
            self._counts = Recall(**{name: self._settings[name] for name in shared})
        return self._counts

    def _counting_with(self, counts: Any) -> Self:
        """An empty one whose groups hold other statistics, such as those of several models."""
        twin = with_settings(type(self), self._settings)
        twin._counts = counts
        twin._start()
        return twin

    def _over(self, part: Any) -> Self:
        view = super()._over(part)
        view._counts = self._template
        return view

    @property
    def name(self) -> str:
        return self._stored_as

    def result(self) -> float:
        gaps = [max(own.values()) - min(own.values()) for own in self._compared_rates() if own]
        return max(gaps, default=math.nan)

    def details(self) -> dict[Key, GroupRates]:
        """Every group's rates, also where it is too small to count."""
        return {group: _rates(counts) for group, counts in self._each(sorted(self._split.parts))}

    def plot(self, ax: Any = None) -> Any:
        """Draw the compared rates of each group, and return the axes."""
        points = [
            Point(group, (name,), getattr(rates, name))
            for group, rates in self.details().items()
            for name in self._compared
        ]
        return draw_groups(ax, "rate", points)

    def bounds(self) -> NoReturn:
        raise SettingError(f"{type(self).__name__} has no bounds(), since it is exact.")

    def interval(self, confidence: float = 0.95) -> NoReturn:
        raise SettingError(needs_jackknife(type(self)))

    def _compared_rates(self) -> list[dict[Key, float]]:
        """For each kind of rate, by group."""
        counted = {
            group: own for group, own in self.details().items() if own.rows >= self.min_count
        }
        rates = (
            {group: getattr(own, name) for group, own in counted.items()} for name in self._compared
        )
        return [
            {group: rate for group, rate in own.items() if not math.isnan(rate)} for own in rates
        ]

    def _shares_of_rows(self, label: None) -> dict[Any, float]:
        """A gap is only as sure as the rate that has the fewest rows."""
        shares = {}
        for group, counts in self._each(self._split.parts):
            if counts.count >= self.min_count:
                rows_per_weight = counts.count / (counts._tally.weight or 1)
                for name, (_, weight) in _fractions(counts).items():
                    if name in self._compared and weight:
                        shares[group, name] = weight * rows_per_weight
        count = self.count
        return {rate: rows / count for rate, rows in shares.items()}

    def _by_group(self) -> NoReturn:
        raise SettingError(
            f"{type(self).__name__} is one number, so its result has no groups. "
            "For each group's rates, call details()."
        )

    def _readings(self) -> Iterator[Reading]:
        yield Reading({"metric": self.name}, self)


def _fractions(counts: Recall) -> dict[str, tuple[float, float]]:
    tp, fp, fn, tn = counts._pooled()
    fractions = (tp + fp, tp + fp + fn + tn), (tp, tp + fn), (fp, fp + tn)
    return dict(zip(GroupRates._fields[1:], fractions, strict=True))


def _rates(counts: Recall) -> GroupRates:
    rates = (part / total if total else math.nan for part, total in _fractions(counts).values())
    return GroupRates(counts.count, *rates)


class DemographicParity(Fairness, name="demographic_parity"):
    """The largest gap between groups in the share predicted positive.

    >>> DemographicParity().update([1, 0, 1, 0], [1, 1, 1, 0], group=["a", "a", "b", "b"]).result()
    0.5
    """

    _compared = ("selection_rate",)


class EqualOpportunity(Fairness, name="equal_opportunity"):
    """The largest gap between groups in the true positive rate.

    >>> EqualOpportunity().update([1, 0, 1, 0], [1, 1, 1, 0], group=["a", "a", "b", "b"]).result()
    0.0
    """

    _compared = ("true_positive_rate",)


class EqualizedOdds(Fairness, name="equalized_odds"):
    """The larger of the gaps in the true positive rate and in the false positive rate.

    >>> EqualizedOdds().update([1, 0, 1, 0], [1, 1, 1, 0], group=["a", "a", "b", "b"]).result()
    1.0
    """

    _compared = ("true_positive_rate", "false_positive_rate")
