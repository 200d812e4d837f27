"""Score three online models in shards, in separate processes, and merge the saved states.

Run it with `python scripts/demo.py`, or directly with the `river` extra installed.
"""

import multiprocessing
import tempfile
from collections.abc import Callable, Iterable
from concurrent.futures import Executor, ProcessPoolExecutor
from pathlib import Path
from typing import Any

from river import datasets, linear_model, preprocessing

import streammetrics as sm

SHARDS = 4

Row = tuple[Any, Any]


def predict_then_learn(data: Iterable[Row], model: Any, predict: Callable[..., Any]) -> list[Row]:
    rows = []
    for features, truth in data:
        if (prediction := predict(features)) != {}:  # A classifier knows no class at first.
            rows.append((truth, prediction))
        model.learn_one(features, truth)
    return rows


def score_shard(template: sm.Collection, rows: list[Row], path: Path) -> Path:
    shard = template.empty()
    for truth, prediction in rows:
        shard.update(truth, prediction)
    shard.save(path)
    return path


def evaluate(data: Any, learner: Any, metrics: list[sm.Metric], workers: Executor) -> bool:
    model, template = preprocessing.StandardScaler() | learner, sm.Collection(metrics)
    classifies = hasattr(learner, "predict_proba_one")
    predict = model.predict_proba_one if classifies else model.predict_one
    rows = predict_then_learn(data, model, predict)

    with tempfile.TemporaryDirectory() as folder:
        jobs = [
            workers.submit(score_shard, template, rows[shard::SHARDS], Path(folder, f"{shard}.sm"))
            for shard in range(SHARDS)
        ]
        merged = sm.merge(sm.load(job.result()) for job in jobs)
    single_pass = template.empty().update(*zip(*rows, strict=True))
    identical = merged.to_bytes() == single_pass.to_bytes()

    print(f"== {type(data).__name__}, {type(learner).__name__}: {merged.count:,} rows\n")
    for name, result in merged.result().items():
        print(f"{name:20}{result:8.4f}" if isinstance(result, float) else f"\n{result}")
    print(f"\n{SHARDS} merged shards equal a single pass, bit for bit: {identical}\n")
    return identical


def main() -> int:
    jobs: list[tuple[Any, Any, list[sm.Metric]]] = [
        (
            datasets.Phishing(),
            linear_model.LogisticRegression(),
            [sm.Accuracy(), sm.F1(), sm.ROCAUC(), sm.LogLoss(), sm.ConfusionMatrix()],
        ),
        (
            datasets.TrumpApproval(),
            linear_model.LinearRegression(intercept_lr=0.1),
            [sm.MAE(), sm.RMSE(), sm.R2(), sm.MeanError()],
        ),
        (
            datasets.ImageSegments(),
            linear_model.SoftmaxRegression(),
            [sm.ROCAUC(average="macro"), sm.TopKAccuracy(2), sm.MCC(), sm.ClassificationReport()],
        ),
    ]
    with ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as workers:
        agreements = [evaluate(*job, workers) for job in jobs]
    return 0 if all(agreements) else 1


if __name__ == "__main__":
    raise SystemExit(main())
