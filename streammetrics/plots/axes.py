"""What all pictures need of their axes."""

import math
from typing import Any

from streammetrics.extras import import_extra


def axes_or_new(ax: Any, width: float = 5.0, height: float = 4.2) -> Any:
    if ax is None:
        pyplot = import_extra("matplotlib.pyplot", "plot")
        _, ax = pyplot.subplots(figsize=(width, height), layout="constrained")
    return ax


def grid(count: int, width: float, height: float, figure: Any = None) -> list[Any]:
    """Axes of this size each, in rows, on a new figure unless one is given."""
    if figure is None:
        figure = import_extra("matplotlib.pyplot", "plot").figure(layout="constrained")
    columns = min(count, 2 if count <= 4 else 3)
    rows = math.ceil(count / columns)
    figure.set_size_inches(columns * width, rows * height)
    return [figure.add_subplot(rows, columns, index + 1) for index in range(count)]


def percent(confidence: float) -> str:
    return f"{100 * confidence:.10g}%"


def literal(name: object) -> str:
    """Users' text as matplotlib will show it unchanged, never as a formula."""
    text = ", ".join(map(str, name)) if isinstance(name, tuple) else str(name)
    text = text if text.isprintable() else repr(text)
    return (text if len(text) <= 40 else text[:39] + "…").replace("$", r"\$")


def value_label(metric: str) -> str:
    """The label of the axis that shows a metric's values."""
    return "value" if metric == "collection" else literal(metric)


def tidy(ax: Any, **labels: Any) -> Any:
    ax.set(**labels)
    ax.spines[["top", "right"]].set_visible(False)
    ax.grid(alpha=0.25)
    return ax
