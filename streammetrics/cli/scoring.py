"""Scores the input that the options name, and notes what it was for `merge`."""

import sys
from argparse import Namespace
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from streammetrics.cli.columns import request_of, scored_columns
from streammetrics.cli.provenance import Provenance
from streammetrics.errors import SettingError
from streammetrics.extras import import_extra
from streammetrics.tables.aligned_text import score_lines
from streammetrics.tables.columns import Request
from streammetrics.tables.files import pieces_of, score_pieces
from streammetrics.tables.fingerprints import fingerprint, table_fingerprint, warn_of_copies
from streammetrics.tables.formats.sources import ReadOptions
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
from streammetrics.tables.trec import score_runs


def input_files(predictions: list[Any], options: Namespace) -> list[Path]:
    """Every file and pipe that will be read, checked. No pipe is read yet."""
    ReadOptions(options.encoding, options.quotes).check()
    if options.files:
        paths = list_files(options.files)
        distinct = {(path.resolve(), partition_of(path.parent)) for path in paths}
        if len(distinct) < len(paths) and not options.allow_duplicates:
            raise SettingError("A file is named twice, and would be counted twice. Name each once.")
    else:
        paths = list(map(check_file, [*predictions, *(options.references or [options.qrels])]))
    if paths.count(STDIN) > 1:
        raise SettingError("- stands for stdin, which can be read only once. Name it once.")
    return paths


def score(
    template: Any, predictions: list[Any], paths: list[Path], options: Namespace
) -> tuple[Any, Provenance]:
    """`predictions` has each model's columns, or its file. `paths` are from `input_files`."""
    if options.files:
        return _score_tables(request_of(template, predictions, options), paths, options)
    with data_files(paths) as files:
        models, truths = files[: len(predictions)], files[len(predictions) :]
        score_files = _score_runs if options.qrels else _score_text
        accumulator, provenance = score_files(template, models, truths, options)
        provenance.copies_of_baseline = [
            model
            for model, file in zip(models_of(template)[1:], models[1:], strict=True)
            if file.location.samefile(models[0].location)
        ]
    warn_of_copies_of_baseline(provenance.copies_of_baseline)
    return accumulator, provenance


def _score_tables(wanted: Request, paths: list[Path], options: Namespace) -> tuple[Any, Provenance]:
    reading = ReadOptions(options.encoding, options.quotes)
    with data_files(paths) as files:
        pieces = pieces_of(files, wanted)
        with _progress_bar({piece: piece.size for piece in pieces}) as progress:
            scored, with_rows = score_pieces(pieces, wanted, reading, progress, options.jobs)
        if not options.allow_duplicates:
            warn_of_copies(with_rows, scored.findings, "pass --allow-duplicates")
        accumulator = scored.reported()
        provenance = Provenance(copies_of_baseline=scored.copies_of_baseline())
        if options.save and with_rows:  # Files without rows cannot be counted twice.
            with ThreadPoolExecutor(min(options.jobs, MOST_JOBS)) as threads:
                prints = threads.map(table_fingerprint, with_rows)
                provenance.inputs = list(zip(prints, map(_short_name, with_rows), strict=True))
            provenance.scored_columns = scored_columns(wanted.template, options)
    return accumulator, provenance


def _score_text(
    template: Any, hypotheses: list[DataFile], references: list[DataFile], options: Namespace
) -> tuple[Any, Provenance]:
    files = [*hypotheses, *references]
    with _progress_bar({file: file.location.stat().st_size for file in files}) as progress:
        accumulator = score_lines(hypotheses, references, template, options.encoding, progress)
    if not (options.save and accumulator.count):
        return accumulator, Provenance()
    name = _short_name(hypotheses[0])
    return accumulator, Provenance(
        [(fingerprint(*files), name)], [(fingerprint(*hypotheses), name)]
    )


def _score_runs(
    template: Any, runs: list[DataFile], qrels: list[DataFile], options: Namespace
) -> tuple[Any, Provenance]:
    accumulator = score_runs(qrels[0], runs, template, options.encoding)
    inputs = [(fingerprint(*qrels, *runs), _short_name(runs[0]))] if options.save else []
    return accumulator, Provenance(inputs)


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
