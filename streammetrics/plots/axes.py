"""What all pictures need of their axes."""

import math
from collections import Counter
from collections.abc import Iterable
from itertools import pairwise, takewhile
from operator import eq
from typing import Any

from streammetrics.extras import import_extra
from streammetrics.values.display import shown_name
from streammetrics.values.period_names import key_parts

LONGEST_LABEL = 40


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
    return literals([name])[0]


def literals(names: Iterable[object]) -> list[str]:
    """Users' names as matplotlib will show them: never as formulas, short, and still distinct."""
    texts = [", ".join(map(shown_name, key_parts(name))) for name in names]
    shared = dict.fromkeys(texts, 0)  # how long a start each has in common with another
    for pair in pairwise(sorted(shared)):
        length = sum(takewhile(bool, map(eq, *pair)))
        shared |= {own: max(shared[own], length) for own in pair}
    short = {text: _shortened(text, length) for text, length in shared.items()}
    uses = Counter(short.values())
    return [(short[own] if uses[short[own]] == 1 else own).replace("$", r"\$") for own in texts]


def _shortened(text: str, first_difference: int) -> str:
    half, quarter = LONGEST_LABEL // 2, LONGEST_LABEL // 4
    if len(text) <= LONGEST_LABEL:
        return text
    if half <= first_difference < len(text) - half:
        return f"{text[:quarter]}…{text[first_difference - quarter : first_difference + half]}…"
    return f"{text[:half]}…{text[-half:]}"


def value_label(metric: str) -> str:
    """The label of the axis that shows a metric's values."""
    return "value" if metric == "collection" else literal(metric)


def tidy(ax: Any, **labels: Any) -> Any:
    ax.set(**labels)
    ax.spines[["top", "right"]].set_visible(False)
    ax.grid(alpha=0.25)
    return ax
