"""These metrics as river metrics."""

import functools
import math
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from streammetrics.core.accumulator import Accumulator
from streammetrics.core.metric import Metric
from streammetrics.core.structure import form_of, has_layer, layers_of
from streammetrics.errors import InputError, InputWarning, MergeError, SettingError, warn
from streammetrics.extras import import_extra
from streammetrics.forms.outputs import OutputForm
from streammetrics.forms.shaped import ShapedForm
from streammetrics.metrics.probability import (
    CalibrationError,
    LogLoss,
    MulticlassBrier,
    ProbabilityMetric,
)
from streammetrics.states import faults
from streammetrics.wrappers.fading import Fading, next_step
from streammetrics.wrappers.jackknife import Jackknife
from streammetrics.wrappers.multi_output import MultiOutput
from streammetrics.wrappers.rolling import Rolling

if not TYPE_CHECKING:
    import_extra("river", "river")

from river import base as models
from river.metrics import base as metrics
from river.metrics.multioutput import base as multioutput

__all__ = [
    "BinaryAdapter",
    "MultiClassAdapter",
    "MultiLabelAdapter",
    "MultiTargetAdapter",
    "ProbabilityAdapter",
    "RegressionAdapter",
    "to_river",
]

_LABELS = (int, np.integer, np.bool_, str)
_LABELS_FOR_SCORES = (
    "y_pred holds labels, but this metric needs scores. river's evaluation loops ask a multi-label "
    "model only for labels. In a loop of your own, pass model.predict_proba_one(x)."
)


class Adapter:
    """An adapter is a river metric that keeps its rows in an accumulator.

    An adapter class copies the accumulator that it is given, because river's windows pass the
    same one to every adapter that they make. `to_river` does not copy it.
    """

    def __init__(self, metric: Accumulator) -> None:
        self._score = _score_in(metric)
        self.metric: Any = metric.copy()
        """The accumulator that this adapter updates. Read, save or merge it as any other."""
        self.clock = _clock_of(metric)
        self.diverged = 0
        """How many predictions were left out for being infinite, NaN or too large to score.

        With a window, it returns to 0 once the last of them would have left the window.
        """
        self.rows_to_recover = 0  # until the last of those has left the window, if there is one
        self._as_given = frozenset([float, int, bool, str])
        needed = _adapter_for(self._score)
        if not (isinstance(self, needed) or issubclass(needed, _public_class(self))):
            raise SettingError(f"metric is {metric!r}, which needs {needed.__name__}.")

    def update(self, y_true: Any, y_pred: Any, w: float = 1.0) -> None:
        """Add one row of weight `w`. A prediction of `None` or `{}` is skipped."""
        if type(y_pred) not in self._as_given and (y_pred := self._prepared(y_pred)) is None:
            return
        try:
            if self.clock is None:
                self.metric.update(y_true, y_pred, None if w == 1.0 else w)
            else:
                self.metric.update(y_true, y_pred, None if w == 1.0 else w, time=self.clock)
                self.clock += 1
        except InputError as error:
            if not _has_diverged(y_pred, error):
                raise
            self.diverged += 1
            self.rows_to_recover = _rows_kept(self.metric)
            return
        if self.rows_to_recover:
            self.rows_to_recover -= 1
            self.diverged = self.diverged if self.rows_to_recover else 0

    def revert(self, y_true: Any, y_pred: Any, w: float = 1.0) -> None:
        """Take one row out again, exactly. `Rolling`, `Fading` and `Jackknife` refuse this."""
        if isinstance(self.metric, Rolling | Fading):
            kind = type(self.metric).__name__
            raise InputError(f"{kind} is a window already. Give river's windows a plain metric.")
        if isinstance(self.metric, Jackknife):
            raise InputError("Jackknife cannot find a row again. Put sm.Rolling inside it instead.")
        if (y_pred := self._prepared(y_pred)) is None:
            return
        try:
            self.metric.revert(y_true, y_pred, None if w == 1.0 else w)
        except InputError as error:
            if not (self.diverged and _has_diverged(y_pred, error)):
                raise
            self.diverged -= 1

    def _prepared(self, y_pred: Any) -> Any:
        """The prediction, or None where a model had none yet."""
        if isinstance(y_pred, dict):
            return (y_pred if type(y_pred) is dict else dict(y_pred)) or None
        return y_pred

    def get(self) -> float:
        """The metric's result, with 0.0 in place of NaN, since forests weigh their votes by it.

        While `diverged` is above 0, it is the worst possible value: `inf` or `-inf`.
        """
        if self.diverged:
            return -math.inf if self.bigger_is_better else math.inf
        result: float = self.metric.result()
        return 0.0 if math.isnan(result) else result

    def interval(self, confidence: float = 0.95) -> tuple[float, float]:
        """The `(low, high)` confidence interval of a `Jackknife`, or else the metric's own.

        Both ends are NaN while `diverged` is above 0.
        """
        if not hasattr(self.metric, "interval"):
            raise SettingError(f"{self._score.empty()!r} has no interval(). Wrap it in Jackknife.")
        low, high = self.metric.interval(confidence)
        return (math.nan, math.nan) if self.diverged else (low, high)

    def merge(self, *others: Self) -> Self:
        """Add the rows of other adapters, which stay as they are, and return self."""
        if not all(isinstance(other, Adapter) for other in others):
            raise MergeError("An adapter merges with adapters. For accumulators, use .metric.")
        self.metric.merge(*(other.metric for other in others))
        self.diverged += sum(other.diverged for other in others)
        self.rows_to_recover = max(each.rows_to_recover for each in (self, *others))
        if self.clock is not None:
            self.clock = max(each.clock or 0 for each in (self, *others))
        return self

    def clone(self, new_params: Any = None, include_attributes: bool = False) -> Self:
        """A new adapter with the same settings, and with `include_attributes` the same rows.

        `new_params={"metric": accumulator}` gives it another metric.
        """
        metric = (new_params or {}).get("metric", self.metric)
        twin = type(self)(metric if include_attributes else metric.empty())
        if include_attributes and metric is self.metric:
            vars(twin).update(self._progress())
        return twin

    @property
    def bigger_is_better(self) -> bool:
        """The metric's `higher_is_better`, or False if neither direction is better."""
        return bool(self._score.higher_is_better)

    @property
    def works_with_weights(self) -> bool:
        """Whether `update` takes a weight other than 1."""
        return form_of(self._score).takes_weights

    def __reduce__(self) -> tuple[Any, ...]:
        arguments = _public_class(self), type(self).__name__, self.metric
        return _restore, arguments, self._progress() or None

    def _progress(self) -> dict[str, int]:
        """What the adapter knows of its rows that the accumulator does not."""
        names = "diverged", "rows_to_recover", "clock"
        return {name: value for name in names if (value := getattr(self, name))}


