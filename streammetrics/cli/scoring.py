"""Scores the input that the options name, and notes what it was for `merge`."""

import sys
from argparse import Namespace
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from streammetrics.cli.columns import column_keywords, request_of, scored_columns
from streammetrics.cli.provenance import Provenance
from streammetrics.errors import SettingError
from streammetrics.extras import import_extra
from streammetrics.tables.aligned_text import score_lines
from streammetrics.tables.columns import Request
from streammetrics.tables.files import pieces_of, score_pieces, whole_piece
from streammetrics.tables.findings import Findings
from streammetrics.tables.fingerprints import fingerprint, table_fingerprint, warn_of_copies
from streammetrics.tables.formats.sources import ReadOptions
from streammetrics.tables.frames import score_frames
from streammetrics.tables.jobs import MOST_JOBS
from streammetrics.tables.listing import (
    STDIN,
    DataFile,
    check_file,
    data_files,
    list_files,
    storable,
)
from streammetrics.tables.models import models_of, warn_of_copies_of_baseline
from streammetrics.tables.partitions import partition_of
from streammetrics.tables.scoring import Scored
from streammetrics.tables.streams import Wanted
from streammetrics.tables.trec import score_runs


class Outcome(NamedTuple):
    accumulator: Any
    provenance: Provenance
    tally: Any = None  # of a join, or of a run's queries


def input_files(predictions: list[Any], options: Namespace) -> list[list[Path]]:
    """The checked files and pipes of each input, and last those of --truth. No pipe is read yet."""
    ReadOptions(options.encoding, options.quotes).check()
    if options.pred:
        inputs = [_tables(named, options) for named in _named_tables(predictions, options)]
    else:
        inputs = [list(map(check_file, [*predictions, *(options.references or [options.qrels])]))]
    if sum(paths.count(STDIN) for paths in inputs) > 1:
        raise SettingError("- stands for stdin, which can be read only once. Name it once.")
    return inputs


def score(
    template: Any, predictions: list[Any], inputs: list[list[Path]], options: Namespace
) -> Outcome:
    """`predictions` has each model's columns, or its file. `inputs` are from `input_files`."""
    if options.id:
        return _score_joined(template, predictions, inputs, options)
    if options.sql:
        return _score_query(request_of(template, predictions, options), options)
    if options.files:
        return _score_tables(request_of(template, predictions, options), inputs[0], options)
    with data_files(inputs[0]) as files:
        models, truths = files[: len(predictions)], files[len(predictions) :]
        outcome = (_score_runs if options.qrels else _score_text)(template, models, truths, options)
        outcome.provenance.copies_of_baseline = [
            model
            for model, file in zip(models_of(template)[1:], models[1:], strict=True)
            if file.location.samefile(models[0].location)
        ]
    warn_of_copies_of_baseline(outcome.provenance.copies_of_baseline)
    return outcome


def _named_tables(predictions: list[Any], options: Namespace) -> list[list[Path]]:
    """The paths of each table that is read by itself."""
    is_file_each = len(options.pred) == 1 < len(predictions)
    named = [[path] for path in options.files] if is_file_each else [options.files]
    return list(filter(None, [*named, options.truth]))


def _tables(named: list[Path], options: Namespace) -> list[Path]:
    paths = list_files(named)
    distinct = {(path.resolve(), partition_of(path.parent)) for path in paths}
    if len(distinct) < len(paths) and not options.allow_duplicates:
        raise SettingError("A file is named twice, and would be counted twice. Name each once.")
    return paths


def _score_tables(wanted: Request, paths: list[Path], options: Namespace) -> Outcome:
    reading = ReadOptions(options.encoding, options.quotes)
    with data_files(paths) as files:
        pieces = pieces_of(files, wanted)
        with _progress_bar({piece: piece.size for piece in pieces}) as progress:
            scored, with_rows = score_pieces(pieces, wanted, reading, progress, options.jobs)
        if not options.allow_duplicates:
            warn_of_copies(with_rows, scored.findings, "pass --allow-duplicates")
        return _reported(scored, with_rows, options)


def _score_query(wanted: Request, options: Namespace) -> Outcome:
    from streammetrics.tables.database import place_in_result

    with _query_result(Wanted(wanted.names), options) as frames:
        return _reported(score_frames(frames, wanted, Findings(), place_in_result), [], options)


