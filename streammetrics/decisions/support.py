"""What a result rests on: how many positives, and whether it is defined at all.

As in scikit-learn, a recall without positives is 0. That is a convention, and no ground for alarm.
"""

import math
from collections import Counter
from typing import Any

from streammetrics.core.metric import Metric, read_as
from streammetrics.core.readings import Reading, by_label
from streammetrics.core.structure import form_of, state_of
from streammetrics.metrics.classification import MCC
from streammetrics.metrics.confusion import LabelMetric
from streammetrics.metrics.operating_points import BestFBeta
from streammetrics.metrics.ranking import AveragePrecision, HistogramMetric
from streammetrics.states.labels.kinds import LabelKinds
from streammetrics.states.labels.pairs import LabelPairs
from streammetrics.states.scores.histograms import ClassHistograms, Histogram
from streammetrics.tree.faded import FadedMetric
from streammetrics.values.scalars import Label
from streammetrics.wrappers.multi_output import MultiOutputAverage

_UNITS_IN_A_WEIGHT = 2**64


def positives(reading: Reading) -> dict[Any, float]:
    """The weight of the truly positive rows, by label; empty if the metric does not count them.

    A binary metric's has the key None.
    """
    metric = reading.metric
    if isinstance(metric, FadedMetric):
        unscaled = positives(Reading({}, metric.plain))
        return {label: weight * metric.scale for label, weight in unscaled.items()}
    if not isinstance(metric, LabelMetric | HistogramMetric):
        return {}
    if metric.settings.get("average", "binary") is None:
        weights = _weights_by_class(metric)
        return {label: weights.get(label, 0.0) for label in metric.result()}
    if not any(rule.binary for rule in form_of(metric).label_rules):
        return {}
    if isinstance(metric, HistogramMetric):
        return {None: float(state_of(metric, Histogram).ranking().positives.sum())}
    return {None: _weights_by_class(metric).get(positive_label(metric), 0.0)}


def base_rate(reading: Reading) -> float | None:
    """The share of truly positive rows, if the metric's statistics show it."""
    metric = reading.metric
    if not isinstance(metric, Metric) or not form_of(metric).label_rules:
        return None
    weight = positives(reading).get(None, state_of(metric, LabelKinds).weight_of_ones())
    if weight is None and isinstance(metric, LabelMetric):
        by_class = _weights_by_class(metric)
        weight = by_class.get(1, 0.0) if by_class.keys() <= {0, 1} else None
    total = state_of(metric, LabelKinds).tally.weight
    return weight / total if weight is not None and total else None


def undefined_labels(reading: Reading) -> set[Any]:
    """The labels whose value only stands in for 0 / 0. A result not by label has the key None."""
    metric = reading.metric
    if isinstance(metric, FadedMetric):
        return undefined_labels(Reading({}, metric.plain))
    if isinstance(metric, MultiOutputAverage):
        of_outputs = [undefined_labels(Reading({}, each)) for each in metric.by_output.values()]
        return set.intersection(*of_outputs) if of_outputs else set()
    if "zero_division" in metric.settings:
        strict = by_label(read_as(metric, type(metric), zero_division=math.nan).result())
        return {key for key, each in strict.items() if isinstance(each, float) and math.isnan(each)}
    if isinstance(metric, AveragePrecision | BestFBeta):
        return {label for label, weight in positives(reading).items() if not weight}
    if isinstance(metric, MCC) and _has_a_constant_side(metric):
        return {None}
    return set()


def positive_label(metric: Metric) -> Label:
    label: Label | None = metric.settings.get("pos_label")
    return 1 if label is None else label


def _weights_by_class(metric: Metric) -> dict[Label, float]:
    if isinstance(metric, HistogramMetric):
        classes = state_of(metric, ClassHistograms)
        return {each: float(classes.ranking([each]).positives.sum()) for each in classes.by_label}
    units = Counter[Label]()
    for truth, _, in_cell in state_of(metric, LabelPairs).cells():
        units[truth] += in_cell
    return {label: total / _UNITS_IN_A_WEIGHT for label, total in units.items()}


def _has_a_constant_side(metric: MCC) -> bool:
    cells = list(state_of(metric, LabelPairs).cells())
    return len({cell[0] for cell in cells}) < 2 or len({cell[1] for cell in cells}) < 2
