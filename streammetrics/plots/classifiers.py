"""Pictures of one classifier."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from streammetrics.arrays.adapters import Array
from streammetrics.plots.axes import axes_or_new, literal, tidy

_MOST_NAMED, _MOST_NUMBERED = 50, 20
_UNIT_SQUARE = {"xlim": (-0.02, 1.02), "ylim": (-0.02, 1.02), "aspect": "equal"}
_GUIDE = {"color": "grey", "linestyle": ":", "linewidth": 1}


def draw_matrix(ax: Any, labels: Sequence[object], counts: Array) -> Any:
    side = min(max(4.2, 2 + 0.5 * len(labels)), 12)
    ax = axes_or_new(ax, side + 0.6, side)
    ax.set(xlabel="predicted", ylabel="true")
    if not len(labels):
        return ax
    image = ax.imshow(counts, cmap="Blues", vmin=0)
    if len(labels) <= _MOST_NAMED:
        names = list(map(literal, labels))
        slanted = {"rotation": 40, "ha": "right"} if max(map(len, names)) > 4 else {}
        ax.set_xticks(range(len(labels)), names, **slanted)
        ax.set_yticks(range(len(labels)), names)
    if len(labels) > _MOST_NUMBERED:
        ax.figure.colorbar(image, ax=ax)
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
