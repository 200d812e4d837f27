"""Panels as images for the page. An SVG image can neither run a script nor make a request."""

import base64
import io
from typing import NamedTuple

from streammetrics.extras import import_extra
from streammetrics.reports.panels import Panel
from streammetrics.reports.wording import text

_COLORS = "2563eb ea7a14 0d9488 9333ea dc2626 65a30d db2777 0891b2 92400e 64748b"
_WIDTHS = {"square": 3.7, "half": 5.4, "wide": 11.0}  # in inches
_STYLE = {
    "svg.fonttype": "none",  # so that the browser's fonts show any script
    "svg.hashsalt": "streammetrics",  # so that equal states give equal pages
    "text.usetex": False,
    "text.parse_math": True,
    "timezone": "UTC",
    "font.family": "sans-serif",
    "font.sans-serif": ["Helvetica", "Arial", "DejaVu Sans"],
    "font.size": 9,
    "axes.edgecolor": "#c3cad5",
    "axes.labelcolor": "#566173",
    "xtick.color": "#566173",
    "ytick.color": "#566173",
    "axes.prop_cycle": f"cycler(color={_COLORS.split()})",
}


class Chart(NamedTuple):
    title: str
    source: str
    shape: str
    narrow_source: str = ""  # for a phone


def charts_of(panels: list[Panel], shape: str = "half") -> list[Chart]:
    return [_chart(panel, shape) for panel in panels]


def _chart(panel: Panel, shape: str) -> Chart:
    if panel.width:
        return Chart(text(panel.title), _image(panel, panel.width), "large")
    narrow = _image(panel, _WIDTHS["square"]) if shape == "wide" else ""
    return Chart(text(panel.title), _image(panel, _WIDTHS[shape]), shape, narrow)


def _image(panel: Panel, width: float) -> str:
    with import_extra("matplotlib", "report").rc_context(_STYLE):
        size, svg = (width, panel.height), io.BytesIO()
        figure = import_extra("matplotlib.figure", "report").Figure(size, layout="constrained")
        panel.draw(figure.add_subplot()).set_title("")
        figure.savefig(svg, format="svg", metadata={"Date": None, "Creator": None})
    return "data:image/svg+xml;base64," + base64.b64encode(svg.getvalue()).decode()
