"""`streammetrics merge` and `show`."""

import warnings
from argparse import Namespace
from typing import Any

from streammetrics.cli.outputs import prepare_outputs, write_outputs
from streammetrics.cli.provenance import MergeChecks, Provenance
from streammetrics.core.loading import checkpoint_lag, read_file, restore
from streammetrics.core.structure import has_layer
from streammetrics.errors import InputError, InputWarning, MergeError, StateError
from streammetrics.monitoring.monitor import monitor_of
from streammetrics.results.cautions import cautions_of
from streammetrics.results.current import up_to_newest_prediction
from streammetrics.tables.models import warn_of_copies_of_baseline
from streammetrics.tree.key_spelling import merged_as_text
from streammetrics.wrappers.jackknife import Jackknife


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
