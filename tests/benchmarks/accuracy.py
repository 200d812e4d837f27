"""How far each streaming AUC is from the exact one."""

import warnings

import torch
from river import metrics as river
from sklearn.metrics import roc_auc_score
from torchmetrics.classification import BinaryAUROC

import streammetrics as sm
from tests.benchmarks.timing import header, row
from tests.metrics.test_ranking import SHAPES, scored

ROWS = 200_000


def main():
    header("AUC error on scores that are", "Ours", "Width of our bounds", "river", "torchmetrics")
    truth, logits = scored(ROWS)
    for shape, transform in SHAPES.items():
        scores = transform(logits)
        ours, theirs = sm.ROCAUC().update(truth, scores), river.ROCAUC()
        for pair in zip(truth.tolist(), scores.tolist(), strict=True):
            theirs.update(*pair)
        with warnings.catch_warnings(action="ignore"):
            binned = BinaryAUROC(thresholds=200)(torch.tensor(scores), torch.tensor(truth).long())
        exact, (low, high) = roc_auc_score(truth, scores), ours.bounds()
        errors = [abs(float(auc) - exact) for auc in (ours.result(), theirs.get(), binned)]
        row(shape, *(f"{error:.1e}" for error in [errors[0], high - low, *errors[1:]]))
