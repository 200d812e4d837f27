"""`evaluate`: the one path from a table, in memory or in files, to an accumulator."""

import os
from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from itertools import chain, islice
from typing import Any, Literal, Unpack, overload

from streammetrics.arrays.adapters import is_from
from streammetrics.core.accumulator import A, Accumulator
from streammetrics.errors import SettingError
from streammetrics.extras import import_extra
from streammetrics.tables.columns import JOIN_KEYWORDS, ColumnKeywords, Request, request
from streammetrics.tables.findings import Findings
from streammetrics.tables.frames import place_in_memory, score_frames
from streammetrics.tables.models import models_of
from streammetrics.tables.scoring import Scored
from streammetrics.tables.streams import Wanted, frames_of


class _Keywords(ColumnKeywords, total=False):
    encoding: str
    quotes: Literal["double", "backslash", "none"] | None
    id: Any
    repeats: Literal["first", "last"] | None
    truth: Any
    default_label: Any


@overload
def evaluate(
    source: Any,
    metric: Accumulator,
    *,
    y_pred: Mapping[str, Any],
    group: Any = None,
    **keywords: Unpack[_Keywords],
) -> Any: ...
@overload
def evaluate(
    source: Any, metric: A, *, y_pred: Any = None, group: None = None, **keywords: Unpack[_Keywords]
) -> A: ...
@overload
def evaluate(
    source: Any,
    metric: Accumulator,
    *,
    y_pred: Any = None,
    group: Any,
    **keywords: Unpack[_Keywords],
) -> Any: ...
def evaluate(
    source: Any, metric: Accumulator, *, y_pred: Any = None, group: Any = None, **keywords: Any
) -> Any:
    """A new accumulator like `metric`, with the rows of a table and no others.

    `source` is a pandas, polars or Arrow table, a dict of columns, a DuckDB relation, a polars
    lazy frame, a pyarrow dataset or an Arrow stream, or an iterable of those. Or it is one or more
    paths: CSV, TSV, JSON, Parquet or Arrow files, folders, globs, or `-` for stdin.

    The keywords `y_true`, `y_pred`, `sample_weight`, `group`, `time`, `key` and `query` name its
    columns, or nested fields as `a.b`: a list of them for class scores, several references or
    several group keys. Metrics that need no labels read only `y_pred`. For retrieval metrics,
    `query` gathers consecutive rows into queries. With `y_pred={model: column}`, the metric is put
    in a `Comparison` of those models. A `Profile` names its columns itself.

    `id` names the column, or columns, that tell rows apart. A repeated id is refused, unless
    `repeats` keeps its "first" or "last" row. `truth` is another source, from which `y_true` is
    joined by id; a prediction that it lacks has the `default_label`. These need the `sql` extra.

    `every` groups by "hour", "day", "week" or "month" in the zone `tz`, `time_format` says how
    times are written, and `missing_group` names the group of rows that have none. A file's
    `encoding` is by default UTF-8. `quotes` is "double", "backslash" or "none", where a delimited
    file leaves open how it quotes its cells.

    >>> import pyarrow
    >>> from streammetrics import MAE
    >>> table = pyarrow.table({"sold": [3, 5], "forecast": [2, 8], "shop": ["a", "b"]})
    >>> evaluate(table, MAE(), y_true="sold", y_pred="forecast", group="shop").result()
    {'a': 1.0, 'b': 3.0}
    """
    encoding, quotes = keywords.pop("encoding", "utf-8"), keywords.pop("quotes", None)
    if any(keywords.get(name) is not None for name in JOIN_KEYWORDS):
        keywords |= {"y_pred": y_pred, "group": group}
        return _joined({"source": source}, metric, encoding, quotes, keywords)
    wanted = request(metric, y_pred=y_pred, group=group, **keywords)
    source, are_paths = _as_source(source)
    if are_paths:
        return _score_paths(source, wanted, encoding, quotes).reported()
    return score_frames(frames_of(source, Wanted(wanted.names)), wanted, Findings()).reported()


