"""What each subcommand does. Each imports only what it needs, and returns the exit status."""

import inspect
import signal
import sys
from argparse import Namespace
from dataclasses import replace
from typing import Any

from streammetrics.cli.columns import scored_columns
from streammetrics.cli.gate_rules import gate_of
from streammetrics.cli.names import model_names
from streammetrics.cli.option_checks import check_options
from streammetrics.cli.outputs import prepare_outputs, print_result, write_outputs
from streammetrics.cli.specs import metric_classes
from streammetrics.cli.templates import build_template, with_intervals
from streammetrics.errors import InputError, SettingError
from streammetrics.extras import import_extra, start_pyarrow_alone
from streammetrics.tables.listing import is_pipe
from streammetrics.wrappers.comparison import Comparison


def evaluate(options: Namespace) -> int:
    check_options(options)
    predictions = [options.pred or options.hypotheses or options.trec_run]
    metric, typed_name = build_template(options)
    return _score(with_intervals(metric, options), typed_name, predictions, options)


def compare(options: Namespace) -> int:
    check_options(options)
    models = predictions = options.pred or options.hypotheses or options.trec_run
    if options.id and len(predictions) == 1 < len(options.files):
        models, predictions = options.files, predictions * len(options.files)
    metric, typed_name = build_template(options)
    template = Comparison(metric, model_names(models, options.names, len(options.files)))
    return _score(template, typed_name, predictions, options)


def drift(options: Namespace) -> int:
    _prepare_reading(options)
    from streammetrics.cli.drift import drift

    return drift(options)


def merge(options: Namespace) -> int:
    from streammetrics.cli.merging import merge

    return merge(options)


def history(options: Namespace) -> int:
    from streammetrics.cli.history import history

    return history(options)


def watch(options: Namespace) -> int:
    if sys.platform == "win32":
        raise InputError("watch needs POSIX file locks, which Windows does not have. Use WSL.")
    from streammetrics.cli.watch import watch

    return watch(options)


def list_metrics(options: Namespace) -> int:
    for name, cls in (metric_classes() | options.own_metrics).items():
        settings = inspect.signature(cls)
        print_result(f"{name}{settings}\n    {(cls.__doc__ or '').strip().partition(chr(10))[0]}")
    print_result(
        "For tensors: elementwise(METRIC, ...). For several outputs: multi_output(METRIC, ...)."
    )
    return 0


def _score(
    template: Any, typed_name: str | None, predictions: list[Any], options: Namespace
) -> int:
    """`predictions` has each model's columns, or its file."""
    gate_of(template, typed_name, options)  # Refuse before any rows are read.
    _prepare_reading(options)
    from streammetrics.cli.scoring import input_files, score

    if options.owns_process and (options.id or options.sql):  # so that temporary files are removed
        signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))

    inputs = input_files(predictions, options)
    figure = prepare_outputs(options, [path for own in inputs for path in own if not is_pipe(path)])
    columns = scored_columns(template, options)
    if options.history:
        from streammetrics.cli import storing

        layout = storing.layout_for([columns], options)
    accumulator, provenance, tally = score(template, predictions, inputs, options)
    metadata = provenance.metadata() | {"name": typed_name}
    if options.history:
        storing.store(accumulator, layout, replace(provenance, scored_columns=columns), options)
    return write_outputs(accumulator, metadata, columns, options, figure, tally=tally)


def _prepare_reading(options: Namespace) -> None:
    if options.jobs < 1:
        raise SettingError(f"--jobs is {options.jobs}, but it must be at least 1.")
    import_extra("pyarrow", "files")
    if options.owns_process:
        start_pyarrow_alone()
