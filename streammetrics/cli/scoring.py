"""Scores the input that the options name, and notes what it was for `merge`."""

import multiprocessing
from argparse import Namespace
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from streammetrics.cli.columns import request_of, scored_columns
from streammetrics.cli.names import storable
from streammetrics.cli.provenance import Provenance
from streammetrics.extras import import_extra
from streammetrics.tables.aligned_text import score_lines
from streammetrics.tables.columns import Request
from streammetrics.tables.files import check_files, score_files
from streammetrics.tables.fingerprints import fingerprint, warn_of_copies
from streammetrics.tables.formats.sources import ReadOptions
from streammetrics.tables.trec import score_runs


def input_files(predictions: list[Any], options: Namespace) -> list[Path]:
    """Every file that will be read, checked."""
    paths = options.files or [*predictions, *(options.references or [options.qrels])]
    return check_files(paths, ReadOptions(options.encoding, options.quotes))


def score(template: Any, predictions: list[Any], options: Namespace) -> tuple[Any, Provenance]:
    """`predictions` has each model's columns, or its file."""
    if options.files:
        return _score_tables(request_of(template, predictions, options), options)
    return (_score_runs if options.qrels else _score_text)(template, predictions, options)


def _score_tables(wanted: Request, options: Namespace) -> tuple[Any, Provenance]:
    files, reading = options.files, ReadOptions(options.encoding, options.quotes)
    with _progress_bar(files) as progress, ExitStack() as stack:
        workers = None
        if (jobs := min(options.jobs, len(files))) > 1:
            workers = ProcessPoolExecutor(jobs, multiprocessing.get_context("spawn"))
            stack.callback(workers.shutdown, cancel_futures=True)
        scored, with_rows = score_files(files, wanted, reading, progress, workers)
    if not options.allow_duplicates:
        warn_of_copies(with_rows, scored.findings, "pass --allow-duplicates")
    accumulator = scored.reported()
    if not (options.save and with_rows):  # Files without rows cannot be counted twice.
        return accumulator, Provenance()
    inputs = [(fingerprint(path), storable(path.name)) for path in with_rows]
    return accumulator, Provenance(inputs, scored_columns=scored_columns(wanted, options))


def _score_text(
    template: Any, hypotheses: list[Path], options: Namespace
) -> tuple[Any, Provenance]:
    references = options.references
    files = [*hypotheses, *references]
    with _progress_bar(files) as progress:
        accumulator = score_lines(hypotheses, references, template, options.encoding, progress)
    if not (options.save and accumulator.count):
        return accumulator, Provenance()
    name = storable(hypotheses[0].name)
    return accumulator, Provenance(
        [(fingerprint(*files), name)], [(fingerprint(*hypotheses), name)]
    )


def _score_runs(template: Any, runs: list[Path], options: Namespace) -> tuple[Any, Provenance]:
    accumulator = score_runs(options.qrels, runs, template, options.encoding)
    inputs = [(fingerprint(options.qrels, *runs), storable(runs[0].name))] if options.save else []
    return accumulator, Provenance(inputs)


@contextmanager
def _progress_bar(files: list[Path]) -> Iterator[Any]:
    sizes, read = {path: path.stat().st_size for path in files}, dict.fromkeys(files, 0)
    settings = {"unit": "B", "unit_scale": True, "leave": False, "disable": None}
    with import_extra("tqdm", "files").tqdm(total=sum(sizes.values()), **settings) as bar:

        def advance(path: Path, share: float) -> None:
            before, read[path] = read[path], int(share * sizes[path])
            bar.update(read[path] - before)

        yield advance
