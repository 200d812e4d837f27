"""What has become of the events that a monitor was given."""

from typing import NamedTuple

from streammetrics.monitoring._join import Join


class JoinCounts(NamedTuple):
    """Every prediction and every label that was logged is in exactly one of these."""

    joined: int
    pending_predictions: int
    duplicate_predictions: int
    never_labelled: int
    pending_labels: int
    duplicate_labels: int
    orphan_labels: int


def counts_of(join: Join) -> JoinCounts:
    join.require_whole()
    sides = zip(join.pending, join.duplicates, strict=True)
    return JoinCounts(
        join.joined, *(n for room, twice in sides for n in (len(room.entries), twice, room.dropped))
    )
