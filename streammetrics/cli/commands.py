"""What each subcommand does."""

import inspect
import multiprocessing
import os
from argparse import Namespace
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from streammetrics.cli.pictures import new_figure, save_picture
from streammetrics.cli.provenance import MergeChecks, Provenance
from streammetrics.cli.report import as_json, as_table, summarize
from streammetrics.cli.specs import metric_classes, parse_metric
from streammetrics.core.envelope import MAGIC
from streammetrics.core.loading import read_file, restore
from streammetrics.core.metric import Metric
from streammetrics.core.structure import form_of
from streammetrics.errors import InputError, MergeError, SettingError, StateError
from streammetrics.extras import import_extra
from streammetrics.tables.columns import request
from streammetrics.wrappers.collection import Collection
from streammetrics.wrappers.elementwise import Elementwise
from streammetrics.wrappers.multi_output import MultiOutput


def evaluate(options: Namespace) -> None:
    import_extra("pyarrow", "files")
    from streammetrics.tables.files import check_files
    from streammetrics.tables.formats.sources import ReadOptions

    _check_mode(options)
    template, typed_name = _template(options)
    if options.files and not (options.true or form_of(template).takes_values):
        raise SettingError("Give FILE... with --true and --pred, since these metrics need labels.")
    reading = ReadOptions(options.encoding, options.quotes)
    if options.qrels:
        score, paths = _score_run, [options.qrels, options.trec_run]
    elif options.files:
        score, paths = _score_tables, options.files
    else:
        score, paths = _score_text, [options.hypotheses, *options.references]
    files = check_files(paths, reading)
    figure = _prepare_outputs(options, files)
    accumulator, provenance = score(files, template, reading, options)
    _write_outputs(accumulator, provenance.metadata() | {"name": typed_name}, options, figure)


def merge(options: Namespace) -> None:
    figure = _prepare_outputs(options, [])
    checks = MergeChecks(options.allow_duplicates, options.ignore_columns)
    merged, name = None, None
    for path in options.states:
        try:
            document, metadata = read_file(path)
            state = restore(document)
            provenance = Provenance.of_state(state, metadata)
            merged = state if merged is None else merged.merge(state)
        except (StateError, MergeError, InputError) as error:
            raise error.reworded(f"{path}: {error}") from None
        checks.add(path, provenance)
        name = name or metadata.get("name")
    _write_outputs(merged, checks.merged.metadata() | {"name": name and str(name)}, options, figure)


def list_metrics(options: Namespace) -> None:
    for name, cls in metric_classes().items():
        settings = inspect.signature(cls)
        print(f"{name}{settings}\n    {(cls.__doc__ or '').strip().partition(chr(10))[0]}")
    print("For tensors: elementwise(METRIC, ...). For several outputs: multi_output(METRIC, ...).")


def _score_tables(
    files: list[Path], template: Any, reading: Any, options: Namespace
) -> tuple[Any, Provenance]:
    from streammetrics.tables.files import score_files
    from streammetrics.tables.fingerprints import fingerprint, warn_of_copies

    columns = {"sample_weight": options.weight, "group": options.by, "query": options.query}
    wanted = request(template, y_true=options.true, y_pred=options.pred, **columns)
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
    inputs = [(fingerprint(path), _storable(path.name)) for path in with_rows]
    weight = [options.weight] if options.weight else []
    given = {
        "true": options.true or [],
        "pred": options.pred,
        "weight": weight,
        "by": options.by or [],
    }
    if options.query:
        given["query"] = options.query
    named = {flag: list(map(_storable, names)) for flag, names in given.items()}
    return accumulator, Provenance(inputs, scored_columns=named)


def _score_text(
    files: list[Path], template: Any, reading: Any, options: Namespace
) -> tuple[Any, Provenance]:
    from streammetrics.tables.aligned_text import score_lines
    from streammetrics.tables.fingerprints import fingerprint

    hypotheses, *references = files
    with _progress_bar(files) as progress:
        accumulator = score_lines(hypotheses, references, template, reading.encoding, progress)
    if not (options.save and accumulator.count):
        return accumulator, Provenance()
    name = _storable(hypotheses.name)
    return accumulator, Provenance([(fingerprint(*files), name)], [(fingerprint(hypotheses), name)])


def _score_run(
    files: list[Path], template: Any, reading: Any, options: Namespace
) -> tuple[Any, Provenance]:
    from streammetrics.tables.fingerprints import fingerprint
    from streammetrics.tables.trec import score_run

    qrels, run = files
    accumulator = score_run(qrels, run, template, reading.encoding)
    inputs = [(fingerprint(*files), _storable(run.name))] if options.save else []
    return accumulator, Provenance(inputs)


