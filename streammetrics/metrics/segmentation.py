"""The overlap of two masks, image by image."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from streammetrics.metrics.custom import SumMetric
from streammetrics.settings import optional, setting, whole


class Dice(SumMetric, name="streammetrics.dice"):
    """The mean over images of the mean Dice score of the classes in either mask.

    A row is an image's two masks of labels. `background` is no class, and an image that has no
    other is left out.

    >>> Dice(background=0).update([[0, 0, 0, 1]], [[1, 1, 1, 1]]).result()
    0.4
    """

    truth = "list"
    prediction = "list"
    higher_is_better = True
    result_range = (0, 1)

    background: int | None = setting(optional(whole(-(2**31))), default=None, kw_only=False)

    def terms(
        self, y_true: list[NDArray[np.float64]], y_pred: list[NDArray[np.float64]]
    ) -> dict[str, Any]:
        for argument, masks in (("y_true", y_true), ("y_pred", y_pred)):
            self.require(
                [(mask == np.rint(mask)).all() for mask in masks],
                "but a mask holds whole labels. Apply a threshold or argmax to scores first.",
                argument,
            )
        self.require(
            [len(truth) == len(guess) for truth, guess in zip(y_true, y_pred, strict=True)],
            "but the true mask has another number of pixels. Pass one label for each.",
        )
        classes = list(map(self._by_class, y_true, y_pred))
        return {
            "dice": [scores.mean() if len(scores) else 0.0 for scores in classes],
            "images": [len(scores) > 0 for scores in classes],
        }

    def score(self, sums: dict[str, Any], weight: float) -> float:
        return float(sums["dice"] / sums["images"])

    def _by_class(self, truth: NDArray[np.float64], guess: NDArray[np.float64]) -> Any:
        labels, sizes = np.unique(np.concatenate([truth, guess]), return_counts=True)
        agreed, counts = np.unique(truth[truth == guess], return_counts=True)
        overlaps = np.zeros(len(labels))
        overlaps[np.searchsorted(labels, agreed)] = counts
        return (2 * overlaps / sizes)[labels != self.background]
