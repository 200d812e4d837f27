"""Pictures of differences between models, and of segments that are worse."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from streammetrics.plots.axes import axes_or_new, literal, literals, percent, tidy
from streammetrics.plots.series import Point, draw_dots, groups_height, panels

MOST_SEGMENTS = 30
FLAGGED, HEALTHY = "tab:red", "tab:gray"


def draw_differences(ax: Any, first_model: str, points: Iterable[Point], confidence: float) -> Any:
    """Returns the first panel's axes."""
    points = list(points)
    drawn = panels(ax, "", points, 6, groups_height(points) + 0.3)
    xlabel = f"difference from {literal(first_model)}, with {percent(confidence)} interval"
    for panel, name, own in drawn:
        draw_dots(panel, name, own).set(title=name and literal(name), xlabel=xlabel)
        panel.axvline(0, color="black", linewidth=0.8)
        panel.locator_params("x", nbins=5)
    return drawn[0][0]


def draw_segments(ax: Any, names: Sequence[Any], records: Sequence[Mapping[str, Any]]) -> Any:
    """The first records, each as a line from its baseline to its value."""
    shown = records[:MOST_SEGMENTS]
    ax = axes_or_new(ax, 6.5, 1.4 + 0.25 * len(shown))
    for flagged, color, label in ((True, FLAGGED, "flagged"), (False, HEALTHY, "not flagged")):
        rows = [row for row, record in enumerate(shown) if record["flagged"] == flagged]
        values, baselines = ([shown[row][name] for row in rows] for name in ("value", "baseline"))
        ax.hlines(rows, baselines, values, color=color, linewidth=1)
        ax.plot(values, rows, "o", color=color, label=label)
    baselines = [record["baseline"] for record in shown]
    ax.plot(baselines, range(len(shown)), "|", color="black", markersize=9, label="baseline")
    ax.set_yticks(range(len(shown)), literals(names[: len(shown)]))
    ax.legend(frameon=False, loc=(1.01, 0))
    metrics = {record["metric"] for record in shown}
    title = f"The worst {len(shown)} of {len(records):,}" if len(records) > len(shown) else ""
    xlabel = literal(*metrics) if len(metrics) == 1 else "value"
    return tidy(ax, title=title, xlabel=xlabel, ylim=(max(len(shown), 1) - 0.5, -0.5))
