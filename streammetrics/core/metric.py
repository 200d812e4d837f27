"""A metric: what one row is, the states it needs, and a formula over them."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, ClassVar, Literal, NoReturn

from streammetrics.core.checks import one_of
from streammetrics.core.leaf import Leaf
from streammetrics.core.readings import Reading, needs_jackknife
from streammetrics.core.settings import setting
from streammetrics.errors import NoIntervalError
from streammetrics.forms.form import Form, LabelRule

Family = Literal[
    "labels", "scores", "clustering", "regression", "values", "text", "retrieval", "shaped"
]


class _NoInterval:
    """Says what to do instead, while `hasattr(metric, "interval")` stays false."""

    def __get__(self, instance: object, owner: type) -> NoReturn:
        raise NoIntervalError(needs_jackknife(owner))


class Metric(Leaf):
    """One measure of predictions against the truth."""

    family: ClassVar[Family]
    """What the metric takes as `y_pred`."""

    _takes_weights: ClassVar[bool] = True

    nan_policy: Literal["raise", "omit"] = setting(one_of("raise", "omit"), default="raise")

    if not TYPE_CHECKING:
        interval = _NoInterval()

    def __init_subclass__(cls, name: str | None = None) -> None:
        super().__init_subclass__(name)
        is_users = not cls.__module__.startswith("streammetrics.")
        if is_users and {"result", "score"} & vars(cls).keys() and "result_range" not in vars(cls):
            cls.result_range = Leaf.result_range  # Another formula may have another range.

    @property
    def _depends_on_count(self) -> bool:
        """Whether the value changes when every row comes twice."""
        return False

    def _denominators(self, label: Any) -> dict[str, float]:
        """A subclass may change the formula, so a reader checks which of these holds, if any."""
        return {"weight": self._tally.weight}

    def _form_of(self, truth: Any, prediction: Any, **more: Any) -> Form:
        """For `_make_form`: a form with this metric's policy on missing values and weights."""
        unweighted = None if self._takes_weights else type(self).__name__
        omit = self.nan_policy == "omit"
        return Form(truth, prediction, omits_missing=omit, unweighted_metric=unweighted, **more)

    def _form_of_labels(self, rule: LabelRule, **more: Any) -> Form:
        return self._form_of("label", rule.prediction, label_rules=(rule,), **more)

    def _readings(self) -> Iterator[Reading]:
        yield Reading({"metric": self.name}, self)


def read_as(metric: Metric, kind: type[Metric], **settings: Any) -> Any:
    """Another metric's view of the same statistics, with the settings that the two share."""
    shared = {name: value for name, value in metric._settings.items() if name in kind._declared}
    view = kind(**shared | settings)._over(metric)
    view._unaveraged = metric._unaveraged
    return view
