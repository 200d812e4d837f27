"""Warnings of rows that a metric can take, but that are probably a mistake."""

from typing import Any, NamedTuple, Protocol

import numpy as np

from streammetrics.batch._batch import Batch, Doubt, DoubtFinder
from streammetrics.errors import InputWarning, warn

PADDING_LABEL = -100
_MASK_LABEL, _ENOUGH_ROWS = 255, 30


class Check(Protocol):
    def __call__(self, batch: Batch, y_pred: Any) -> str | bool:
        """A warning, or else whether to see more rows. `y_pred` is as it was given."""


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


class OtherCoding(NamedTuple):
    """A `Check` for a truth and a prediction that spell the two classes differently."""

    pos_label: int

    def __call__(self, batch: Batch, y_pred: Any) -> str | bool:
        truth, prediction, _ = batch.arrays()
        if prediction.ndim != 1 or object in (truth.dtype, prediction.dtype):
            return False
        if not len(truth):
            return True
        own, other = ((int(side.min()), int(side.max())) for side in (truth, prediction))
        if self.pos_label not in (0, 1) and _are_booleans(y_pred):
            return self._warning(own, (0, 1))
        if self.pos_label == _MASK_LABEL and {own[1], other[1]} == {1, _MASK_LABEL}:
            return self._warning(own, other)
        # Among other classes, a few rows may lack one by chance.
        if len(truth) < _ENOUGH_ROWS or own[0] == own[1] or other[0] == other[1]:
            return own != other or own[0] == own[1]
        if own != other and np.isin(truth, own).all() and np.isin(prediction, other).all():
            return self._warning(own, other)
        return False

    def _warning(self, truth: tuple[int, int], prediction: tuple[int, int]) -> str:
        own, other = (" and ".join(map(str, dict.fromkeys(side))) for side in (truth, prediction))
        return (
            f"y_true holds {own}, but y_pred {other}, and pos_label={self.pos_label} is read "
            "alike in both. Compare each with its own positive label, and leave pos_label out. "
            "If y_pred is 0 and 1, threshold=0.5 beside pos_label does that too."
        )


def _are_booleans(values: Any) -> bool:
    while isinstance(values, list | tuple) and values:
        values = values[0]
    kind = getattr(values, "dtype", getattr(values, "type", type(values).__name__))
    return "bool" in str(kind).lower()


def open_checks(checks: tuple[Check, ...], batch: Batch, y_pred: Any) -> tuple[Check, ...]:
    """Runs them on each model's or output's rows, and returns those that want to see more."""
    sides = [own if own.doubted is None else own.doubted for own in (batch, *(batch.others or ()))]
    still_open = []
    for check in checks:
        answers = [check(rows, y_pred) for rows in sides]
        if problems := [answer for answer in answers if isinstance(answer, str)]:
            warn(InputWarning(problems[0]), cause=type(check).__name__)
        elif any(answers):
            still_open.append(check)
    return tuple(still_open)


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
        warn(
            InputWarning(str(batch.refusal(index, *_PROBLEMS[Doubt(doubt)]))),
            cause=Doubt(doubt).name,
        )
        doubts &= ~doubt
    return doubts
