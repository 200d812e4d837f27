"""Small batches, the import, and what ten times the work costs."""

from functools import partial

import numpy as np

import streammetrics as sm
from tests.benchmarks.timing import duration, fastest, header, peak_bytes, row, typical

rng = np.random.default_rng(0)


def scores(size, arrange=np.asarray):
    return {
        "y_true": rng.integers(0, 2, size),
        "y_pred": np.ascontiguousarray(arrange(rng.random(size))),
    }


def numbers(size):
    return {"y_true": rng.normal(size=size), "y_pred": rng.normal(size=size)}


def labels(size, kinds):
    truth = rng.integers(0, kinds, size)
    noise = rng.integers(0, kinds, size)
    return {"y_true": truth, "y_pred": np.where(rng.random(size) < 0.9, truth, noise)}


def class_scores(size, kinds):
    return {"y_true": rng.integers(0, kinds, size), "y_pred": rng.dirichlet(np.ones(kinds), size)}


def small_batches():
    header("A batch of 32 rows", "A call")
    for metric, batch in [
        (sm.Collection([sm.MAE(), sm.RMSE(), sm.R2()]), numbers(32)),
        (sm.F1(average="macro"), labels(32, 10)),
        (sm.ROCAUC(), scores(32)),
        (sm.LogLoss(), scores(32)),
        (sm.Accuracy(), class_scores(32, 10)),
    ]:
        calls = [tuple(batch.values())] * 5000
        (time,), _ = fastest(lambda: [metric.update(*call) for call in calls])  # noqa: B023
        kind = f", {batch['y_pred'].shape[1]} class scores" if batch["y_pred"].ndim > 1 else ""
        row(
            ", ".join(metric) if isinstance(metric, sm.Collection) else metric.name + kind,
            duration(time / 5000),
        )


def run(template, batch):
    return template.empty().update(**batch).result()


def tenfold():
    header(
        "One batch, then `result()`",
        "Time",
        "At ten times",
        "Peak memory",
        "At ten times",
        "Input then",
    )
    for title, template, make in [
        ("R², 10⁶ rows", sm.R2(), lambda k: numbers(k * 10**6)),
        ("AUC, 10⁶ rows", sm.ROCAUC(), lambda k: scores(k * 10**6)),
        ("AUC, sorted", sm.ROCAUC(), lambda k: scores(k * 10**6, np.sort)),
        ("AUC, reversed", sm.ROCAUC(), lambda k: scores(k * 10**6, lambda s: np.sort(s)[::-1])),
        ("AUC, all equal", sm.ROCAUC(), lambda k: scores(k * 10**6, lambda s: s * 0 + 0.3)),
        (
            "macro F1, 100 classes in 10⁵ rows",
            sm.F1(average="macro"),
            lambda k: labels(k * 10**5, k * 100),
        ),
        (
            "macro AUC, 100 classes by 2,000 rows",
            sm.ROCAUC(average="macro"),
            lambda k: class_scores(2000, k * 100),
        ),
        (
            "adjusted Rand, 10⁴ clusters in 10⁵ rows",
            sm.AdjustedRand(),
            lambda k: labels(k * 10**5, k * 10**4),
        ),
        (
            "MAE, 1,000 groups in 10⁵ rows",
            sm.Grouped(sm.MAE()),
            lambda k: numbers(k * 10**5) | {"group": rng.integers(0, k * 1000, k * 10**5)},
        ),
    ]:
        batches = make(1), make(10)
        jobs = [partial(run, template, batch) for batch in batches]
        times, _ = typical(*jobs, rounds=5)
        sizes = *map(peak_bytes, jobs), sum(column.nbytes for column in batches[1].values())
        row(title, *map(duration, times), *(f"{size / 1e6:.1f} MB" for size in sizes))


def main():
    small_batches()
    tenfold()
