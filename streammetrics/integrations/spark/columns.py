"""Picking columns and nested fields from a Spark data frame, and reading them on an executor."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from streammetrics.extras import import_extra
from streammetrics.integrations.spark.vectors import as_lists
from streammetrics.tables.columns import Request, find_columns, folded


class Field(NamedTuple):
    """A column, or a field inside one."""

    name: str  # with dots, such as "out.score"
    position: int  # of the column
    path: tuple[str, ...]  # inside the column
    is_vector: bool


def select(source: Any, wanted: Request) -> tuple[Any, list[Field]]:
    """A frame of just the wanted fields, with each query's rows together, and those fields."""
    present = _fields_of(source.schema)
    found = find_columns(wanted.names, [field.name for field in present])
    chosen = {at: present[at] for at in sorted(found.values())}
    # By position and under plain names, since Spark reads dots and backticks in a name as syntax.
    plain = source.toDF(*(f"c{position}" for position in range(len(source.columns))))
    frame = plain.select(*(_column(plain, field).alias(f"f{at}") for at, field in chosen.items()))
    if ids := [f"f{found[name]}" for name in wanted.arguments.get("query", ())]:
        frame = frame.repartition(*ids).sortWithinPartitions(*ids)
    return frame, list(chosen.values())


def readable(batch: Any, fields: list[Field]) -> Any:
    """An Arrow batch of the frame from `select`, with the fields' names and with plain types."""
    pyarrow = import_extra("pyarrow", "spark")

    def plain(column: Any, field: Field) -> Any:
        if pyarrow.types.is_timestamp(column.type):
            # The same instants without the session's zone, which may have a name only Java knows.
            return column.cast(pyarrow.timestamp(column.type.unit, "UTC"))
        return as_lists(column, field.name) if field.is_vector else column

    columns = list(map(plain, batch.columns, fields))
    return pyarrow.record_batch(columns, names=[field.name for field in fields])


def _fields_of(schema: Any) -> list[Field]:
    """Every column, then the nested fields whose names no column has."""
    columns, nested = [], []
    for position, column in enumerate(schema):
        whole, *inside = _walk(column.dataType, column.name, position, ())
        columns.append(whole)
        nested += inside
    taken = set(map(folded, schema.names))
    return columns + [field for field in nested if folded(field.name) not in taken]


def _walk(kind: Any, name: str, position: int, path: tuple[str, ...]) -> Iterator[Field]:
    yield Field(name, position, path, is_vector=kind.simpleString() == "vector")
    for inner in getattr(kind, "fields", ()):
        yield from _walk(inner.dataType, f"{name}.{inner.name}", position, (*path, inner.name))


def _column(plain: Any, field: Field) -> Any:
    column = plain[f"c{field.position}"]
    for name in field.path:
        column = column.getField(name)
    return column
