"""What each subcommand does. Each returns the exit status."""

import inspect
import sys
import warnings
from argparse import Namespace
from typing import Any

from streammetrics.cli.columns import check_columns, scored_columns
from streammetrics.cli.gate import directions_of
from streammetrics.cli.modes import check_mode
from streammetrics.cli.names import model_names
from streammetrics.cli.outputs import prepare_outputs, print_result, write_outputs
from streammetrics.cli.provenance import MergeChecks, Provenance
from streammetrics.cli.specs import metric_classes
from streammetrics.cli.templates import build_template, with_intervals
from streammetrics.core.loading import checkpoint_lag, read_file, restore
from streammetrics.core.structure import has_layer
from streammetrics.errors import InputError, InputWarning, MergeError, StateError
from streammetrics.extras import import_extra
from streammetrics.monitoring.monitor import monitor_of
from streammetrics.monitoring.replicas import cautions_of, up_to_newest_prediction
from streammetrics.tables.listing import is_pipe
from streammetrics.tables.models import warn_of_copies_of_baseline
from streammetrics.tree.key_spelling import merged_as_text
from streammetrics.wrappers.comparison import Comparison
from streammetrics.wrappers.jackknife import Jackknife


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
    figure = prepare_outputs(options, [])
    checks = MergeChecks(options.allow_duplicates, options.ignore_columns)
    merged: Any = None
    name, monitors = None, []
    for path in options.states:
        try:
            contents = read_file(path)
            if checkpoint_lag(contents.metadata) is None:
                state = restore(contents.document)
            else:
                monitors.append(monitor_of(contents))
                state = monitors[-1].snapshot()
            provenance = Provenance.of_state(state, contents.metadata)
            merged = state if merged is None else _merged(merged, state)
        except (StateError, MergeError, InputError) as error:
            raise error.reworded(f"{path}: {error}") from None
        checks.add(path, provenance)
        name = name or contents.metadata.get("name")
    warn_of_copies_of_baseline(checks.merged.copies_of_baseline)
    cautions = checks.merged.cautions
    if monitors:
        merged = up_to_newest_prediction(merged, monitors)
        cautions += cautions_of(monitors)
    for caution in cautions:
        warnings.warn(caution, InputWarning, stacklevel=1)
    metadata = checks.merged.metadata() | {"name": name and str(name)}
    return write_outputs(merged, metadata, checks.merged.scored_columns, options, figure, cautions)


def _merged(earlier: Any, state: Any) -> Any:
    if has_layer(earlier, Jackknife) != has_layer(state, Jackknife):
        raise MergeError(
            "Only some of the states have a jackknife, which --interval or --weight-kind "
            "importance adds. Score all alike."
        )
    try:
        return earlier.merge(state)
    except InputError:  # A file's keys are numbers only until one of them is text.
        if (merged := merged_as_text([earlier, state], lambda key: True)) is None:
            raise
        return merged


def watch(options: Namespace) -> int:
    if sys.platform == "win32":
        raise InputError("watch needs POSIX file locks, which Windows does not have. Use WSL.")
    from streammetrics.cli.watch import watch  # It imports fcntl.

    return watch(options)


def list_metrics(options: Namespace) -> int:
    for name, cls in metric_classes().items():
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
    from streammetrics.cli.scoring import input_files, score

    paths = input_files(predictions, options)
    figure = prepare_outputs(options, [path for path in paths if not is_pipe(path)])
    accumulator, provenance = score(template, predictions, paths, options)
    metadata = provenance.metadata() | {"name": typed_name}
    return write_outputs(accumulator, metadata, scored_columns(template, options), options, figure)
