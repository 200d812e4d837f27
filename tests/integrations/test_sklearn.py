"""Scorers in real searches, beside scikit-learn's own."""

import numpy as np
import pytest
from sklearn import datasets, linear_model, svm
from sklearn import metrics as sk
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import GridSearchCV, cross_validate

import streammetrics as sm
from streammetrics.integrations.sklearn import to_scorer
from tests.helpers import close
from tests.own_metrics import AbsoluteError

X, THREE = datasets.make_classification(150, n_informative=4, n_classes=3, random_state=0)
TWO, AMOUNTS = THREE % 2, np.exp(X[:, :5].sum(axis=1) / 5)
PETS, BOTH = np.array(["dog", "cat", "ant"])[THREE], np.column_stack([TWO, THREE > 0])
LOGISTIC, RIDGE = linear_model.LogisticRegression(), linear_model.Ridge()
FOREST = RandomForestClassifier(5, max_depth=2, random_state=0)
SPAM = np.where(TWO, "bad", "good")
OF_BAD = sk.make_scorer(
    sk.average_precision_score, response_method="decision_function", pos_label="bad"
)


@pytest.mark.parametrize(
    ("metric", "theirs", "model", "y"),
    [
        (sm.Accuracy(), "accuracy", LOGISTIC, PETS),
        (sm.F1(average="macro"), "f1_macro", LOGISTIC, PETS),
        (sm.ROCAUC(), "roc_auc", svm.LinearSVC(), TWO),
        (sm.ROCAUC(), "roc_auc", FOREST, TWO),
        (sm.ROCAUC(average="macro"), "roc_auc_ovr", LOGISTIC, PETS),
        (sm.AveragePrecision(pos_label="bad"), OF_BAD, LOGISTIC, SPAM),
        (sm.LogLoss(), "neg_log_loss", LOGISTIC, PETS),
        (sm.LogLoss(from_logits=True), "neg_log_loss", LOGISTIC, TWO),
        (sm.Brier(), "neg_brier_score", LOGISTIC, TWO),
        (sm.TopKAccuracy(2), "top_k_accuracy", LOGISTIC, THREE),
        (sm.MultiOutput(sm.ROCAUC()), "roc_auc", FOREST, BOTH),
        (sm.R2(), "r2", RIDGE, AMOUNTS),
        (AbsoluteError(), "neg_mean_absolute_error", RIDGE, AMOUNTS),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_scores_equal_scikit_learns(metric, theirs, model, y):
    scoring = {"ours": to_scorer(metric), "theirs": theirs}
    scores = cross_validate(model, X, y, scoring=scoring, cv=2, error_score="raise")
    assert scores["test_ours"] == close(scores["test_theirs"])


@pytest.mark.parametrize("jobs", [1, pytest.param(2, marks=pytest.mark.thorough)])
def test_a_search_picks_alike(jobs):
    ours, theirs = (
        GridSearchCV(LOGISTIC, {"C": [1e-4, 0.1, 100]}, scoring=own, n_jobs=jobs).fit(X, PETS)
        for own in (to_scorer(sm.LogLoss()), "neg_log_loss")
    )
    assert ours.best_params_ == theirs.best_params_ == {"C": 0.1}
    assert ours.best_score_ == close(theirs.best_score_)


def test_weights_reach_the_scorer():
    searches = (
        GridSearchCV(RIDGE, {"alpha": [1]}, scoring=own).fit(X, AMOUNTS, sample_weight=1 + THREE)
        for own in (to_scorer(sm.MAE()), "neg_mean_absolute_error")
    )
    ours, theirs = (search.best_score_ for search in searches)
    assert ours == close(theirs)


@pytest.mark.parametrize(
    ("metric", "message"),
    [
        (sm.MeanError(), "neither higher nor lower"),
        (sm.Collection([sm.MAE()]), "one number"),
        (sm.Grouped(sm.MAE()), "only y and the predictions"),
    ],
)
def test_what_is_no_score(metric, message):
    with pytest.raises(sm.SettingError, match=message):
        to_scorer(metric)
