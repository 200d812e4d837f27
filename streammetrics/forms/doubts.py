"""Warnings of rows that a metric can take, but that are probably a mistake."""

from typing import Any, NamedTuple, Protocol

import numpy as np

from streammetrics.batch._batch import Batch, Doubt, DoubtFinder
from streammetrics.errors import InputWarning, warn

PADDING_LABEL = -100
_MASK_LABEL, _ENOUGH_ROWS = 255, 30


class Check(Protocol):
    def __call__(self, batch: Batch, y_pred: Any) -> bool:
        """Sees `y_pred` as it was given too. It may warn, and says whether to see the next."""


_PROBLEMS = {
    Doubt.PADDING: (
        "y_true",
        "which torch uses for padding, but here it counts as a class. Give such rows a "
        "sample_weight of 0, or use Elementwise(metric, ignore_index=-100). "
        "If it is a class, list all the classes in labels=.",
    ),
    Doubt.OUT_OF_RANGE: (
        "y_pred",
        "which are not probabilities, yet each class's score is read without the others. For "
        "logits, set from_logits=True on the metric. To judge one class's own score, pass that "
        "column alone.",
    ),
    Doubt.NOT_NORMALIZED: (
        "y_pred",
        "whose probabilities do not add up to 1. For logits, set from_logits=True on the metric. "
        "Otherwise give every class a column, and divide each row by its sum.",
    ),
    Doubt.ROUNDED: (
        "y_pred",
        "where a score is the threshold as a float32, float16 or bfloat16 rounds it. That lies "
        "below the threshold, so it is negative here, but positive in NumPy and torch. To agree "
        "with them, set the threshold to that score.",
    ),
}


class UnpredictedPositive(NamedTuple):
    """A `Check` for predictions of 0 and 1, where the positive label is another number."""

    pos_label: int

    def __call__(self, batch: Batch, y_pred: Any) -> bool:
        truth, prediction, _ = batch.arrays()
        if prediction.ndim != 1 or prediction.dtype == object:
            return False
        if prediction.max(initial=0) > 1 or prediction.min(initial=0) < 0:
            return False
        # Among other classes, a few rows may lack the positive one by chance.
        is_enough = self.pos_label == _MASK_LABEL or len(prediction) >= _ENOUGH_ROWS
        is_recoded = is_enough and set(np.unique(truth).tolist()) == {0, self.pos_label}
        if not (_are_booleans(y_pred) or (is_recoded and (prediction == 1).any())):
            return True
        warn(
            InputWarning(
                f"y_pred holds only booleans, or 0 and 1, so it never has pos_label="
                f"{self.pos_label}. Pass y_true == {self.pos_label}, and leave pos_label out."
            )
        )
        return False


def _are_booleans(values: Any) -> bool:
    while isinstance(values, list | tuple) and values:
        values = values[0]
    kind = getattr(values, "dtype", getattr(values, "type", type(values).__name__))
    return "bool" in str(kind).lower()


def open_checks(checks: tuple[Check, ...], batch: Batch, y_pred: Any) -> tuple[Check, ...]:
    """Runs them on each model's or output's rows, and returns those that want to see more."""
    for own in (batch, *(batch.others or ())):
        rows = own if own.doubted is None else own.doubted
        checks = tuple(check for check in checks if check(rows, y_pred))
    return checks


def rounded_down(threshold: float) -> set[float]:
    """The floats below a threshold that narrower types round it to."""
    with np.errstate(over="ignore"):
        single = np.array(threshold, np.float32)
        bits = single.view(np.uint32)
        bfloat = np.uint32((int(bits) + 0x7FFF + (int(bits) >> 16 & 1)) & 0xFFFF0000)
        rounded = {float(single), float(np.float16(threshold)), float(bfloat.view(np.float32))}
    # A short number, such as 0.5 below 0.501, is more likely a score that was meant.
    return {score for score in rounded if score < threshold and float(f"{score:.5g}") != score}


def warn_of_doubts(finder: DoubtFinder, batch: Batch, doubts: int) -> int:
    """Warn of those of the doubts that the batch raises, and return the others."""
    while found := finder.first(batch, doubts):
        index, doubt = found
        warn(InputWarning(str(batch.refusal(index, *_PROBLEMS[Doubt(doubt)]))))
        doubts &= ~doubt
    return doubts
