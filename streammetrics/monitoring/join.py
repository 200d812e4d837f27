"""What has become of the events that a monitor was given."""

from typing import NamedTuple

from streammetrics.monitoring._join import Join, Side


class JoinCounts(NamedTuple):
    """Every prediction and every label that was logged is in exactly one of these."""

    joined: int
    pending_predictions: int
    duplicate_predictions: int
    never_labelled: int
    pending_labels: int
    duplicate_labels: int
    orphan_labels: int


class JoinDetails(NamedTuple):
    """How many of the events in `JoinCounts` were defaulted, held or refused."""

    defaulted: int  # never labelled, and so scored with `default_label`
    held_predictions: int  # pending, because their times are far ahead
    held_labels: int
    refused: int  # defaulted or once held, but then refused by the metric, so not scored


def counts_of(join: Join) -> JoinCounts:
    counts, details = join.counts, details_of(join)
    return JoinCounts(
        counts["joined"],
        join.predictions.waiting + details.held_predictions,
        counts["duplicate_predictions"],
        join.predictions.dropped,
        join.labels.waiting + details.held_labels,
        counts["duplicate_labels"],
        join.labels.dropped,
    )


def details_of(join: Join) -> JoinDetails:
    join.settle()
    held = [*(event for _, _, event in join.held.heap), *join.held.run]
    labels = sum(side == Side.LABEL for side, *_ in held)
    refused = join.scored.refused + (join.unlabelled.refused if join.unlabelled else 0)
    return JoinDetails(join.counts["defaulted"], len(held) - labels, labels, refused)
