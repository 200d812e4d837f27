"""Advice on rows of labels, scores and numbers."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, softmax
from sklearn import metrics as sk

import streammetrics as sm
from tests.remedies.cases import Case, each, on

Y = np.array([0, 1, 1, 0, 1, 0])
P = np.array([0.2, 0.55, 0.4, 0.6, 0.9, 0.1])
LOG_ODDS = np.array([-2.0, 0.2, -0.3, 0.4, 3.0, -1.0])
TWO_LOGITS = np.array([[5, 3], [-3, 0], [1, 0.5], [4, 1], [-2, 2], [0, 1]])
CLASSES, GUESSES = np.array([0, 1, 2, 2, 1, 0]), np.array([0, 2, 2, 1, 1, 0])
LOGITS = np.array([[2, 1, 0], [5, 6, 7], [-1, -3, 0], [3, 4, 2], [-2, 0, -1], [1, 1.5, -4]])
SCORES = softmax(LOGITS, axis=1)
PETS = np.array(["cat", "dog", "ant"])
PADDED = np.append(CLASSES[:-1], -100)
REAL = PADDED != -100
SOLD, FORECAST = np.array([0, 2, 5.0]), np.array([1, -3, 4.0])
TOPICS = np.array([[1, 0, 1], [0, 1, 0], [1, 1, 0]])
TAGGED = np.array([[1, 0, 0], [0, 1, 1], [1, 0, 0]])
# Two images of one row of three pixels, with the classes along axis 1.
MASKS, IMAGES = CLASSES.reshape(2, 1, 3), LOGITS.reshape(2, 1, 3, 3).transpose(0, 3, 1, 2)


def setting(advice, kind, rows, expected, before=None, **added):
    """The same rows, once the settings that the advice names are added."""
    before = before or {}
    return Case(advice, on(kind(**before), *rows), on(kind(**before | added), *rows), expected)


SETTINGS = [
    setting(
        "To score probabilities, set threshold=0.5",
        sm.F1,
        (Y, P),
        sk.f1_score(Y, P >= 0.5),
        threshold=0.5,
    ),
    setting(
        "For one column of log-odds, set threshold=0.5",
        sm.F1,
        (Y, LOG_ODDS),
        sk.f1_score(Y, LOG_ODDS >= 0),
        {"from_logits": True},
        threshold=0.5,
    ),
    setting(
        "are not probabilities, yet each class's score is read without the others. For logits",
        sm.ROCAUC,
        (CLASSES, LOGITS),
        sk.roc_auc_score(CLASSES, SCORES, multi_class="ovr"),
        {"average": "macro"},
        from_logits=True,
    ),
    setting(
        "For logits, set from_logits=True",
        sm.Precision,
        (Y, TWO_LOGITS),
        sk.precision_score(Y, softmax(TWO_LOGITS, axis=1)[:, 1] >= 0.7),
        {"threshold": 0.7},
        from_logits=True,
    ),
    setting(
        "For logits, set from_logits=True",
        sm.Brier,
        (Y, LOG_ODDS),
        sk.brier_score_loss(Y, expit(LOG_ODDS)),
        from_logits=True,
    ),
    setting(
        "Name the columns, in order, with labels=",
        sm.LogLoss,
        (CLASSES + 1, SCORES),
        sk.log_loss(CLASSES, SCORES),
        labels=[1, 2, 3],
    ),
    setting(
        "no column for pos_label. Name the columns, in order, with labels=",
        sm.ROCAUC,
        (PETS[CLASSES], SCORES),
        sk.roc_auc_score(CLASSES == 2, SCORES[:, 2]),
        {"pos_label": "ant"},
        labels=PETS.tolist(),
    ),
    setting(
        'One score a row suits average="binary"',
        sm.AveragePrecision,
        (Y, P),
        sk.average_precision_score(Y, P),
        {"average": "macro"},
        average="binary",
    ),
    setting(
        "use LogLoss with clip=True",
        sm.LogLoss,
        ([1, 0], [0.0, 0.5]),
        sk.log_loss([1, 0], [0.0, 0.5]),
        {"clip": False},
        clip=True,
    ),
    setting(
        'To leave such rows out, set nan_policy="omit"',
        sm.ROCAUC,
        ([*Y, None, 1], [*P, 0.5, np.nan]),
        sk.roc_auc_score(Y, P),
        nan_policy="omit",
    ),
    setting(
        "If it is a class, list all the classes in labels=",
        sm.F1,
        (PADDED, GUESSES),
        sk.f1_score(PADDED, GUESSES, average="macro"),
        {"average": "macro"},
        labels=[-100, 0, 1, 2],
    ),
    Case(
        "To compare scores as they are, leave from_logits out",
        lambda: sm.Recall(threshold=2, from_logits=True),
        on(sm.Recall(threshold=2), Y, LOG_ODDS),
        sk.recall_score(Y, LOG_ODDS >= 2),
    ),
    Case(
        "If both are negative, replace -1 with 0",
        lambda: sm.F1().update([0, 1], [1, 1]).merge(sm.F1().update([-1, 1], [-1, -1])),
        lambda: sm.F1().update([0, 1], [1, 1]).merge(sm.F1().update([0, 1], [0, 0])).result(),
        sk.f1_score([0, 1, 0, 1], [1, 1, 0, 0]),
    ),
]

VALUES = [
    Case(
        "To judge one class's own score, pass that column alone",
        on(sm.ROCAUC(), Y, TWO_LOGITS),
        on(sm.ROCAUC(), Y, TWO_LOGITS[:, 1]),
        sk.roc_auc_score(Y, TWO_LOGITS[:, 1]),
    ),
    Case(
        "divide each row by its sum",
        on(sm.LogLoss(), CLASSES, expit(LOGITS)),
        on(sm.LogLoss(), CLASSES, expit(LOGITS) / expit(LOGITS).sum(axis=1, keepdims=True)),
        -np.log(expit(LOGITS)[range(6), CLASSES] / expit(LOGITS).sum(axis=1)).mean(),
    ),
    Case(
        "If it is padding, give the row a sample_weight of 0",
        on(sm.LogLoss(), PADDED, SCORES),
        on(sm.LogLoss(), PADDED, SCORES, REAL),
        sk.log_loss(CLASSES[REAL], SCORES[REAL]),
    ),
    # A class that is predicted only for padding must not enter the average.
    Case(
        "Give such rows a sample_weight of 0",
        on(sm.F1(average="macro"), PADDED, np.where(REAL, GUESSES, 7)),
        on(sm.F1(average="macro"), PADDED, np.where(REAL, GUESSES, 7), REAL),
        sk.f1_score(CLASSES[REAL], GUESSES[REAL], average="macro"),
    ),
    Case(
        "Convert the labels, so that all are strings or all are numbers",
        on(sm.MCC(), CLASSES.astype(str), GUESSES),
        on(sm.MCC(), CLASSES.astype(str), GUESSES.astype(str)),
        sk.matthews_corrcoef(CLASSES, GUESSES),
    ),
    Case(
        "Pass probabilities or other numbers",
        on(sm.ROCAUC(), Y, P.astype(str)),
        on(sm.ROCAUC(), Y, P),
        sk.roc_auc_score(Y, P),
    ),
    Case(
        "Clip them at 0",
        on(sm.RMSLE(), SOLD, FORECAST),
        on(sm.RMSLE(), SOLD, FORECAST.clip(0)),
        sk.root_mean_squared_log_error(SOLD, FORECAST.clip(0)),
    ),
    Case(
        "or use RMSE",
        on(sm.RMSLE(), SOLD, FORECAST),
        on(sm.RMSE(), SOLD, FORECAST),
        sk.root_mean_squared_error(SOLD, FORECAST),
    ),
    Case("Use WAPE", on(sm.MAPE(), SOLD, [1, 4, 4]), on(sm.WAPE(), SOLD, [1, 4, 4]), 4 / 7),
    Case(
        "Rescale the values",
        on(sm.R2(), SOLD * 1e200, FORECAST * 1e200),
        on(sm.R2(), SOLD * 1e100, FORECAST * 1e100),
        sk.r2_score(SOLD, FORECAST),
    ),
    Case(
        "Rescale the weights",
        on(sm.ROCAUC(), Y, P, P * 1e-30),
        on(sm.ROCAUC(), Y, P, P),
        sk.roc_auc_score(Y, P, sample_weight=P * 1e-30),
    ),
    Case(
        "clip the value",
        on(sm.ROCAUC(), [*Y, 1], [*LOG_ODDS, -np.inf]),
        on(sm.ROCAUC(), [*Y, 1], np.clip([*LOG_ODDS, -np.inf], -1e300, 1e300)),
        sk.roc_auc_score([*Y, 1], expit([*LOG_ODDS, -np.inf])),
    ),
    Case(
        "To take rows out, use revert()",
        on(sm.MAE(), SOLD, FORECAST, [1, -1, 1]),
        lambda: sm.MAE().update(SOLD, FORECAST).revert(SOLD[1], FORECAST[1]).result(),
        sk.mean_absolute_error(SOLD[::2], FORECAST[::2]),
    ),
    Case(
        "For measurements, use Distribution",
        on(sm.Categories(), P),
        lambda: sm.Distribution().update(P).result().median,
        np.median(P),
    ),
]

SHAPES = [
    Case(
        "use Elementwise(metric, ignore_index=-100)",
        on(sm.F1(average="macro"), PADDED, GUESSES),
        on(sm.Elementwise(sm.F1(average="macro"), ignore_index=-100), PADDED, GUESSES),
        sk.f1_score(CLASSES[REAL], GUESSES[REAL], average="macro"),
    ),
    Case(
        "For masks or tokens, wrap it in Elementwise",
        on(sm.Jaccard(), TOPICS, TAGGED),
        on(sm.Elementwise(sm.Jaccard()), TOPICS, TAGGED),
        sk.jaccard_score(TOPICS.ravel(), TAGGED.ravel()),
    ),
    Case(
        "for several labels or outputs, in MultiOutput",
        on(sm.F1(), TOPICS, TAGGED),
        on(sm.MultiOutput(sm.F1()), TOPICS, TAGGED),
        sk.f1_score(TOPICS, TAGGED, average="macro"),
    ),
    Case(
        "for several labels or outputs, in MultiOutput",
        on(sm.R2(), LOGITS, SCORES),
        on(sm.MultiOutput(sm.R2()), LOGITS, SCORES),
        sk.r2_score(LOGITS, SCORES),
    ),
    Case(
        "Turn one-hot rows into labels with argmax",
        on(sm.LogLoss(), np.eye(3)[CLASSES], SCORES),
        on(sm.LogLoss(), np.eye(3)[CLASSES].argmax(axis=1), SCORES),
        sk.log_loss(np.eye(3)[CLASSES], SCORES),
    ),
    Case(
        "For class scores, name their axis: class_axis=",
        on(sm.Elementwise(sm.Accuracy()), MASKS, IMAGES),
        on(sm.Elementwise(sm.Accuracy(), class_axis=1), MASKS, IMAGES),
        sk.accuracy_score(CLASSES, LOGITS.argmax(axis=1)),
    ),
    Case(
        "1 for torch's images",
        on(sm.Elementwise(sm.LogLoss(from_logits=True), class_axis=-1), MASKS, IMAGES),
        on(sm.Elementwise(sm.LogLoss(from_logits=True), class_axis=1), MASKS, IMAGES),
        sk.log_loss(CLASSES, SCORES),
    ),
    Case(
        "one weight for each item of its first axis",
        on(sm.Elementwise(sm.MAE()), LOGITS, SCORES, [1, 2, 3]),
        on(sm.Elementwise(sm.MAE()), LOGITS, SCORES, P),
        sk.mean_absolute_error(LOGITS, SCORES, sample_weight=P),
    ),
    Case(
        "a set of labels needs outputs=",
        on(sm.MultiOutput(sm.F1()), [{"a", "b"}, {"b"}], [{"a"}, {"b"}]),
        on(sm.MultiOutput(sm.F1(), outputs=["a", "b"]), [{"a", "b"}, {"b"}], [{"a"}, {"b"}]),
        sk.f1_score([[1, 1], [0, 1]], [[1, 0], [0, 1]], average="macro"),
    ),
    Case(
        "Name these too",
        on(
            sm.MultiOutput(sm.MAE(), average=None, outputs=["a", "b"]),
            pd.DataFrame({"b": [1], "a": [5]}),
            np.array([[2, 8]]),
        ),
        on(
            sm.MultiOutput(sm.MAE(), average=None, outputs=["a", "b"]),
            pd.DataFrame({"b": [1], "a": [5]}),
            pd.DataFrame({"b": [2], "a": [8]}),
        ),
        {"a": 3, "b": 1},
    ),
]


LOG_PROBABILITIES, TOKENS = np.array([-1, -2, -0.5, -3]), [17, 4, 250, 4]
UNKNOWN = np.array([[1, 0], [0, -1], [-1, 1], [1, 0]])
SURE = np.array([[0.9, 0.2], [0.1, 0.9], [0.95, 0.8], [0.8, 0.1]])
MASK, PAINTED = np.array([[0, 255], [255, 255]], np.uint8), np.array([[0, 1], [1, 0]], bool)

OTHER_MEANINGS = [
    Case(
        "For log-probabilities, pass their exp(). Divide percentages by 100. For log-odds",
        on(sm.Perplexity(), [1] * 4, LOG_PROBABILITIES),
        on(sm.Perplexity(), [1] * 4, np.exp(LOG_PROBABILITIES)),
        np.exp(6.5 / 4),
    ),
    Case(
        "as a token's probability is, pass 1 as y_true",
        on(sm.Perplexity(), TOKENS, np.exp(LOG_PROBABILITIES)),
        on(sm.Perplexity(), [1] * 4, np.exp(LOG_PROBABILITIES)),
        np.exp(6.5 / 4),
    ),
    Case(
        "For log-odds, pass their sigmoid",
        on(sm.LogLoss(clip=False), Y, LOG_ODDS),
        on(sm.LogLoss(clip=False), Y, expit(LOG_ODDS)),
        sk.log_loss(Y, expit(LOG_ODDS)),
    ),
    Case(
        "Divide percentages by 100",
        on(sm.Brier(), Y, 100 * P),
        on(sm.Brier(), Y, 100 * P / 100),
        sk.brier_score_loss(Y, P),
    ),
    Case(
        'If -1 means unknown, replace it with NaN and set nan_policy="omit"',
        on(sm.MultiOutput(sm.ROCAUC()), UNKNOWN, SURE),
        on(
            sm.MultiOutput(sm.ROCAUC(nan_policy="omit")),
            np.where(UNKNOWN < 0, np.nan, UNKNOWN),
            SURE,
        ),
        1,
    ),
    Case(
        "For a mask of 0 and 255, pass mask > 0",
        on(sm.Elementwise(sm.Jaccard()), MASK, PAINTED),
        on(sm.Elementwise(sm.Jaccard()), MASK > 0, PAINTED),
        2 / 3,
    ),
    *(
        Case(
            "Compare each with its own positive label, and leave pos_label out",
            on(shape(sm.Jaccard(pos_label=255)), MASK, painted),
            on(sm.Elementwise(sm.Jaccard()), MASK == 255, painted),
            2 / 3,
        )
        for shape in (sm.Elementwise, sm.MultiOutput)
        for painted in (PAINTED, PAINTED.astype(np.uint8), PAINTED.tolist())
    ),
    Case(
        "If 255 marks pixels without a label, use Elementwise(metric, ignore_index=255)",
        on(sm.Elementwise(sm.Jaccard()), [[0, 1, 1, 255]], [[1, 1, 1, 1]]),
        on(sm.Elementwise(sm.Jaccard(), ignore_index=255), [[0, 1, 1, 255]], [[1, 1, 1, 1]]),
        2 / 3,
    ),
    *(
        Case(
            "If y_pred is 0 and 1, threshold=0.5 beside pos_label does that too",
            on(sm.Recall(pos_label=positive), truth, guesses),
            on(sm.Recall(pos_label=positive, threshold=0.5), truth, guesses),
            expected,
        )
        for positive, truth, guesses, expected in [
            (2, [1, 2, 2] * 10, [0, 1, 0] * 10, 0.5),
            (1, [1, 2, 1] * 10, [0, 0, 1] * 10, 0.5),
            (255, 255, 1, 1),
        ]
    ),
    Case(
        "y_true holds 0 and 1, but y_pred 0 and 255",
        on(sm.Elementwise(sm.Jaccard(pos_label=255)), PAINTED, MASK),
        on(sm.Elementwise(sm.Jaccard()), PAINTED, MASK == 255),
        2 / 3,
    ),
    Case(
        "y_true holds 0 and 2, but y_pred 0 and 1",
        lambda: sm.Comparison(sm.F1(pos_label=2), ["a", "b"]).update(
            [0, 2] * 20, {"a": [0, 2] * 20, "b": [0, 1] * 20}
        ),
        on(sm.F1(), np.array([0, 2] * 20) == 2, [0, 1] * 20),
        1,
    ),
    setting(
        'If it is a third class, use average="macro"',
        sm.F1,
        (CLASSES - 1, GUESSES - 1),
        sk.f1_score(CLASSES, GUESSES, average="macro"),
        average="macro",
    ),
    Case(
        "y_true holds 2, but y_pred 0 and 1",
        on(sm.F1(pos_label=2), 2, True),
        on(sm.F1(), True, True),
        1,
    ),
    setting(
        "Name the positive class with pos_label=",
        sm.F1,
        (CLASSES, GUESSES),
        sk.f1_score(CLASSES == 2, GUESSES == 2),
        pos_label=2,
    ),
    Case(
        "For several classes, pass a score for each to a metric that takes them all",
        on(sm.Brier(), CLASSES, P),
        on(sm.MulticlassBrier(), CLASSES, SCORES),
        sk.brier_score_loss(CLASSES, SCORES),
    ),
    setting(
        "For log-odds, set from_logits=True too",
        sm.F1,
        (Y, LOG_ODDS + 0.01),
        sk.f1_score(Y, LOG_ODDS >= 0),
        threshold=0.5,
        from_logits=True,
    ),
    Case(
        "map the ids to the names",
        on(sm.MCC(), PETS[CLASSES], GUESSES),
        on(sm.MCC(), PETS[CLASSES], PETS[GUESSES]),
        sk.matthews_corrcoef(CLASSES, GUESSES),
    ),
    Case(
        "move any average= there",
        on(sm.F1(average="micro"), TOPICS, TAGGED),
        on(sm.MultiOutput(sm.F1(), average="micro"), TOPICS, TAGGED),
        sk.f1_score(TOPICS, TAGGED, average="micro"),
    ),
    Case(
        "SubsetAccuracy counts the rows that are wholly right",
        on(sm.Accuracy(), TOPICS, TOPICS | TAGGED),
        on(sm.SubsetAccuracy(), TOPICS, TOPICS | TAGGED),
        sk.accuracy_score(TOPICS, TOPICS | TAGGED),
    ),
    Case(
        "set the threshold to that score",
        on(sm.Recall(threshold=0.1), [1], np.float16([0.1])),
        on(sm.Recall(threshold=float(np.float16(0.1))), [1], np.float16([0.1])),
        1,
    ),
]


def test_a_positive_label_that_a_few_rows_lack_is_no_mistake():
    assert sm.Recall(pos_label=2).update([0, 2], [1, 0]).update(2, 2).result() == 0.5


@each(SETTINGS + VALUES + SHAPES + OTHER_MEANINGS)
def test_the_advice_gives_the_right_value(case):
    assert case.follow() == pytest.approx(case.expected, rel=1e-9)
