"""`streammetrics merge` and `show`."""

import warnings
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from streammetrics.cli.gate_rules import gate_of
from streammetrics.cli.outputs import prepare_outputs, write_outputs
from streammetrics.cli.provenance import MergeChecks, Provenance
from streammetrics.core.loading import checkpoint_lag, read_file, restore
from streammetrics.core.structure import has_layer
from streammetrics.errors import InputError, InputWarning, MergeError, StateError
from streammetrics.monitoring.monitor import Monitor, monitor_of
from streammetrics.results.cautions import cautions_of
from streammetrics.results.current import up_to_newest_prediction
from streammetrics.tables.models import warn_of_copies_of_baseline
from streammetrics.tree.key_spelling import merged_as_text
from streammetrics.wrappers.jackknife import Jackknife


class Saved(NamedTuple):
    state: Any
    provenance: Provenance
    monitor: Monitor | None  # if the file is its checkpoint
    name: Any  # of the metric, as it was typed


def read_state(path: Path) -> Saved:
    with _naming(path):
        contents = read_file(path)
        monitor = None if checkpoint_lag(contents.metadata) is None else monitor_of(contents)
        state = restore(contents.document) if monitor is None else monitor.snapshot()
        provenance = Provenance.of_state(state, contents.metadata)
    return Saved(state, provenance, monitor, contents.metadata.get("name"))


def merge(options: Namespace) -> int:
    figure = prepare_outputs(options, [])
    checks = MergeChecks(options.allow_duplicates, options.ignore_columns)
    merged: Any = None
    name, monitors, columns = None, list[Monitor](), []
    for path in options.states:
        saved = read_state(path)
        with _naming(path):
            merged = saved.state if merged is None else _merged(merged, saved.state)
        checks.add(path, saved.provenance)
        checks.add_periods(path, saved.state)
        columns.append(saved.provenance.scored_columns)
        monitors += filter(None, [saved.monitor])
        name = name or saved.name
    warn_of_copies_of_baseline(checks.merged.copies_of_baseline)
    cautions = checks.merged.cautions
    if monitors:
        merged = up_to_newest_prediction(merged, monitors)
        cautions += cautions_of(monitors)
    for caution in cautions:
        warnings.warn(caution, InputWarning, stacklevel=1)
    metadata = checks.merged.metadata() | {"name": name and str(name)}
    if options.history:
        from streammetrics.cli import storing

        gate_of(merged, metadata["name"], options)  # Refuse before anything is stored.
        storing.store(merged, storing.layout_for(columns, options), checks.merged, options)
    return write_outputs(merged, metadata, checks.merged.scored_columns, options, figure, cautions)


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    try:
        yield
    except (StateError, MergeError, InputError) as error:
        raise error.reworded(f"{path}: {error}") from None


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