def _check_mode(options: Namespace) -> None:
    table = [options.files, options.pred]
    text = [options.references, options.hypotheses]
    trec = [options.qrels, options.trec_run]
    used = [mode for mode in (table, text, trec) if any(mode)]
    if len(used) != 1 or not all(used[0]) or (options.true and not all(table)):
        raise SettingError(
            "Give either FILE... with --true and --pred, or --references with --hypotheses, "
            "or --qrels with --run."
        )
    if (options.query and not all(table)) or (all(trec) and (options.weight or options.by)):
        raise SettingError("--query, --weight and --by name columns, which only tables have.")
    if all(text) and (options.weight or options.by):
        raise SettingError("--weight and --by name columns, which line-aligned text does not have.")
    if options.jobs < 1:
        raise SettingError(f"--jobs is {options.jobs}, but it must be at least 1.")
    distinct = {path.resolve() for path in options.files}
    if len(distinct) < len(options.files) and not options.allow_duplicates:
        raise SettingError("A file is named twice, and would be counted twice. Name each once.")


def _template(options: Namespace) -> tuple[Any, str | None]:
    """The empty accumulator, and its name as typed unless a collection holds the names."""
    defaults = {"nan_policy": "omit"} if options.omit_missing else {}
    metrics: dict[str, Any] = {spec: parse_metric(spec, **defaults) for spec in options.metrics}
    for spec, metric in metrics.items():
        if options.qrels:
            if getattr(metric, "family", None) != "retrieval":
                raise SettingError(f"{spec} does not score queries. Try ndcg, map or mrr.")
            metrics[spec] = parse_metric(spec, ties="trec", **defaults)
        if options.hypotheses and getattr(metric, "family", None) != "text":
            raise SettingError(f"{spec} does not score text. Put its labels in a table instead.")
    if any(isinstance(metric, Elementwise | MultiOutput) for metric in metrics.values()):
        return _in_one_shape(metrics), None
    fairness = [spec for spec, metric in metrics.items() if not isinstance(metric, Metric)]
    if not fairness:
        return Collection(metrics), None
    if len(metrics) > 1 or not options.by:
        raise SettingError(f"{fairness[0]} compares groups, so it needs --by and a run of its own.")
    return metrics[fairness[0]], fairness[0]


def _in_one_shape(metrics: dict[str, Any]) -> Any:
    """The wrapper that all the metrics have, around a collection of what they have inside."""
    (first, shape), *others = metrics.items()
    for spec, metric in others:
        own, shared = (each.settings | {"metric": type(each)} for each in (metric, shape))
        if own != shared:
            raise SettingError(
                f"{first} and {spec} differ in elementwise() or multi_output(), or in its "
                "settings. Score each in a run of its own."
            )
    members = Collection({spec: metric.metric for spec, metric in metrics.items()})
    return type(shape)(**shape.settings | {"metric": members})


def _prepare_outputs(options: Namespace, inputs: list[Path]) -> Any:
    """Checks the output paths before any work is done. Returns the figure for --plot, if any."""
    for path in filter(None, (options.save, options.plot)):
        if not path.parent.is_dir():
            raise SettingError(f"{path} cannot be written, because its folder does not exist.")
        if path.exists() and any(map(path.samefile, inputs)):
            raise SettingError(
                f"{path} is an input, and would be overwritten. Choose another name."
            )
    if options.save and options.plot and options.save.resolve() == options.plot.resolve():
        raise SettingError("--save and --plot name the same file. Give each its own.")
    if options.save and options.save.is_file():
        with options.save.open("rb") as file:
            if not MAGIC.startswith(file.read(len(MAGIC))):
                raise SettingError(f"--save would overwrite {options.save}, which is not a state.")
    return new_figure(options.plot) if options.plot else None


def _write_outputs(
    accumulator: Any, metadata: dict[str, Any], options: Namespace, figure: Any
) -> None:
    if options.save:
        accumulator.save(options.save, metadata=metadata)
    summary = summarize(accumulator, metadata["name"])
    print(as_json(summary) if options.json else as_table(summary), flush=True)
    if figure is not None:
        save_picture(accumulator, figure, options.plot)


def _storable(name: str) -> str:
    return os.fsencode(name).decode(errors="replace")


@contextmanager
def _progress_bar(files: list[Path]) -> Iterator[Any]:
    sizes, read = {path: path.stat().st_size for path in files}, dict.fromkeys(files, 0)
    settings = {"unit": "B", "unit_scale": True, "leave": False, "disable": None}
    with import_extra("tqdm", "files").tqdm(total=sum(sizes.values()), **settings) as bar:

        def advance(path: Path, share: float) -> None:
            before, read[path] = read[path], int(share * sizes[path])
            bar.update(read[path] - before)

        yield advance
