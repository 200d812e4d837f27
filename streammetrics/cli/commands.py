"""What each subcommand does. Each imports only what it needs, and returns the exit status."""

import inspect
import sys
from argparse import Namespace
from typing import Any

from streammetrics.cli.columns import check_columns, scored_columns
from streammetrics.cli.gate import directions_of
from streammetrics.cli.modes import check_mode
from streammetrics.cli.names import model_names
from streammetrics.cli.outputs import prepare_outputs, print_result, write_outputs
from streammetrics.cli.specs import metric_classes
from streammetrics.cli.templates import build_template, with_intervals
from streammetrics.errors import InputError
from streammetrics.extras import import_extra, start_pyarrow_alone
from streammetrics.tables.listing import is_pipe
from streammetrics.wrappers.comparison import Comparison


def evaluate(options: Namespace) -> int:
    check_mode(options)
    check_columns(options)
    predictions = [options.pred or options.hypotheses or options.trec_run]
    metric, typed_name = build_template(options)
    return _score(with_intervals(metric, options), typed_name, predictions, options)


def compare(options: Namespace) -> int:
    check_mode(options)
    check_columns(options)
    predictions = options.pred or options.hypotheses or options.trec_run
    metric, typed_name = build_template(options)
    template = Comparison(metric, model_names(predictions, options.names, len(options.files)))
    if options.max_drop is not None:
        directions_of(template, typed_name)  # Refuse before any rows are read.
    return _score(template, typed_name, predictions, options)


def merge(options: Namespace) -> int:
    from streammetrics.cli.merging import merge

    return merge(options)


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
    import_extra("pyarrow", "files")
    if options.owns_process:
        start_pyarrow_alone()
    from streammetrics.cli.scoring import input_files, score

    paths = input_files(predictions, options)
    figure = prepare_outputs(options, [path for path in paths if not is_pipe(path)])
    accumulator, provenance = score(template, predictions, paths, options)
    metadata = provenance.metadata() | {"name": typed_name}
    return write_outputs(accumulator, metadata, scored_columns(template, options), options, figure)
