import copy
import datetime as dt
import functools
import math
import operator
import pickle
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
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
    if cls.family in ("text", "values", "shaped") or not isinstance(metric.result(), float):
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
    guide = (Path(__file__).parents[2] / "docs/river.md").read_text(encoding="utf-8")
    classes = {name for name in metrics.__all__ + multioutput.__all__ if name[0].isupper()}
    assert classes <= set(re.findall(r"\w+", guide))


def test_importing_the_library_imports_no_extra():
    script = "import sys, streammetrics; print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", script], text=True).split())
    assert not loaded & {"river", "pandas", "pyarrow", "matplotlib", "sacrebleu", "nltk", "scipy"}


@pytest.mark.parametrize("wrap", [lambda metric: metric, sm.Jackknife], ids=["plain", "jackknife"])
def test_rows_are_the_clock_of_fading(wrap):
    adapter = to_river(wrap(sm.Fading(sm.MAE(), half_life=40)))
    model, data = scaled(linear_model.LinearRegression()), list(datasets.TrumpApproval().take(300))
    reports = evaluate.iter_progressive_val_score(data, model, adapter, yield_predictions=True)
    errors = [abs(report["Prediction"] - y) for report, (_, y) in zip(reports, data, strict=True)]
    twins = [
        pickle.loads(pickle.dumps(adapter)),
        copy.deepcopy(adapter),
        adapter.clone(include_attributes=True),
        adapter.clone().merge(adapter),
        to_river(sm.from_bytes(adapter.metric.to_bytes())),
    ]
    weights = [2 ** (row / 40) for row in range(301)]
    for each in (adapter, *twins):
        each.update(0, 50)
        assert each.get() == close(sum(map(operator.mul, [*errors, 50], weights)) / sum(weights))
    with pytest.raises(sm.InputError):
        adapter.revert(0, 50)


def test_jackknife_gives_its_interval():
    adapter, direct = to_river(sm.Jackknife(sm.MAE())), sm.Jackknife(sm.MAE())
    for error in range(200):
        adapter.update(0, error)
    assert adapter.interval(0.9) == direct.update([0] * 200, range(200)).interval(0.9)
    with pytest.raises(sm.SettingError, match="Jackknife"):
        to_river(sm.Fading(sm.Accuracy(), 10)).interval()


def diverging():
    """Unclipped, the first model's errors overflow when squared, and then become NaN."""
    return [
        scaled(linear_model.LinearRegression(optim.SGD(rate), clip_gradient=math.inf))
        for rate in (1e40, 0.01, 0.02)
    ]


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("metric", [sm.MSE(), sm.R2(), sm.Fading(sm.MAE(), 50)], ids=repr)
def test_a_diverging_candidate_ranks_last(metric):
    halving = model_selection.SuccessiveHalvingRegressor(diverging(), to_river(metric), budget=300)
    greedy = model_selection.GreedyRegressor(diverging(), to_river(metric))
    arms = bandit.EpsilonGreedy(0.2, burn_in=40, seed=1)
    bandits = model_selection.BanditRegressor(diverging(), to_river(metric), arms)
    for x, y in datasets.TrumpApproval().take(80):
        for selector in (halving, greedy, bandits):
            selector.learn_one(x, y)
    assert greedy.metrics[0].diverged
    assert greedy.metrics[0].get() == (-math.inf if metric.higher_is_better else math.inf)
    assert halving.best_model is not halving.models[0]
    assert greedy.best_model in greedy.models[1:]
    assert bandits.policy.ranking[-1] == 0
    if metric.higher_is_better:  # river's bandits take the highest `get()` for the best.
        assert bandits.best_model is not bandits.models[0]


@pytest.mark.parametrize(
    ("metric", "bad"),
    [
        (sm.MSE(), math.inf),
        (sm.MSE(), math.nan),
        (sm.MSE(), -1e200),
        (sm.LogLoss(), {True: math.nan, False: math.nan}),
        (sm.MultiOutput(sm.MSE()), {"a": math.inf}),
        (sm.MultiOutput(sm.MSE()), {"a": 1e200}),
    ],
    ids=repr,
)
def test_divergence_is_kept_until_reverted(metric, bad):
    adapter, truth = to_river(metric), {"a": 1} if isinstance(metric, sm.MultiOutput) else True
    adapter.update(truth, bad)
    assert pickle.loads(pickle.dumps(adapter)).get() == adapter.get() == math.inf
    assert adapter.clone().get() == 0
    adapter.revert(truth, bad)
    assert adapter.get() == 0


def test_divergence_leaves_a_window():
    adapter, values = to_river(sm.Rolling(sm.MAE(), 2)), []
    for prediction in (1, math.inf, 3, 5):
        adapter.update(0, prediction)
        values.append(adapter.get())
    assert values == [1, math.inf, math.inf, 4]


@pytest.mark.parametrize("row", [(math.nan, 1.0), (math.inf, 1.0), (1.0, "one")])
def test_other_bad_rows_are_still_refused(row):
    with pytest.raises(sm.InputError):
        to_river(sm.MAE()).update(*row)


def test_a_classifier_chain_gives_labels_in_rivers_loop():
    from river import linear_model, multioutput

    chance = np.random.default_rng(0)
    rows = [
        ({"x": x}, {"a": bool(x + noise > 0), "b": bool(x < noise)})
        for x, noise in chance.normal(size=(80, 2)).tolist()
    ]
    model = multioutput.ClassifierChain(linear_model.LogisticRegression())
    adapter = to_river(sm.MultiOutput(sm.ROCAUC()))
    with pytest.warns(sm.InputWarning, match="predict_proba_one") as caught:
        evaluate.progressive_val_score(rows, model, adapter.clone())
    assert len(caught) == 1
    scores = [model.predict_proba_one(x) for x, _ in rows]
    for (_, truth), own in zip(rows, scores, strict=True):
        adapter.update(truth, own)
    truths = [list(truth.values()) for _, truth in rows]
    expected = roc_auc_score(truths, [[own[name][True] for name in "ab"] for own in scores])
    assert adapter.get() == pytest.approx(expected)