class _ClassificationAdapter(Adapter):
    def __init__(self, metric: Accumulator) -> None:
        super().__init__(metric)
        form = form_of(self._score)
        self._takes_labels = form.prediction != "scores"
        self._fmt = ",.6f" if isinstance(self._score, ProbabilityMetric) else ".2%"
        # Where 1 is the positive label, a whole number serves as a label and as a score alike.
        as_scores = (
            _adapter_for(self._score) is BinaryAdapter and form.label_rules[0].pos_label is None
        )
        self._label_types = () if self._takes_labels or as_scores else _LABELS
        self._as_given -= {bool, *self._label_types} if self._label_types else set()

    def _prepared(self, y_pred: Any) -> Any:
        # Some ensembles send labels even to a metric that asks for probabilities.
        if isinstance(y_pred, self._label_types):
            return {y_pred: 1.0}
        return super()._prepared(y_pred)

    @property
    def requires_labels(self) -> bool:
        """Whether river should send predicted labels, and not probabilities."""
        return self._takes_labels


class BinaryAdapter(_ClassificationAdapter, metrics.BinaryMetric):
    """Adapts a metric of one class against the rest, such as `F1()` or `ROCAUC()`."""

    def works_with(self, model: Any) -> bool:
        """Whether this metric can score `model`.

        All can score a classifier or an anomaly filter. An anomaly detector needs a ranking
        metric, or one with a `threshold`.
        """
        if isinstance(model, models.Classifier | models.AnomalyFilter):
            return True
        # Anomaly scores can be ranked or cut, but they are no probabilities.
        takes_any_score = not (self._takes_labels or isinstance(self._score, ProbabilityMetric))
        return takes_any_score and isinstance(model, models.AnomalyDetector)


class MultiClassAdapter(_ClassificationAdapter, metrics.MultiClassMetric):
    """Adapts a metric of any number of classes or clusters, such as `Accuracy()` or `Rand()`."""

    def works_with(self, model: Any) -> bool:
        """Whether this metric can score `model`.

        All can score a classifier. A clusterer or an anomaly filter needs a metric of labels.
        """
        gives_labels = isinstance(model, models.Clusterer | models.AnomalyFilter)
        return isinstance(model, models.Classifier) or (gives_labels and self._takes_labels)


class ProbabilityAdapter(BinaryAdapter, MultiClassAdapter):
    """Adapts a metric of probabilities for two classes or more, such as `LogLoss()`."""


class RegressionAdapter(Adapter, metrics.RegressionMetric):
    """Adapts a regression metric, or a `MeanMetric`."""


