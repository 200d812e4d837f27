"""What a page is made of. All text in it is plain, and the template escapes it."""

from collections.abc import Sequence
from typing import NamedTuple

from streammetrics.reports.charts import Chart

MOST_ROWS = 10_000


class Bar(NamedTuple):
    """Places along a column, in percent."""

    value: float
    low: float
    high: float
    guide: float | None


class Cell(NamedTuple):
    text: str
    order: float | None = None  # It sorts by this, or without it by its text.
    notes: Sequence[str] = ()
    style: str = ""
    badge: str = ""
    bar: Bar | None = None
    tip: str = ""


class Column(NamedTuple):
    name: str
    is_number: bool = True
    note: str = ""
    has_bars: bool = False


class Table(NamedTuple):
    columns: list[Column]
    rows: list[list[Cell]]
    title: str = ""
    note: str = ""
    is_folded: bool = False
    style: str = ""


class Card(NamedTuple):
    name: str
    value: str
    interval: str = ""
    bounds: str = ""
    is_estimate: bool = False


class Field(NamedTuple):
    name: str
    label: str
    value: str
    hint: str = ""
    options: Sequence[str] = ()  # to pick from


class Form(NamedTuple):
    """Its choices are sent to the page's own address."""

    fields: Sequence[Field]
    note: str = ""
    problem: str = ""


class Section(NamedTuple):
    name: str
    lead: str = ""
    cards: Sequence[Card] = ()
    charts: Sequence[Chart] = ()
    tables: Sequence[Table] = ()
    items: Sequence[str] = ()  # of a list under the lead
    findings: Sequence[str] = ()  # paragraphs that stand out
    form: Form | None = None
    style: str = ""


def left_out(shown: int, total: int, what: str, which: str = "first") -> str:
    return f"The {which} {shown:,} of {total:,} {what} are shown. " if shown < total else ""
