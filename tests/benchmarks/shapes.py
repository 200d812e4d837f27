"""Logits, masks, multilabel rows and queries, against torchmetrics and scikit-learn."""

from functools import partial

import numpy as np
import torch
from sklearn.metrics import f1_score, jaccard_score, ndcg_score
from torchmetrics.classification import MulticlassJaccardIndex, MultilabelF1Score
from torchmetrics.retrieval import RetrievalNormalizedDCG
from torchmetrics.text import Perplexity

import streammetrics as sm
from tests.benchmarks.timing import compare, header, peak_bytes

RNG = np.random.default_rng(0)
agree = partial(np.testing.assert_allclose, rtol=1e-4)


def with_torchmetrics(metric, truth, prediction, *more):
    metric.reset()
    metric.update(torch.from_numpy(prediction), torch.from_numpy(truth), *more)
    return float(metric.compute())


def beside(title, ours, truth, prediction, rows, target, peers):
    def job():
        return ours.empty().update(truth, prediction).result()

    for name, peer in peers.items():
        compare(title, name, job, partial(peer, truth, prediction), rows, target, agree)
    return job


def perplexity():
    logits = RNG.standard_normal((1, 256, 50_257), np.float32)
    ours = sm.Elementwise(sm.Perplexity(from_logits=True), class_axis=-1)
    peers = {"torchmetrics": partial(with_torchmetrics, Perplexity())}
    truth = RNG.integers(0, 50_257, (1, 256))
    job = beside("perplexity, 256 × 50,257 float32 logits", ours, truth, logits, 256, 1, peers)
    return peak_bytes(job) / logits.nbytes


def masks():
    truth, prediction = RNG.integers(0, 21, (2, 8, 512, 512))
    peers = {
        "torchmetrics": partial(with_torchmetrics, MulticlassJaccardIndex(21, validate_args=False)),
        "scikit-learn": lambda *pair: jaccard_score(*map(np.ravel, pair), average="macro"),
    }
    ours = sm.Elementwise(sm.Jaccard(average="macro"))
    beside("mIoU, 8 masks of 512 × 512, 21 classes", ours, truth, prediction, truth.size, 2, peers)


def multilabel():
    truth, prediction = (RNG.random((2, 20_000, 100)) < 0.1).astype(np.int64)
    peers = {
        "torchmetrics": partial(with_torchmetrics, MultilabelF1Score(100, validate_args=False)),
        "scikit-learn": partial(f1_score, average="macro"),
    }
    ours = sm.MultiOutput(sm.F1())
    beside("macro F1, 20,000 rows of 100 labels", ours, truth, prediction, len(truth), 2, peers)


def queries():
    relevance, scores = RNG.integers(0, 4, (1000, 100)), RNG.random((1000, 100))
    metric, ids = RetrievalNormalizedDCG(top_k=10), torch.arange(1000).repeat_interleave(100)
    peers = {
        "torchmetrics": lambda *pair: with_torchmetrics(metric, *map(np.ravel, pair), ids),
        "scikit-learn, `ignore_ties=True`": partial(ndcg_score, k=10, ignore_ties=True),
    }
    beside("NDCG@10, 1,000 queries of 100 items", sm.NDCG(10), relevance, scores, 1000, 2, peers)


def main():
    torch.set_num_threads(1)
    header("Job", "Peer", "Ours, a row", "Peer, a row", "Ratio", "Target")
    memory = perplexity()
    masks()
    multilabel()
    queries()
    print(f"\nPerplexity's peak memory is {memory:.2%} of its logits. The target is 10%.")
