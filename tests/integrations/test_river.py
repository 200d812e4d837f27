import copy
import datetime as dt
import functools
import operator
import pickle
import re
import subprocess
import sys
from pathlib import Path

import pytest
from sklearn.metrics import roc_auc_score

import streammetrics as sm
from tests import catalog
from tests.helpers import close

pytest.importorskip("river", reason="river is not installed")

from river import (
    anomaly,
    bandit,
    cluster,
    datasets,
    ensemble,
    evaluate,
    forest,
    linear_model,
    metrics,
    model_selection,
    optim,
    preprocessing,
    utils,
)
from river.metrics import multioutput

from streammetrics.integrations.river import BinaryAdapter, RegressionAdapter, to_river


def scaled(model):
    return preprocessing.StandardScaler() | model


def averaged(names):
    for name in names.split():
        arguments = [2] if name == "FBeta" else []
        for average in ("Macro", "Micro", "Weighted"):
            ours = getattr(sm, name)(*arguments, average=average.lower())
            yield ours, getattr(metrics, average + name)(*arguments)


def namesakes(names):
    return [(getattr(sm, name)(), getattr(metrics, name)()) for name in names.split()]


STREAMS = {
    "binary": lambda: (
        datasets.Phishing(),
        scaled(linear_model.LogisticRegression()),
        namesakes("Accuracy Precision Recall F1 Jaccard MCC CohenKappa GeometricMean LogLoss"),
    ),
    "multiclass": lambda: (
        datasets.ImageSegments().take(600),
        scaled(linear_model.SoftmaxRegression()),
        [*namesakes("BalancedAccuracy CohenKappa"), *averaged("Precision Recall F1 FBeta Jaccard")],
    ),
    "regression": lambda: (
        datasets.TrumpApproval(),
        scaled(linear_model.LinearRegression(intercept_lr=0.1)),
        namesakes("MAE MSE RMSE RMSLE R2"),
    ),
    "clustering": lambda: (
        datasets.Bananas().take(600),
        cluster.KMeans(n_clusters=4, seed=1),
        [
            *namesakes("Rand AdjustedRand FowlkesMallows MutualInfo Homogeneity Completeness"),
            *namesakes("NormalizedMutualInfo AdjustedMutualInfo"),
            (sm.VMeasure(beta=2), metrics.VBeta(2)),
        ],
    ),
}


@pytest.mark.parametrize("stream", STREAMS)
def test_values_equal_rivers_own(stream):
    data, model, pairs = STREAMS[stream]()
    adapted = [(to_river(ours), theirs) for ours, theirs in pairs]
    both_orders = [m for i, pair in enumerate(adapted) for m in (pair if i % 2 else pair[::-1])]
    evaluate.progressive_val_score(data, model, functools.reduce(operator.add, both_orders))
    for ours, theirs in adapted:
        assert ours.get() == close(theirs.get()), theirs
        assert ours.bigger_is_better == theirs.bigger_is_better


def test_delayed_labels_and_two_names_in_one_report():
    overall, recent = to_river(sm.ROCAUC()), to_river(sm.Rolling(sm.ROCAUC(), 100), name="recent")
    model = scaled(linear_model.LogisticRegression())
    reports = list(
        evaluate.iter_progressive_val_score(
            datasets.Phishing(), model, overall + recent, delay=20, yield_predictions=True
        )
    )
    truth, scores = [y for _, y in datasets.Phishing()], [r["Prediction"][True] for r in reports]
    assert reports[-1]["ROCAUC"].get() == close(roc_auc_score(truth, scores))
    assert reports[-1]["recent"].get() == close(roc_auc_score(truth[-100:], scores[-100:]))


@pytest.mark.parametrize("cls", catalog.public_classes(sm.Metric))
def test_every_score_is_adapted(cls):
    metric = catalog.with_defaults(cls)
    if cls.family == "retrieval":
        with pytest.raises(sm.SettingError, match="no queries"):
            to_river(metric)
        return
    if cls is sm.SubsetAccuracy:
        assert isinstance(
            to_river(metric), metrics.multioutput.base.MultiOutputClassificationMetric
        )
        return
    if cls.family in ("text", "values") or not isinstance(metric.result(), float):
        with pytest.raises(sm.SettingError, match="one number"):
            to_river(metric)
        return
    adapter = to_river(metric)
    base = "RegressionMetric" if cls.family == "regression" else "ClassificationMetric"
    assert isinstance(adapter, getattr(metrics.base, base))
    adapter.update(1, None)
    adapter.update(y_true=1, y_pred={}, w=1.0)
    assert (adapter.get(), adapter.metric.count, bool(adapter)) == (0.0, 0, True)
    adapter.update(1, 1)
    assert adapter.metric is metric
    assert metric.count == 1
    assert repr(adapter).startswith(cls.__name__)


