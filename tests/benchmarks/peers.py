"""Each job beside its peer. A job makes a fresh metric, feeds it and returns its answer."""

import gzip
from functools import partial
from pathlib import Path

import bleuscore
import numpy as np
import sacrebleu
import torch
import torchmetrics
from river import metrics as river
from river import utils
from sklearn import metrics as sk
from torcheval.metrics import BinaryBinnedPrecisionRecallCurve

import streammetrics as sm
from streammetrics.integrations.river import to_river
from tests.benchmarks.timing import compare, header, row

DATA = Path(__file__).parents[3] / "shared/data"
ROWS, BATCH, BATCHES = 50_000, 65_536, 32

rng = np.random.default_rng(0)
SIZE = BATCH * BATCHES
targets = rng.normal(size=SIZE)
REGRESSION = targets, targets + rng.normal(size=SIZE)
probabilities = 1 / (1 + np.exp(-2 * rng.normal(size=SIZE)))
SCORES = (rng.random(SIZE) < probabilities).astype(np.int64), probabilities


def labels(classes):
    truth = rng.integers(0, classes, SIZE)
    return truth, np.where(rng.random(SIZE) < 0.7, truth, rng.integers(0, classes, SIZE))


CLASSES = labels(10)


def answer(metric):
    result = metric.result() if isinstance(metric, sm.Accumulator) else metric.get()
    return list(result.values()) if isinstance(result, dict) else result


# Each job gets a loop of its own, so that CPython specializes its calls as in a user's program.
ROW_LOOP = "for truth, prediction in rows:\n    metric.update(truth, prediction)\n    {read}"


def by_row(make, columns, read="", size=ROWS):
    rows = list(zip(*(column[:size].tolist() for column in columns), strict=True))
    scope = {}
    exec("def feed(metric, rows):\n  " + ROW_LOOP.format(read=read), scope)

    def job():
        scope["feed"](metric := make(), rows)
        return answer(metric)

    return job


def in_batches(make, columns, finish, convert=np.asarray):
    batches = [[convert(c[i : i + BATCH]) for c in columns] for i in range(0, SIZE, BATCH)]

    def job():
        metric = make()
        for batch in batches:
            metric.update(*batch)
        return finish(metric)

    return job


def with_torch(make, columns, finish):
    return in_batches(
        make, columns[::-1], lambda metric: finish(metric.compute()), torch.from_numpy
    )


def errors():
    return sm.Collection([sm.MAE(), sm.RMSE(), sm.R2()])


def row_jobs():
    for title, ours, theirs, columns, target, tolerance in [
        ("`MAE`", sm.MAE, river.MAE, REGRESSION, 4, 1e-9),
        ("`Accuracy`", sm.Accuracy, river.Accuracy, CLASSES, 4, 1e-9),
        ("`ROCAUC`", sm.ROCAUC, river.ROCAUC, SCORES, 45, 0.01),
        (
            "MAE + RMSE + R²",
            errors,
            lambda: river.MAE() + river.RMSE() + river.R2(),
            REGRESSION,
            30,
            1e-9,
        ),
        (
            "`Rolling(MAE(), 1000)`",
            lambda: sm.Rolling(sm.MAE(), 1000),
            lambda: utils.Rolling(river.MAE, window_size=1000),
            *(REGRESSION, 3, 1e-9),
        ),
        ("`to_river(MAE())`", lambda: to_river(sm.MAE()), river.MAE, REGRESSION, 1, 1e-9),
        (
            "`to_river(Accuracy())`",
            lambda: to_river(sm.Accuracy()),
            river.Accuracy,
            CLASSES,
            1,
            1e-9,
        ),
    ]:
        jobs = by_row(ours, columns), by_row(theirs, columns)
        yield f"one row: {title}", "river", *jobs, ROWS, target, tolerance
    for title, ours, theirs, columns, target in [
        ("`MAE`", sm.MAE, river.MAE, REGRESSION, 1),
        ("macro F1 of 10 classes", partial(sm.F1, average="macro"), river.MacroF1, CLASSES, 4),
    ]:
        jobs = (
            by_row(ours, columns, "metric.result()", 20_000),
            by_row(theirs, columns, "metric.get()", 20_000),
        )
        yield f"one row, then `result()`: {title}", "river", *jobs, 20_000, target, 1e-9


def torch_errors():
    members = {
        "a": torchmetrics.MeanAbsoluteError(),
        "b": torchmetrics.MeanSquaredError(squared=False),
        "c": torchmetrics.R2Score(),
    }
    return torchmetrics.MetricCollection(members).set_dtype(torch.float64)