def _score_joined(
    template: Any, predictions: list[Any], inputs: list[list[Path]], options: Namespace
) -> Outcome:
    from streammetrics.tables.database import place_in_result
    from streammetrics.tables.joins.plan import plan_join
    from streammetrics.tables.joins.scoring import score_joined
    from streammetrics.tables.joins.sides import Files, Frames, Side

    keywords = {name: vars(options)[name] for name in ("id", "repeats", "default_label")}
    keywords |= column_keywords(template, predictions, options)
    join = plan_join(template, has_truth=bool(options.truth), **keywords)
    with ExitStack() as stack:
        tables = [stack.enter_context(data_files(paths)) for paths in inputs]
        pieces = [whole_piece(file) for files in tables for file in files]
        progress = stack.enter_context(_progress_bar({piece: piece.size for piece in pieces}))
        named = zip(_named_tables(predictions, options), tables, strict=True)
        how_to_allow = None if options.allow_duplicates else "pass --allow-duplicates"
        sides = [Files(paths, files, how_to_allow, progress) for paths, files in named]
        truth = sides.pop() if options.truth else None
        models: list[Side] = [*sides]
        if options.sql:
            frames = stack.enter_context(_query_result(join.wanted, options))
            models = [Frames("the result of --sql", frames, place_in_result)]
        reading = ReadOptions(options.encoding, options.quotes)
        scored, tally = score_joined(join, models, truth, reading)
        with_rows = [file for side in sides for file in side.with_rows]  # Shards may share a truth.
        return _reported(scored, with_rows, options)._replace(tally=tally)


def _query_result(wanted: Wanted, options: Namespace) -> AbstractContextManager[Iterator[Any]]:
    from streammetrics.tables.database import query_result

    return query_result(options.sql, wanted, options.sql_folder)


def _reported(scored: Scored, with_rows: list[DataFile], options: Namespace) -> Outcome:
    """Files without rows cannot be counted twice, and so are not noted."""
    accumulator = scored.reported()
    provenance = Provenance(copies_of_baseline=scored.copies_of_baseline())
    if (options.save or options.history) and (with_rows or options.sql):
        with ThreadPoolExecutor(min(options.jobs, MOST_JOBS)) as threads:
            prints = threads.map(table_fingerprint, with_rows)
            provenance.inputs = list(zip(prints, map(_short_name, with_rows), strict=True))
        provenance.scored_columns = scored_columns(accumulator, options)
    return Outcome(accumulator, provenance)


def _score_text(
    template: Any, hypotheses: list[DataFile], references: list[DataFile], options: Namespace
) -> Outcome:
    files = [*hypotheses, *references]
    with _progress_bar({file: file.location.stat().st_size for file in files}) as progress:
        accumulator = score_lines(hypotheses, references, template, options.encoding, progress)
    if not (options.save and accumulator.count):
        return Outcome(accumulator, Provenance())
    name = _short_name(hypotheses[0])
    provenance = Provenance([(fingerprint(*files), name)], [(fingerprint(*hypotheses), name)])
    return Outcome(accumulator, provenance)


def _score_runs(
    template: Any, runs: list[DataFile], qrels: list[DataFile], options: Namespace
) -> Outcome:
    accumulator, tally = score_runs(qrels[0], runs, template, options.encoding, options.all_queries)
    inputs = [(fingerprint(*qrels, *runs), _short_name(runs[0]))] if options.save else []
    return Outcome(accumulator, Provenance(inputs), tally)


def _short_name(file: DataFile) -> str:
    """The name with its partition's folders, since every partition may have a `part-0`."""
    *folders, name = Path(str(file)).parts
    return storable("/".join([*(folder for folder in folders if "=" in folder), name]))


@contextmanager
def _progress_bar(sizes: Mapping[Any, int]) -> Iterator[Any]:
    if not sys.stderr.isatty():
        yield lambda part, share: None
        return
    read, settings = dict.fromkeys(sizes, 0), {"unit": "B", "unit_scale": True, "leave": False}
    with import_extra("tqdm", "files").tqdm(total=sum(sizes.values()), **settings) as bar:

        def advance(part: Any, share: float) -> None:
            before, read[part] = read[part], int(share * sizes[part])
            bar.update(read[part] - before)

        yield advance
