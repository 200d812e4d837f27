"""The picture that `--plot` writes: whatever the accumulator's statistics can show."""

from pathlib import Path
from typing import Any

from streammetrics.errors import SettingError
from streammetrics.extras import import_extra
from streammetrics.results.views import Results


def new_figure(path: Path) -> Any:
    figure = import_extra("matplotlib.figure", "plot").Figure(layout="constrained")
    if path.suffix.lower()[1:] not in figure.canvas.get_supported_filetypes():
        raise SettingError(f"--plot is {path}, but it must end in .png, .svg or .pdf.")
    return figure


def save_picture(results: Results, figure: Any, path: Path) -> None:
    from streammetrics.reports.panels import main_panels
    from streammetrics.reports.survey import Survey

    save_panels(main_panels(Survey(results)), figure, path)


def save_panels(panels: list[Any], figure: Any, path: Path) -> None:
    from streammetrics.plots.axes import grid, literal

    axes = grid(
        len(panels),
        max(5.5, *(panel.width or 0 for panel in panels)),
        max(panel.height for panel in panels),
        figure,
    )
    for panel, ax in zip(panels, axes, strict=True):
        panel.draw(ax).set_title(panel.title and literal(panel.title))
    figure.savefig(path)
