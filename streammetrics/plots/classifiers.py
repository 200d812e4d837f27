"""Pictures of one classifier."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from streammetrics.arrays.adapters import Array
from streammetrics.plots.axes import axes_or_new, literals, tidy
from streammetrics.values.display import width_of

_MOST_NAMED, _MOST_NUMBERED = 50, 20
_SLANTED = {"rotation": 55, "ha": "right", "rotation_mode": "anchor"}
_UNIT_SQUARE = {"xlim": (-0.02, 1.02), "ylim": (-0.02, 1.02), "aspect": "equal"}
_GUIDE = {"color": "grey", "linestyle": ":", "linewidth": 1}


def matrix_side(labels: Sequence[object]) -> float:
    """In inches, with room for each label's row and for the longest name."""
    if len(labels) > _MOST_NAMED:
        return 8.0
    cell = 0.36 if len(labels) <= _MOST_NUMBERED else 0.19
    longest = max(map(width_of, literals(labels)), default=0)
    return 0.9 + max(cell * len(labels), 2.1) + 0.065 * longest


def draw_matrix(ax: Any, labels: Sequence[object], counts: Array) -> Any:
    side = max(matrix_side(labels), 4.2)
    ax = axes_or_new(ax, side + 0.6, side)
    ax.set(xlabel="predicted", ylabel="true")
    if not len(labels):
        return ax
    image = ax.imshow(counts, cmap="Blues", vmin=0)
    if len(labels) <= _MOST_NAMED:
        names = literals(labels)
        slanted = (
            _SLANTED if max(map(len, names)) > (4 if len(names) <= _MOST_NUMBERED else 2) else {}
        )
        ax.set_xticks(range(len(labels)), names, **slanted)
        ax.set_yticks(range(len(labels)), names)
    if len(labels) > _MOST_NUMBERED:
        ax.figure.colorbar(image, ax=ax, shrink=0.6)
        return ax
    for (row, column), count in np.ndenumerate(counts):
        shade = "white" if count > counts.max() / 2 else "black"
        text = f"{count:.0f}" if count >= 1000 else f"{count:.3g}"
        ax.text(column, row, text, ha="center", va="center", color=shade)
    return ax


def draw_roc(ax: Any, fpr: Array, tpr: Array) -> Any:
    ax = axes_or_new(ax)
    ax.plot(fpr, tpr)
    ax.plot([0, 1], [0, 1], **_GUIDE)
    return tidy(ax, xlabel="false positive rate", ylabel="true positive rate", **_UNIT_SQUARE)


def draw_precision_recall(ax: Any, precision: Array, recall: Array) -> Any:
    ax = axes_or_new(ax)
    ax.plot(recall, precision, drawstyle="steps-post")
    ax.axhline(precision[0], **_GUIDE)  # what chance gives
    return tidy(ax, xlabel="recall", ylabel="precision", **_UNIT_SQUARE)


def draw_reliability(ax: Any, stated: Array, observed: Array, shares: Array) -> Any:
    ax = axes_or_new(ax)
    (line,) = ax.plot(stated, observed)
    ax.scatter(stated, observed, s=12 + 600 * shares, color=line.get_color(), alpha=0.7)
    ax.plot([0, 1], [0, 1], **_GUIDE)
    xlabel = "stated probability (area: share of rows)"
    return tidy(ax, xlabel=xlabel, ylabel="observed frequency", **_UNIT_SQUARE)