def test_binary_and_multiclass_bases():
    assert isinstance(to_river(sm.F1()), metrics.base.BinaryMetric)
    assert isinstance(to_river(sm.F1(average="macro")), metrics.base.MultiClassMetric)
    assert not to_river(sm.F1(threshold=0.3)).requires_labels
    with pytest.raises(sm.SettingError, match="RegressionAdapter"):
        BinaryAdapter(sm.MAE())


@pytest.mark.parametrize("name", [None, "my error"])
def test_clone_pickle_and_merge(name):
    adapter = to_river(sm.MAE(), name)
    adapter.update(0, 1, 3)
    assert (adapter.clone().get(), type(adapter.clone())) == (0, type(adapter))
    for twin in (pickle.loads(pickle.dumps(adapter)), copy.deepcopy(adapter)):
        twin.update(0, 5)
        assert (type(twin), twin.get(), adapter.get()) == (type(adapter), 2, 1)
    assert adapter.merge(twin).get() == 11 / 7


def test_rivers_windows():
    template = sm.RMSE()
    rows = utils.Rolling(RegressionAdapter, window_size=2, metric=template)
    hours = utils.TimeRolling(RegressionAdapter, period=dt.timedelta(hours=2), metric=template)
    for hour, prediction in enumerate([None, 1e9, 1.0, 1.0]):
        rows.update(0, prediction)
        hours.update(0, prediction, t=dt.datetime(2020, 1, 1, hour))
    assert rows.get() == hours.get() == 1
    assert (rows.metric.count, template.count) == (2, 0)


def candidates(learner):
    return [scaled(learner(optimizer=optim.SGD(rate))) for rate in (0.001, 0.01, 0.03)]


def policy():
    return bandit.EpsilonGreedy(0.2, seed=1)


@pytest.mark.parametrize(
    ("name", "build"),
    [
        ("Accuracy", lambda m: forest.ARFClassifier(n_models=3, seed=1, metric=m)),
        ("MSE", lambda m: forest.ARFRegressor(n_models=3, seed=1, metric=m)),
        (
            "LogLoss",
            lambda m: model_selection.SuccessiveHalvingClassifier(
                candidates(linear_model.LogisticRegression), m, budget=300
            ),
        ),
        (
            "MAE",
            lambda m: model_selection.BanditRegressor(
                candidates(linear_model.LinearRegression), m, policy()
            ),
        ),
    ],
)
def test_models_that_steer_by_a_metric_behave_the_same(name, build):
    ((ours, theirs),) = namesakes(name)
    data = datasets.TrumpApproval() if ours.family == "regression" else datasets.Phishing()
    first, second = (
        evaluate.progressive_val_score(data.take(300), build(metric).clone(), theirs.clone()).get()
        for metric in (to_river(ours), theirs)
    )
    assert first == close(second)


@pytest.mark.parametrize("model", [ensemble.SRPClassifier, forest.ARFClassifier])
@pytest.mark.parametrize("metric", [sm.LogLoss(), sm.ROCAUC(average="macro")], ids=repr)
def test_ensembles_with_probability_metrics(model, metric):
    learner = model(n_models=2, seed=1, metric=to_river(metric))
    data = datasets.ImageSegments().take(80)
    assert evaluate.progressive_val_score(data, learner, metrics.Accuracy()).get() > 1 / 7


def test_anomaly_scores_leave_the_unit_interval():
    data = list(datasets.Shuttle().take(500))
    auc, detector = to_river(sm.ROCAUC()), scaled(anomaly.OneClassSVM(nu=0.2))
    assert not to_river(sm.Brier()).works_with(detector)
    reports = evaluate.iter_progressive_val_score(data, detector, auc, yield_predictions=True)
    scores = [report["Prediction"] for report in reports]
    assert max(map(abs, scores)) > 1
    assert auc.get() == close(roc_auc_score([y for _, y in data], scores))


@pytest.mark.parametrize(
    "average", [multioutput.MacroAverage, multioutput.MicroAverage, multioutput.SampleAverage]
)
@pytest.mark.parametrize("name", ["F1", "MAE"])
def test_multi_output_averages(average, name):
    ((ours, theirs),) = namesakes(name)
    ours, theirs = average(to_river(ours)), average(theirs)
    for truth, prediction in [((1, 0), (1, 1)), ((1, 1), (0, 1)), ((0, 1), (0, 1))]:
        for metric in (ours, theirs):
            metric.update(dict(enumerate(truth)), dict(enumerate(prediction)))
    assert ours.get() == close(theirs.get())


def test_the_guide_maps_every_river_metric():
    guide = (Path(__file__).parents[2] / "docs/online-learning.md").read_text(encoding="utf-8")
    classes = {name for name in metrics.__all__ + multioutput.__all__ if name[0].isupper()}
    assert classes <= set(re.findall(r"\w+", guide))


def test_importing_the_library_imports_no_extra():
    script = "import sys, streammetrics; print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", script], text=True).split())
    assert not loaded & {"river", "pandas", "pyarrow", "matplotlib", "sacrebleu", "nltk", "scipy"}
