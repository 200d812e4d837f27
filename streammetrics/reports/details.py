"""Tables for results that are more than a number, and for metrics' details and settings."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import islice
from typing import Any

from streammetrics.core.accumulator import Accumulator
from streammetrics.core.readings import Reading
from streammetrics.core.records import with_bounds
from streammetrics.core.structure import readings
from streammetrics.errors import SettingError
from streammetrics.metrics.reports import ConfusionMatrix
from streammetrics.metrics.values import DistributionSummary
from streammetrics.reports import wording
from streammetrics.reports.layout import Cell, Column, Table, left_out
from streammetrics.reports.panels import labels_of
from streammetrics.reports.scores import PICTURED

MOST_READINGS, MOST_RECORDS, MOST_TABULATED_LABELS = 50, 1000, 50
_FEW = 5  # Past so many labels of over so many letters, the headings stand upright.
_SHADED_SHARES = 0, 0.05, 0.2, 0.5


def detail_tables(whole: Accumulator, scored: set[Any]) -> Iterator[Table]:
    """`scored` has the paths of the results that are plain numbers, and so are shown already."""
    for reading in islice(readings(whole), MOST_READINGS):
        name = wording.name_of(reading.path.items())
        if isinstance(reading.plain, ConfusionMatrix):
            yield _matrix(name, reading)
        elif not isinstance(reading.plain, PICTURED) and tuple(reading.path.items()) not in scored:
            result = reading.metric.result()
            has_bounds = isinstance(result, DistributionSummary) and result.bounds
            if not isinstance(result, dict):
                yield table_of(name, list(with_bounds(result)) if has_bounds else _records(result))
        with suppress(SettingError):
            yield table_of(f"{name}: details", _records(reading.details()))
        if getattr(reading.plain, "family", None) == "text":
            yield table_of(f"{name}: settings", as_given(reading.plain.settings, "setting"))


def _matrix(name: str, reading: Reading) -> Table:
    if (count := len(labels_of(reading.plain))) > MOST_TABULATED_LABELS:
        return Table([], [], name, f"Its {count:,} labels are too many for a table.")
    table = reading.metric.result()
    labels = list(map(wording.text, table.labels))
    columns = [Column("true \\ predicted", False), *map(Column, labels)]
    lines = zip(labels, table.counts.tolist(), strict=True)
    rows = [[Cell(label), *_shaded(counts)] for label, counts in lines]
    is_crowded = len(labels) > _FEW and max(map(len, labels)) > _FEW
    note = "The stronger a cell's shade, the larger its share of the row."
    return Table(columns, rows, name, note, style="grid" + " upright" * is_crowded)


def _shaded(counts: list[float]) -> Iterator[Cell]:
    total = sum(counts)
    for count in counts:
        shade = sum(count > share * total for share in _SHADED_SHARES)
        yield _cell(count)._replace(style=f"blue{shade}" if shade else "")


def _records(answer: Any) -> list[dict[str, Any]]:
    if hasattr(answer, "records"):
        return list(answer.records())
    if isinstance(answer, dict):
        return [{"": key} | _fields(each) for key, each in answer.items()]
    return listed(_fields(answer), "part")


def listed(fields: Mapping[str, Any], heading: str) -> list[dict[str, Any]]:
    return [{heading: name, "value": "None" if v is None else v} for name, v in fields.items()]


def as_given(fields: Mapping[str, Any], heading: str) -> list[dict[str, Any]]:
    """A whole number among them may be a year or a version, and so gets no commas."""
    return listed(
        {name: str(v) if isinstance(v, int) else v for name, v in fields.items()}, heading
    )


def _fields(answer: Any) -> dict[str, Any]:
    if hasattr(answer, "_asdict"):
        return dict(answer._asdict())
    return vars(answer) if hasattr(answer, "__dataclass_fields__") else {"value": answer}


def table_of(title: str, records: list[dict[str, Any]]) -> Table:
    shown = records[:MOST_RECORDS]
    names = list(dict.fromkeys(name for record in shown for name in record))
    columns = [
        Column(name, position > 0 and all(isinstance(r.get(name), int | float) for r in shown))
        for position, name in enumerate(names)
    ]
    rows = [
        [_label_cell(record.get(names[0])), *(_cell(record.get(name)) for name in names[1:])]
        for record in shown
    ]
    return Table(columns, rows, title, left_out(len(shown), len(records), "rows"), style="small")


def _label_cell(label: object) -> Cell:
    return _cell(label)._replace(text="" if label is None else wording.group_name(label))


def _cell(value: object) -> Cell:
    order = float(value) if isinstance(value, int | float) else None
    return Cell("" if value is None else wording.plain(value), order)
