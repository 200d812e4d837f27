"""Other libraries' tables, queries and streams, as a series of frames.

A lazy source is asked for the wanted fields alone, each as a column under its dotted name.
"""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sized
from typing import Any, NamedTuple

from streammetrics.arrays.adapters import frame_columns, is_from
from streammetrics.errors import InputError
from streammetrics.extras import import_extra
from streammetrics.tables.nested import Fields, arrow_fields, field_paths, has_field
from streammetrics.values.scalars import quote

BATCH_ROWS = 2**17


class Wanted(NamedTuple):
    """Columns that a source must have, and others to take if it has them."""

    needed: list[Any]
    optional: Collection[Any] = ()


def frames_of(source: Any, names: Wanted, argument: str = "source") -> Iterator[Any]:
    """The frames of one source, or of each source in an iterable."""
    if (frames := _frames(source, names)) is not None:
        yield from frames
        return
    if is_from(source, "dask.dataframe", "DataFrame"):
        problem = "is a Dask data frame. Use streammetrics.integrations.dask.evaluate."
        raise InputError(problem, argument)
    for item in source if isinstance(source, Iterable) else [source]:
        if (frames := _frames(item, names)) is None:
            holds = "" if item is source else f" that holds a {type(item).__name__}"
            raise InputError(
                f"is a {type(source).__name__}{holds}. Pass a pandas, polars or Arrow table, a "
                "query or stream of one, a dict of columns, or file paths.",
                argument,
            )
        yield from frames


def named_columns(frame: Any) -> Fields | None:
    """The columns of a data frame or a dict, or None for anything else."""
    if not isinstance(frame, Mapping):
        return frame_columns(frame)
    return list(frame.items())


def count_rows(columns: Mapping[Any, Any]) -> int:
    """The length of the columns. Those of a dict may have none, or differ."""
    for name, column in columns.items():
        if isinstance(column, str | bytes | Mapping) or not isinstance(column, Sized):
            raise InputError(
                f"has {quote(column)} under {name!r}, but a dict must hold whole columns. "
                "Make a data frame of single rows first.",
                "source",
            )
    lengths = {name: len(column) for name, column in columns.items()}
    if len(set(lengths.values())) > 1:
        raise InputError(f"has columns of the lengths {lengths}. Make them equal.", "source")
    return max(lengths.values())


def _frames(source: Any, names: Wanted) -> Iterable[Any] | None:
    if named_columns(source) is not None:
        return [source]
    if is_from(source, "polars", "LazyFrame"):
        return _from_polars(source, names)
    if is_from(source, "pyarrow.dataset", "Dataset"):
        return _from_dataset(source, names)
    if is_from(source, "pyarrow.dataset", "Scanner"):
        source = source.to_reader()
    elif is_from(source, "duckdb", "DuckDBPyRelation"):
        source = narrowed_relation(source, names)
    # A column has the protocol too, but no fields.
    if not hasattr(source, "__arrow_c_stream__") or hasattr(source, "dtype"):
        return None
    readers = import_extra("pyarrow", "files").RecordBatchReader
    batches: Iterable[Any] = source if isinstance(source, readers) else readers.from_stream(source)
    return batches


def _paths(
    names: Wanted, fields: Any, children: Callable[[Any], Fields | None]
) -> dict[str, list[str]]:
    fields = list(fields)
    present = [name for name, _ in fields]
    optional = (name for name in names.optional if has_field(name, present))
    paths = field_paths([*names.needed, *optional], fields, children).values()
    return {".".join(path): path for path in paths}


def _from_polars(query: Any, names: Wanted) -> Iterator[Any]:
    polars, schema, selected = import_extra("polars", "files"), query.collect_schema(), []

    def children(kind: Any) -> Fields | None:
        return list(kind.to_schema().items()) if isinstance(kind, polars.Struct) else None

    for name, (column, *inner) in _paths(names, schema.items(), children).items():
        values = polars.nth(schema.names().index(column))  # A name could be read as a pattern.
        for field in inner:
            values = values.struct.field(field)
        selected.append(values.alias(name))
    yield from query.select(selected).collect_batches(chunk_size=BATCH_ROWS)


def _from_dataset(dataset: Any, names: Wanted) -> Iterator[Any]:
    arrow = import_extra("pyarrow.dataset", "files")
    paths = _paths(names, arrow_fields(dataset.schema), arrow_fields)
    settings = {"batch_size": BATCH_ROWS, "batch_readahead": 1, "fragment_readahead": 1}
    if isinstance(getattr(dataset, "format", None), arrow.ParquetFileFormat):
        # Arrow would otherwise keep all that it has read of a file.
        settings["fragment_scan_options"] = arrow.ParquetFragmentScanOptions(
            pre_buffer=False, page_checksum_verification=True
        )
    columns = {name: arrow.field(*path) for name, path in paths.items()}
    yield from dataset.to_batches(columns=columns, use_threads=False, **settings)


def narrowed_relation(relation: Any, names: Wanted) -> Any:
    def quoted(name: str) -> str:
        return '"' + name.replace('"', '""') + '"'

    fields = zip(relation.columns, relation.types, strict=True)
    paths = _paths(names, list(fields), lambda kind: kind.children if kind.id == "struct" else None)
    return relation.project(
        ", ".join(f"{'.'.join(map(quoted, path))} AS {quoted(own)}" for own, path in paths.items())
    )
