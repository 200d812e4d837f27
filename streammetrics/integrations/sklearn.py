"""An accumulator as a scorer for scikit-learn's model selection."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from streammetrics.arrays.adapters import LabelledScores
from streammetrics.core.accumulator import Accumulator
from streammetrics.core.settings import checked
from streammetrics.core.structure import form_of, keywords_of, readings
from streammetrics.errors import SettingError
from streammetrics.forms.form import Form
from streammetrics.forms.outputs import OutputForm
from streammetrics.metrics.probability import TopKAccuracy
from streammetrics.metrics.ranking import RankingScore
from streammetrics.tree.templated import template

__all__ = ["to_scorer"]


def to_scorer(metric: Accumulator) -> "Scorer":
    """For `scoring=` in `GridSearchCV`, `cross_val_score` and the like.

    A loss is negated, as scikit-learn's are. The metric says which method of the estimator is
    called: `predict` for labels and numbers, `predict_proba` for probabilities, and
    `decision_function` for logits or, where there is one, for a ranking.
    """
    metric = checked("metric", metric, template)
    if form_of(metric).takes_values or keywords_of(metric) & {"group", "time"}:
        raise SettingError(f"metric is {metric!r}, but a scorer has only y and the predictions.")
    if not isinstance(metric.result(), float):
        raise SettingError(
            f"metric is {metric!r}, but a scorer gives one number. For several, pass scoring= a "
            "dict of scorers."
        )
    if metric.higher_is_better is None:
        raise SettingError(f"metric is {metric!r}, for which neither higher nor lower is better.")
    return Scorer(metric, _methods_for(metric))


@dataclass(frozen=True)
class Scorer:
    metric: Accumulator
    methods: tuple[str, ...]  # the first that an estimator has is called

    def __call__(self, estimator: Any, X: Any, y: Any, sample_weight: Any = None) -> float:  # noqa: N803
        method = next((own for own in self.methods if hasattr(estimator, own)), self.methods[-1])
        y_pred = getattr(estimator, method)(X)
        if method != "predict":
            y_pred = _named_scores(
                y_pred, getattr(estimator, "classes_", None), form_of(self.metric)
            )
        result: float = self.metric.empty().update(y, y_pred, sample_weight).result()
        return result if self.metric.higher_is_better else -result

    def _accept_sample_weight(self) -> bool:
        """scikit-learn asks this of every scorer in a dict."""
        return form_of(self.metric).takes_weights


def _methods_for(metric: Accumulator) -> tuple[str, ...]:
    form, plain = form_of(metric), next(readings(metric)).plain
    if form.prediction != "scores":
        return ("predict",)
    if form.logits:
        return ("decision_function",)
    ranks_rows = isinstance(plain, RankingScore) and form.label_rules[0].binary
    if ranks_rows or isinstance(plain, TopKAccuracy):
        return "decision_function", "predict_proba"
    return ("predict_proba",)


def _named_scores(scores: Any, classes: Any, form: Form) -> Any:
    """A fold may lack a class, so columns go by the estimator's `classes_`."""
    rule = form.label_rules[0]
    positive = 1 if rule.pos_label is None else rule.pos_label
    if isinstance(scores, list):  # a matrix for each output
        columns = (own[:, labels == positive] for own, labels in zip(scores, classes, strict=True))
        return np.column_stack([column.sum(axis=1) for column in columns])
    if classes is None or isinstance(form, OutputForm):
        return scores
    labels = np.asarray(classes).tolist()
    if scores.ndim == 1 and rule.reading == "binary score":  # It is that of the second class.
        return -scores if labels[0] == positive else scores
    if scores.ndim == 1:
        scores = np.column_stack([np.zeros_like(scores), scores])
    return LabelledScores(scores, labels)
