"""Warnings of rows that a metric can take, but that are probably a mistake."""

import sys
import warnings

import numpy as np

from streammetrics.errors import InputWarning
from streammetrics.inputs._batch import Batch
from streammetrics.inputs._doubts import Doubt, DoubtFinder

PADDING_LABEL = -100

_PROBLEMS = {
    Doubt.PADDING: (
        "y_true",
        "which torch uses for padding, but here it counts as a class. Give such rows a "
        "sample_weight of 0, or use Elementwise(metric, ignore_index=-100). "
        "If it is a class, list it in labels=.",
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
        "with them, round the threshold too, as in threshold=float(np.float32(0.7)).",
    ),
}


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


def warn(warning: Warning) -> None:
    """Warn at the caller's line, however deep in the library this is."""
    frame, level = sys._getframe(), 1  # noqa: SLF001
    while frame.f_back and frame.f_globals.get("__name__", "").startswith("streammetrics."):
        frame, level = frame.f_back, level + 1
    warnings.warn(warning, stacklevel=level)
