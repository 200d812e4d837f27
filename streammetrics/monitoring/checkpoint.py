"""A monitor's join as plain data, which a checkpoint keeps in the metadata of its window's file."""

from typing import Any, TypedDict

from streammetrics.errors import StateError
from streammetrics.monitoring._join import Join
from streammetrics.states.stored import Count, parse, require, stored_key
from streammetrics.wrappers.tree.kept_rows import dump_value, load_value


class _Settings(TypedDict):
    length: float
    timeout: float
    max_pending: int
    lag: float


def dump(join: Join) -> object:
    predictions, labels = join.pending
    return (
        join.clock,
        (join.joined, *join.duplicates, predictions.dropped, labels.dropped),
        [
            (key, arrival, dump_value(y_pred), moment, group)
            for key, (arrival, (y_pred, moment, group)) in predictions.entries.items()
        ],
        [(key, arrival, dump_value(y_true)) for key, (arrival, y_true) in labels.entries.items()],
        [(key, arrival) for key, (arrival,) in join.done.entries.items()],
        [sorted(counts.items()) for counts in (join.coverage.predicted, join.coverage.labelled)],
    )


def split(metadata: dict[str, Any]) -> tuple[_Settings, object]:
    """The monitor's settings, and the rest for `load`."""
    if "monitor" not in metadata:
        raise StateError("This is a plain state, not a Monitor's checkpoint. Open it with load().")
    settings, stored = parse(metadata["monitor"], tuple[_Settings, Any])
    return settings, stored


def load(data: object, join: Join) -> None:
    join.clock, counts, predictions, labels, done, panes = parse(
        data,
        tuple[
            int,
            tuple[Count, Count, Count, Count, Count],
            list[tuple[Any, int, Any, int, Any]],
            list[tuple[Any, int, Any]],
            list[tuple[Any, int]],
            tuple[list[tuple[int, Count]], list[tuple[int, Count]]],
        ],
    )
    join.joined, *join.duplicates, join.pending[0].dropped, join.pending[1].dropped = counts
    for key, arrival, y_pred, moment, group in predictions:
        require(abs(moment) < 2**63, "a prediction lies outside time")
        join.pending[0].add(
            stored_key(key), (arrival, (load_value(y_pred), moment, stored_key(group)))
        )
    for key, arrival, y_true in labels:
        join.pending[1].add(stored_key(key), (arrival, load_value(y_true)))
    for key, arrival in done:
        join.done.add(stored_key(key), (arrival,))
    counters = join.coverage.predicted, join.coverage.labelled
    for counter, stored in zip(counters, panes, strict=True):
        require(all(count for _, count in stored), "a pane has no predictions")
        counter.update(stored)
