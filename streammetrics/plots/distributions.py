"""A picture of two samples in the same bins."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from streammetrics.arrays.adapters import Array
from streammetrics.plots.axes import axes_or_new, literals, tidy

MOST_BINS_DRAWN = 30


def draw_shares(ax: Any, names: Sequence[Any], counts: Array, title: str) -> Any:
    """`counts` has the reference's row, then the current one. A tuple in `names` is a range."""
    totals = counts.sum(axis=1, keepdims=True)
    percents = 100 * counts / np.where(totals, totals, 1)
    most_changed = np.argsort(-np.abs(percents[1] - percents[0]), kind="stable")
    drawn = np.sort(most_changed[:MOST_BINS_DRAWN])
    rows = np.arange(len(drawn))
    ax = axes_or_new(ax, 6.5, 1.6 + 0.3 * len(drawn))
    ax.barh(rows - 0.2, percents[0, drawn], 0.4, label="reference", color="darkgrey")
    ax.barh(rows + 0.2, percents[1, drawn], 0.4, label="current")
    ax.set_yticks(rows, _labels([names[index] for index in drawn]))
    ax.legend(frameon=False, loc=(1.01, 0))
    ax.set_axisbelow(True)
    xlabel = "share of rows (%)"
    if len(drawn) < len(names):
        xlabel += f", in the {len(drawn)} of {len(names):,} bins that changed most"
    return tidy(ax, title=title, xlabel=xlabel, ylim=(max(len(drawn), 1) - 0.5, -0.5))


def _labels(names: Sequence[Any]) -> list[str]:
    """Ranges get as many digits as it takes to tell them apart."""
    lows = [name[0] for name in names if isinstance(name, tuple)]
    digits = next(n for n in range(3, 18) if len({f"{low:.{n}g}" for low in lows}) == len(lows))
    return literals(_range(name, digits) if isinstance(name, tuple) else name for name in names)


def _range(ends: tuple[float, float], digits: int) -> str:
    rounded = (float(f"{end:.{digits}g}") for end in ends)
    low, high = (repr(end).removesuffix(".0") for end in rounded)
    return low if low == high else f"{low} to {high}"
