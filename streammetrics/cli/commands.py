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

from streammetrics.cli.inputs import CoveredInputs
from streammetrics.cli.pictures import new_figure, save_picture
from streammetrics.cli.report import as_json, as_table, summarize
from streammetrics.cli.specs import metric_classes, parse_metric
from streammetrics.core.envelope import MAGIC
from streammetrics.core.loading import read_file, restore
from streammetrics.core.metric import Metric
from streammetrics.errors import InputError, MergeError, SettingError, StateError
from streammetrics.extras import import_extra
from streammetrics.tables.columns import request
from streammetrics.wrappers.collection import Collection


def evaluate(options: Namespace) -> None:
    import_extra("pyarrow", "files")
    from streammetrics.tables.aligned_text import score_lines
    from streammetrics.tables.files import check_files, fingerprint, score_files

    _check_mode(options)
    template, typed_name = _template(options)
    files = check_files(
        options.files or [options.hypotheses, *options.references], options.encoding
    )
    figure = _prepare_outputs(options, files)
    with _progress_bar(files) as progress, ExitStack() as stack:
        if options.files:
            columns = {"sample_weight": options.weight, "group": options.by}
            asked = request(template, y_true=options.true, y_pred=options.pred, **columns)
            workers = None
            if (jobs := min(options.jobs, len(files))) > 1:
                workers = ProcessPoolExecutor(jobs, multiprocessing.get_context("spawn"))
                stack.callback(workers.shutdown, cancel_futures=True)
            scored = score_files(files, asked, options.encoding, progress, workers)
        else:
            scored = score_lines(files[0], files[1:], template, options.encoding, progress)
    covered = [[path] for path in files] if options.files else [files]
    # Files without rows may well be alike, and cannot be counted twice.
    remembered = covered if options.save and (scored.count or scored.skipped) else []
    inputs = [(fingerprint(*paths), _storable(paths[0].name)) for paths in remembered]
    _deliver(scored, {"inputs": inputs, "name": typed_name}, options, figure)


def merge(options: Namespace) -> None:
    figure, covered = _prepare_outputs(options, []), CoveredInputs(options.allow_duplicates)
    merged, name = None, None
    for path in options.states:
        try:
            document, metadata = read_file(path)
            state = restore(document)
            merged = state if merged is None else merged.merge(state)
        except (StateError, MergeError, InputError) as error:
            raise error.reworded(f"{path}: {error}") from None
        covered.add(path, metadata)
        name = name or metadata.get("name")
    _deliver(merged, {"inputs": covered.inputs, "name": name and str(name)}, options, figure)


def list_metrics(options: Namespace) -> None:
    for name, cls in metric_classes().items():
        settings = inspect.signature(cls)
        print(f"{name}{settings}\n    {(cls.__doc__ or '').strip().partition(chr(10))[0]}")


def _check_mode(options: Namespace) -> None:
    table = [options.files, options.true, options.pred]
    text = [options.references, options.hypotheses]
    if not ((all(table) and not any(text)) or (all(text) and not any(table))):
        raise SettingError(
            "Give either FILE... with --true and --pred, or --references with --hypotheses."
        )
    if all(text) and (options.weight or options.by):
        raise SettingError("--weight and --by name columns, which line-aligned text does not have.")
    if options.jobs < 1:
        raise SettingError(f"--jobs is {options.jobs}, but it must be at least 1.")
    if len({path.resolve() for path in options.files}) < len(options.files):
        raise SettingError("A file is named twice, and would be counted twice. Name each once.")


def _template(options: Namespace) -> tuple[Any, str | None]:
    """The empty accumulator, and its name as typed unless a collection holds the names."""
    defaults = {"nan_policy": "omit"} if options.omit_missing else {}
    metrics: dict[str, Any] = {spec: parse_metric(spec, **defaults) for spec in options.metrics}
    for spec, metric in metrics.items():
        if options.hypotheses and getattr(metric, "family", None) != "text":
            raise SettingError(f"{spec} does not score text. Put its labels in a table instead.")
    fairness = [spec for spec, metric in metrics.items() if not isinstance(metric, Metric)]
    if not fairness:
        return Collection(metrics), None
    if len(metrics) > 1 or not options.by:
        raise SettingError(f"{fairness[0]} compares groups, so it needs --by and a run of its own.")
    return metrics[fairness[0]], fairness[0]


def _prepare_outputs(options: Namespace, inputs: list[Path]) -> Any:
    """Refuses now what would fail, or destroy an input, after the work. Returns any figure."""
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


def _deliver(accumulator: Any, metadata: dict[str, Any], options: Namespace, figure: Any) -> None:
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
