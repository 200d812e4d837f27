"""Why a state refuses a row. Each text follows the argument's name and value in the message."""

from typing import NamedTuple


class Fault(NamedTuple):
    argument: str
    problem: str


BATCHES_ONLY = Fault("y_pred", "but this state only reads batches.")

ONE_NEGATIVE = (
    'If -1 means unknown, replace it with NaN and set nan_policy="omit". If both are negative, '
    'replace -1 with 0. If it is a third class, use average="macro".'
)
_SAME_KIND = (
    "Convert the labels, so that all are strings or all are numbers: where one side has the "
    "classes' names and the other their ids, map the ids to the names."
)
_SEVERAL_CLASSES = {
    "binary score": "For several classes, pass a score for each to a metric that takes them all, "
    'such as ROCAUC(average="macro"), F1(average="macro") or MulticlassBrier().',
    "any score": "For several classes, pass a score for each. If y_pred is about the true class "
    "alone, as a token's probability is, pass 1 as y_true.",
}


def not_a_number(argument: str) -> Fault:
    return Fault(argument, "which is not one number. Pass a single number for each row.")


def not_a_label(argument: str) -> Fault:
    return Fault(argument, "which is not a label. Labels are strings or 64-bit integers.")


def not_binary(argument: str, reading: str) -> Fault:
    several = _SEVERAL_CLASSES.get(reading, 'For several classes, use average="macro".')
    return Fault(
        argument,
        "but binary labels are 0/1, -1/1 or booleans. Name the positive class with pos_label=. "
        f"{several} For a mask of 0 and 255, pass mask > 0. If 255 marks pixels without a label, "
        "use Elementwise(metric, ignore_index=255).",
    )


def second_negative(argument: str) -> Fault:
    return Fault(argument, f"which makes both 0 and -1 negative labels. {ONE_NEGATIVE}")


def mixed_with_earlier(argument: str) -> Fault:
    return Fault(argument, f"which mixes strings and numbers with earlier rows. {_SAME_KIND}")


def mixed_with_setting(label: object) -> Fault:
    return Fault(
        "y_true", f"but the settings name {label!r}, which mixes strings and numbers. {_SAME_KIND}"
    )


def wrong_width(columns: int) -> Fault:
    return Fault("y_pred", f"but labels= names {columns} columns. Give one score for each.")


def below_log_domain(argument: str) -> Fault:
    return Fault(argument, "but log(1 + x) needs values above -1. Clip them at 0, or use RMSE.")


def overflow(argument: str) -> Fault:
    return Fault(argument, "and its row's term overflows float64. Rescale the values.")


MIXED_WITH_TRUTH = Fault("y_pred", f"which mixes strings and numbers with y_true. {_SAME_KIND}")
SCORE_AS_LABEL = Fault(
    "y_pred",
    "which is not a class label. To score probabilities, set threshold=0.5 on the metric. For "
    "log-odds, set from_logits=True too.",
)
LABEL_AS_SCORE = Fault("y_pred", "which is not a score. Pass probabilities or other numbers.")
LOG_ODDS_AS_LABEL = Fault(
    "y_pred",
    "but without a threshold, from_logits=True needs a logit for each class. For one column of "
    "log-odds, set threshold=0.5 on the metric too.",
)
INFINITE_LOSS = Fault(
    "y_true",
    "whose loss is infinite, as it has probability 0. Leave the row out, or use LogLoss with "
    "clip=True.",
)
NO_SCORES = Fault("y_pred", "which has no label to choose. Leave the row out.")
NEEDS_CLASS_SCORES = Fault(
    "y_pred",
    "but this metric needs a score for each class: an (n, k) array, dicts or a data frame. "
    'One score a row suits average="binary", where the metric has an average.',
)
TRUTH_WITHOUT_COLUMN = Fault(
    "y_true",
    "which has no column in y_pred. Name the columns, in order, with labels=. "
    "If it is padding, give the row a sample_weight of 0.",
)
POSITIVE_WITHOUT_COLUMN = Fault(
    "y_pred", "which has no column for pos_label. Name the columns, in order, with labels=."
)
_OTHER_SCALES = (
    "but probabilities lie from 0 to 1. For log-probabilities, pass their exp(). "
    "Divide percentages by 100."
)
NOT_A_PROBABILITY = Fault(
    "y_pred", f"{_OTHER_SCALES} For logits, set from_logits=True on the metric."
)
# from_logits=True would take a token's log-probability for log-odds.
NOT_ONE_PROBABILITY = Fault("y_pred", f"{_OTHER_SCALES} For log-odds, pass their sigmoid.")
ZERO_TARGET = Fault("y_true", "and a percentage of zero is undefined. Use WAPE.")
NOT_A_CATEGORY = Fault(
    "y_pred", "but a category is a string or a 64-bit integer. For measurements, use Distribution."
)