def compare(
    sources: Mapping[str, Any],
    metric: Accumulator,
    *,
    y_pred: Any,
    group: Any = None,
    **keywords: Unpack[_Keywords],
) -> Any:
    """A `Comparison` of models that each have a table of their own, joined by `id`.

    `sources` is `{model: source}`, the baseline first. `y_pred` names the predictions in each, and
    all else is as for `evaluate`. An id that some model lacks is refused, or skipped under
    `nan_policy="omit"`. Tables that have `y_true` must agree on it.

    >>> from streammetrics import MAE
    >>> old = {"day": [1, 2], "sold": [3, 5], "forecast": [2, 8]}
    >>> new = {"day": [2, 1], "forecast": [5, 4]}
    >>> columns = {"id": "day", "y_true": "sold", "y_pred": "forecast"}
    >>> compare({"old": old, "new": new}, MAE(), **columns).result()
    {'old': 2.0, 'new': 0.5}
    """
    if not isinstance(sources, Mapping) or len(sources) < 2:
        raise SettingError("sources must be {model: table or path}, with two or more models.")
    given: dict[str, Any] = {**keywords, "group": group}
    given["y_pred"] = y_pred if isinstance(y_pred, Mapping) else dict.fromkeys(sources, y_pred)
    if given["y_pred"].keys() != sources.keys():
        raise SettingError("y_pred must name a column, or one for each of the models in sources.")
    given["y_pred"] = {model: given["y_pred"][model] for model in sources}
    encoding, quotes = given.pop("encoding", "utf-8"), given.pop("quotes", None)
    return _joined(sources, metric, encoding, quotes, given)


def _is_path(source: object) -> bool:
    return isinstance(source, str | os.PathLike)


def _as_source(source: Any) -> tuple[Any, bool]:
    """Also whether it is a list of paths. Those may come from `Path.glob`."""
    if isinstance(source, Iterator) and not hasattr(source, "__arrow_c_stream__"):
        first = list(islice(source, 1))  # Frames must stay in their iterator.
        source = [*first, *source] if all(map(_is_path, first)) else chain(first, source)
    paths = source if isinstance(source, list | tuple) else [source]
    return (paths, True) if paths and all(map(_is_path, paths)) else (source, False)


def _score_paths(paths: Any, request: Request, encoding: str, quotes: str | None) -> Scored:
    import_extra("pyarrow", "files")
    from streammetrics.tables.files import pieces_of, score_pieces
    from streammetrics.tables.fingerprints import warn_of_copies
    from streammetrics.tables.formats.sources import ReadOptions
    from streammetrics.tables.listing import data_files, list_files

    options = ReadOptions(encoding, quotes)
    options.check()
    with data_files(list_files(paths)) as files:
        scored, with_rows = score_pieces(pieces_of(files, request), request, options)
        warn_of_copies(with_rows, scored.findings, "evaluate them apart and merge the results")
    return scored


def _joined(
    sources: Mapping[str, Any],
    metric: Accumulator,
    encoding: str,
    quotes: str | None,
    keywords: dict[str, Any],
) -> Any:
    import_extra("pyarrow", "sql")
    from streammetrics.tables.formats.sources import ReadOptions
    from streammetrics.tables.joins.plan import plan_join
    from streammetrics.tables.joins.scoring import score_joined
    from streammetrics.tables.joins.sides import Files, Frames, Side
    from streammetrics.tables.listing import data_files, list_files

    truth, options = keywords.pop("truth", None), ReadOptions(encoding, quotes)
    options.check()
    join = plan_join(metric, has_truth=truth is not None, **keywords)
    order = models_of(join.request.template) if len(sources) > 1 else sources

    def side(name: str, given: Any) -> Side:
        source, are_paths = _as_source(given)
        if are_paths:
            files = stack.enter_context(data_files(list_files(source)))
            return Files(source, files, "pass them as a pyarrow dataset")
        frames = frames_of(source, join.wanted, name)
        columns = source.columns if is_from(source, "duckdb", "DuckDBPyRelation") else None
        return Frames(name, frames, lambda row: f"{name}, {place_in_memory(row)}", columns)

    with ExitStack() as stack:
        models = [side(name, sources[name]) for name in order]
        labels = None if truth is None else side("truth", truth)
        scored, _ = score_joined(join, models, labels, options)
    return scored.reported()
