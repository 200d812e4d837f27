"""What has become of the events that a monitor was given."""

from typing import NamedTuple

from streammetrics.errors import InputWarning, warn
from streammetrics.monitoring._monitoring import Join, Side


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


class Dropped(NamedTuple):
    """The never labelled predictions and orphan labels that `max_pending` had no room for."""

    predictions: int
    labels: int


class Corrections(NamedTuple):
    """What `corrections=` has done. A label that corrects another counts as a duplicate too."""

    corrected: int  # labels that replaced a different one, or the default
    correctable: int  # pairs that are remembered
    forgotten: int  # pairs that `max_pending` had no room for, and so cannot be corrected


def corrections_of(join: Join) -> Corrections:
    return Corrections(
        join.counts["corrected"], join.correctable.waiting, join.correctable.overflow
    )


def dropped_caution(count: int) -> str:
    return (
        f"{count:,} waiting event{'s were' if count > 1 else ' was'} dropped since the start, as "
        "more than max_pending (--max-pending) waited. Results for those times lack the rows, so "
        "they lean towards quick labels, and away from a default label. Raise max_pending."
    )


def warn_of_dropped(count: int) -> None:
    warn(InputWarning(dropped_caution(count)))


def dropped_of(join: Join) -> Dropped:
    return Dropped(join.predictions.overflow, join.labels.overflow)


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
