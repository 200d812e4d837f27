"""Picking columns and nested fields from a Spark data frame, and reading them on an executor."""

from typing import Any, NamedTuple

from streammetrics.extras import import_extra
from streammetrics.integrations.spark.vectors import as_lists
from streammetrics.tables.columns import Request
from streammetrics.tables.names import find_columns
from streammetrics.tables.nested import Fields, field_path


class Field(NamedTuple):
    """A column, or a field inside one."""

    name: str  # with dots, such as "out.score"
    position: int  # of the column
    path: tuple[str, ...]  # inside the column
    is_vector: bool


def select(source: Any, wanted: Request) -> tuple[Any, list[Field]]:
    """A frame of just the wanted fields, with each query's rows together, and those fields."""
    fields = list(dict.fromkeys(_find(source.schema, name) for name in wanted.names))
    # By position and under plain names, since Spark reads dots and backticks in a name as syntax.
    plain = source.toDF(*(f"c{position}" for position in range(len(source.columns))))
    frame = plain.select(*(_column(plain, own).alias(f"f{at}") for at, own in enumerate(fields)))
    queries = find_columns(wanted.arguments.get("query", ()), [field.name for field in fields])
    if ids := [f"f{at}" for at in queries.values()]:
        frame = frame.repartition(*ids).sortWithinPartitions(*ids)
    return frame, fields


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


def _find(schema: Any, name: Any) -> Field:
    """The field of that name, or else a map that may hold it."""
    kind, path = schema, field_path(name, _children(schema) or [], _children)
    for step in path:
        kind = kind[step].dataType
    is_vector = kind.simpleString() == "vector"
    return Field(".".join(path), schema.names.index(path[0]), tuple(path[1:]), is_vector)


def _children(kind: Any) -> Fields | None:
    return [(field.name, field.dataType) for field in kind] if hasattr(kind, "fields") else None


def _column(plain: Any, field: Field) -> Any:
    column = plain[f"c{field.position}"]
    for name in field.path:
        column = column.getField(name)
    return column
