"""A binary metric's expected value for scores whose labels have not arrived."""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from streammetrics.arrays.adapters import Array
from streammetrics.core.accumulator import Accumulator
from streammetrics.core.metric import Metric
from streammetrics.core.structure import form_of, readings, state_of
from streammetrics.decisions.nesting import Found, Path, find, require_same_keys, split_by
from streammetrics.decisions.support import positive_label
from streammetrics.errors import InputError, SettingError
from streammetrics.forms.plain import SMALLEST_WEIGHT
from streammetrics.metrics.confusion import LabelMetric
from streammetrics.metrics.curves import ROCCurve
from streammetrics.metrics.values import Distribution
from streammetrics.states.scores.cuts import log_odds_reaching
from streammetrics.states.scores.histograms import Histogram, Ranges, ValueHistogram
from streammetrics.tree.composite import levels_of, nested
from streammetrics.values.scalars import Label
from streammetrics.wrappers.collection import Collection

_LOWEST_MEAN_WEIGHT = 1e-3  # far enough above the smallest weight for fractions of it to count


class EstimatedValue(float):
    """A float that is neither exact nor bounded, and says so when it is printed."""

    __slots__ = ()

    def __repr__(self) -> str:
        return f"{float(self)!r} (estimate)"


class Calibration(NamedTuple):
    """The share of positives at each of some ascending scores."""

    scores: Array
    rates: Array


def estimate(metric: Metric | Collection, reference: Accumulator, current: Accumulator) -> Any:
    """What `metric` is expected to be for the scores in `current`, a `Distribution`.

    `reference` is a `ROCCurve` of labelled rows. This assumes that each score is still as likely
    to be positive as it was there, and cannot tell when that fails. It gives an `EstimatedValue`,
    or dicts of them: by the groups of `current`, then by the members of a `Collection`.

    >>> from streammetrics import Precision
    >>> reference = ROCCurve().update([0, 1, 1, 1], [0.6, 0.6, 0.9, 0.9])
    >>> estimate(Precision(threshold=0.5), reference, Distribution().update([0.6, 0.6, 0.6, 0.9]))
    0.625 (estimate)
    """
    each = estimates(metric, reference, current)
    levels = [level for level in levels_of(current) if level != "metric"]
    return nested(levels + levels_of(metric), each)


def estimates(
    metric: Metric | Collection, reference: Accumulator, current: Accumulator
) -> Iterator[tuple[Path, EstimatedValue]]:
    """Each value of `estimate`, with a path such as `{"group": "fr", "metric": "roc_auc"}`."""
    labelled, scored = (
        find("reference", reference, ROCCurve),
        find("current", current, Distribution),
    )
    members = _members(metric, next(iter(labelled.templates.values())))
    if not set(labelled.levels) <= set(scored.levels):
        raise SettingError(
            f"reference is {split_by(labelled.levels)}, but current is {split_by(scored.levels)}. "
            "Wrap them alike, or pass reference.overall() or one part of it."
        )
    require_same_keys(labelled, scored)
    return _estimates(members, labelled, scored)


def _members(metric: object, curve: Metric) -> dict[str, Metric]:
    if not isinstance(metric, Metric | Collection):
        raise SettingError(
            f"metric is {metric!r}, but it must be a plain metric, such as ROCAUC(), or a "
            "Collection. For groups or a window, wrap current."
        )
    members = {reading.path["metric"]: reading.metric.empty() for reading in readings(metric)}
    for member in members.values():
        if problem := why_not_estimable(member, curve):
            raise SettingError(f"metric is {member!r}, {problem}")
    return members


def why_not_estimable(metric: Metric, curve: Metric) -> str | None:
    """What keeps an empty metric from being estimated with this curve, if anything."""
    form, problem = form_of(metric), None
    if isinstance(metric, LabelMetric) and metric.threshold is None:
        problem = (
            "which compares labels. Give it a threshold for the scores, as in threshold=0.5. For "
            "log-odds, set from_logits=True too, here and on the reference's curve."
        )
    elif not any(rule.reading in ("binary score", "any score") for rule in form.label_rules):
        problem = "but it must judge binary scores, as ROCAUC() and LogLoss() do."
    elif not form.takes_weights:
        problem = "which takes no weights, so it cannot count a row as partly positive."
    elif not isinstance(metric.result(), float):
        problem = "but its result must be one number."
    elif metric.settings.get("pos_label") not in (None, positive_label(curve)):
        problem = (
            f"but the positive label of reference is {positive_label(curve)!r}. Use that in both."
        )
    elif curve.settings["from_logits"] and not metric.settings.get("from_logits"):
        problem = "but reference holds log-odds. Set from_logits=True, and put log-odds in current."
    return problem