def binned_auc(curve):
    """AUC from torcheval's precision and recall, so that the answers can be compared."""
    precision, recall = (part.numpy() for part in curve[:2])
    false_alarms = np.divide(recall * (1 - precision), precision)
    return -np.trapezoid(recall, false_alarms / false_alarms[0])


def torch_jobs():
    yield (
        *("batches: MAE + RMSE + R²", "torchmetrics"),
        in_batches(errors, REGRESSION, answer),
        with_torch(torch_errors, REGRESSION, lambda found: [float(x) for x in found.values()]),
        *(SIZE, 1.5, 1e-6),
    )
    matrix = partial(
        torchmetrics.ConfusionMatrix, "multiclass", num_classes=10, validate_args=False
    )
    yield (
        *("batches: confusion matrix, 10 classes", "torchmetrics"),
        in_batches(sm.ConfusionMatrix, CLASSES, lambda metric: metric.result().counts),
        with_torch(matrix, CLASSES, np.asarray),
        *(SIZE, 2.5, 0),
    )
    yield (
        *("batches: `ROCAUC`", "torcheval, 200 thresholds"),
        in_batches(sm.ROCAUC, SCORES, answer),
        with_torch(partial(BinaryBinnedPrecisionRecallCurve, threshold=200), SCORES, binned_auc),
        *(SIZE, 12, 1e-3),
    )


def weighted_jobs():
    weights = 0.5 + rng.random(SIZE)
    for title, make, columns in [
        ("MAE + RMSE + R²", errors, REGRESSION),
        ("`ROCAUC`", sm.ROCAUC, SCORES),
    ]:
        jobs = in_batches(make, (*columns, weights), answer), in_batches(make, columns, answer)
        yield f"batches with weights: {title}", "ours without", *jobs, SIZE, 0.33, 0.01


def scikit_learn_jobs():
    macro = sm.F1(average="macro"), partial(sk.f1_score, average="macro")
    names = np.array([f"class {number}" for number in range(10)])
    for title, template, oracle, columns, weights in [
        ("F1 on string labels", *macro, [names[c[:BATCH]] for c in CLASSES], {}),
        ("F1 with weights", *macro, CLASSES, {"sample_weight": rng.random(BATCH)}),
        ("`LogLoss`", sm.LogLoss(), sk.log_loss, SCORES, {}),
        (
            "`AdjustedRand`, 1,000 clusters",
            sm.AdjustedRand(),
            sk.adjusted_rand_score,
            labels(1000),
            {},
        ),
    ]:
        batch = [column[:BATCH] for column in columns]
        ours = partial(scored, template, *batch, **weights)
        yield (
            f"a batch: {title}",
            "scikit-learn",
            ours,
            partial(oracle, *batch, **weights),
            BATCH,
            5,
            1e-9,
        )


def scored(template, *rows, **weights):
    return answer(template.empty().update(*rows, **weights))


def lines(name):
    return gzip.decompress((DATA / name).read_bytes()).decode().split("\n")[:-1]


def text_jobs():
    if not DATA.is_dir():
        row("text", "skipped: the WMT22 and CNN/DM files are not beside this checkout", *"    ")
        return
    said, meant = (
        lines(f"translation/de-en.{name}.txt.gz") for name in ("hyp.Lan-Bridge", "ref.A")
    )
    nested = [[reference] for reference in meant]
    yield (
        *("BLEU, WMT22 de-en", "bleuscore", partial(scored, sm.BLEU(), nested, said)),
        lambda: bleuscore.compute(nested, said)["bleu"],
        *(len(said), 3, 1e-3),
    )
    yield (
        *("chrF, WMT22 de-en", "sacrebleu", partial(scored, sm.ChrF(), meant, said)),
        lambda: sacrebleu.corpus_chrf(said, [meant]).score / 100,
        *(len(said), 15, 1e-9),
    )


def main():
    torch.set_num_threads(1)
    header("Job", "Peer", "Ours, a row", "Peer, a row", "Ratio", "Target")
    for jobs in (row_jobs, torch_jobs, weighted_jobs, scikit_learn_jobs, text_jobs):
        for title, peer, ours, theirs, rows, target, tolerance in jobs():
            agree = partial(np.testing.assert_allclose, rtol=0, atol=tolerance, err_msg=title)
            compare(title, peer, ours, theirs, rows, target, agree)