class MultiLabelAdapter(Adapter, multioutput.MultiOutputClassificationMetric):
    """Adapts `SubsetAccuracy`, or a `MultiOutput` of a metric of labels or probabilities."""

    _fmt = ",.6f"
    _has_warned = False

    def _prepared(self, y_pred: Any) -> Any:
        scores = y_pred.values() if isinstance(y_pred, dict) else ()
        are_labels = scores and all(isinstance(score, _LABELS) for score in scores)
        if are_labels and not (self.requires_labels or self._has_warned):
            warn(InputWarning(_LABELS_FOR_SCORES))
            self._has_warned = True
        return super()._prepared(y_pred)

    @property
    def requires_labels(self) -> bool:
        """Whether river should send predicted labels, and not probabilities."""
        return form_of(self._score).prediction != "scores"


class MultiTargetAdapter(Adapter, multioutput.MultiOutputRegressionMetric):
    """Adapts a `MultiOutput` of a regression metric."""

    _fmt = ",.6f"


def to_river(metric: Accumulator, name: str | None = None) -> Any:
    """A river metric that updates `metric` in place. It picks the adapter class for you.

    `metric` must give one number, and may be inside `Rolling`, `Fading` or `Jackknife`. Text and
    retrieval metrics, and those that need no labels, are refused. river's reports show `name`,
    which is by default made of the class names, as in `RollingF1`.
    """
    adapter = _adapter_for(_score_in(metric))
    if name is None:
        name = "".join(type(layer).__name__ for layer in layers_of(metric))
    if not (isinstance(name, str) and name and name.isprintable()):
        raise SettingError(f"name is {name!r}, but it must be printable text.")
    return _restore(adapter, name, metric)


def _score_in(metric: object) -> Accumulator:
    score = metric
    while isinstance(score, Rolling | Fading | Jackknife):
        score = score.metric
    if isinstance(score, Metric) and score.family == "retrieval":
        raise SettingError(f"metric is {metric!r}, but river has no queries. Update it directly.")
    if isinstance(score, Metric) and isinstance(form_of(score), ShapedForm):
        raise SettingError(
            f"metric is {metric!r}, but river needs one number for the truth and one for the "
            "prediction. Update this metric yourself."
        )
    if not (
        isinstance(score, Metric | MultiOutput)
        and not form_of(score).is_text
        and isinstance(score.empty().result(), float)
    ):
        raise SettingError(
            f"metric is {metric!r}, but river needs one number, from a metric that is not of text "
            "or from a Rolling, Fading or Jackknife of one. Adapt several scores one by one, and "
            "join them with +."
        )
    if form_of(score).takes_values:
        raise SettingError(
            f"metric is {metric!r}, but river needs one number that compares predictions with "
            "labels. Update this metric yourself."
        )
    return score


def _has_diverged(y_pred: Any, error: InputError) -> bool:
    """Whether the prediction was refused for its size, and not for a mistake of the user's."""
    values = y_pred.values() if isinstance(y_pred, Mapping) else [y_pred]
    return error.argument == "y_pred" and (
        faults.overflow("y_pred").problem in error.problem
        or any(isinstance(x, float | np.floating) and not math.isfinite(x) for x in values)
    )


def _clock_of(metric: Accumulator) -> int | None:
    """The time of the next row, if the metric takes times."""
    return next_step(metric) if has_layer(metric, Fading) else None


def _rows_kept(metric: Accumulator) -> int:
    """The length of the window in `metric`, or 0 if it has none."""
    for layer in layers_of(metric):
        if isinstance(layer, Rolling):
            return layer.size
        if isinstance(layer, Fading):
            return math.ceil(layer.half_life * layer.keep)
    return 0


def _adapter_for(score: Accumulator) -> type:
    form = form_of(score)
    if isinstance(form, OutputForm):
        return MultiTargetAdapter if form.truth == "number" else MultiLabelAdapter
    if form.truth == "number":
        return RegressionAdapter
    if isinstance(score, LogLoss | MulticlassBrier | CalibrationError):
        return ProbabilityAdapter
    return BinaryAdapter if form.label_rules[0].binary else MultiClassAdapter


@functools.cache
def _named(adapter: type, name: str) -> type[Adapter]:
    """river keys its reports by class name, so a name needs a class."""
    members = {"__module__": __name__, "_unnamed": adapter}
    return adapter if name == adapter.__name__ else type(name, (adapter,), members)


def _public_class(adapter: Adapter) -> type[Adapter]:
    unnamed: type[Adapter] = vars(type(adapter)).get("_unnamed", type(adapter))
    return unnamed


def _restore(adapter: type, name: str, metric: Accumulator) -> Adapter:
    """Pickles name this function, so it keeps its name and its module."""
    live = _named(adapter, name)(metric.empty())
    live.metric, live.clock = metric, _clock_of(metric)
    return live