def _estimates(
    members: dict[str, Metric], labelled: Found, scored: Found
) -> Iterator[tuple[Path, EstimatedValue]]:
    curve_name, scores_name = next(iter(labelled.templates)), next(iter(scored.templates))
    fitted: dict[int, Calibration] = {}  # Many groups may share one curve.
    for place in scored.by_place:
        path = dict(zip(scored.levels, place, strict=True))
        curve = labelled.at(path, curve_name)
        if id(curve) not in fitted:
            fitted[id(curve)] = _calibration(curve)
        cells = state_of(scored.at(path, scores_name), ValueHistogram).ranges()
        for name, member in members.items():
            value = _expected(member, fitted[id(curve)], cells)
            yield path | {"metric": name}, EstimatedValue(value)


def _calibration(curve: Metric) -> Calibration:
    cells, positives = state_of(curve, Histogram).ranges()
    return Calibration(cells.middles, rising_rates(positives, cells.weights))


def rising_rates(hits: Array, weights: Array) -> Array:
    """The weighted isotonic regression of `hits / weights`, by pooling adjacent violators."""
    pools: list[tuple[float, float, int]] = []
    for hit, weight in zip(hits.tolist(), weights.tolist(), strict=True):
        size = 1
        while pools and pools[-1][0] / pools[-1][1] >= hit / weight:
            earlier_hit, earlier_weight, earlier_size = pools.pop()
            hit, weight, size = hit + earlier_hit, weight + earlier_weight, size + earlier_size
        pools.append((hit, weight, size))
    return np.array([hit / weight for hit, weight, size in pools for _ in range(size)])


def _expected(metric: Metric, calibration: Calibration, cells: Ranges) -> float:
    """Feed the metric each cell twice, as a negative and a positive row that share its weight."""
    if not (len(calibration.scores) and len(cells.weights)):
        return math.nan
    if isinstance(metric, LabelMetric) and (threshold := metric.threshold) is not None:
        cells = _split(cells, log_odds_reaching(threshold) if metric.from_logits else threshold)
    rates = np.interp(cells.middles, *calibration)
    scale = max(1.0, _LOWEST_MEAN_WEIGHT / cells.weights.mean())
    expected = metric.empty()
    for label, shares in zip(_labels(metric), (1 - rates, rates), strict=True):
        weights = scale * cells.weights * shares
        kept = weights >= SMALLEST_WEIGHT
        try:
            expected.update([label] * int(kept.sum()), cells.middles[kept], weights[kept])
        except InputError as error:
            raise SettingError(
                f"{metric!r} refuses the scores in current: {error.at(None)}"
            ) from None
    return float(expected.result())


def _split(cells: Ranges, threshold: float) -> Ranges:
    """Divide the cell that a threshold falls in, taking its scores to be evenly spread."""
    lows, highs, weights = cells
    cell = int(np.searchsorted(highs, threshold))
    if cell == len(highs) or threshold <= lows[cell]:
        return cells
    below = weights[cell] * (threshold - lows[cell]) / (highs[cell] - lows[cell])
    return Ranges(
        np.insert(lows, cell + 1, threshold),
        np.insert(highs, cell, math.nextafter(threshold, -math.inf)),
        np.concatenate([weights[:cell], [below, weights[cell] - below], weights[cell + 1 :]]),
    )


def _labels(metric: Metric) -> tuple[Label, Label]:
    """A negative and a positive label that the metric takes."""
    positive = positive_label(metric)
    others = (label for label in form_of(metric).declared_labels if label != positive)
    made_up = f"not {positive}" if isinstance(positive, str) else int(positive == 0)
    return next(others, made_up), positive
