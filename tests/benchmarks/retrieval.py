"""NDCG@10 of 100 items a query, against scikit-learn and, if it is installed, torchmetrics."""

import importlib.util
from functools import partial

import numpy as np
from sklearn.metrics import ndcg_score

import streammetrics as sm
from tests.benchmarks.timing import compare, header

QUERIES, ITEMS = 1000, 100


def with_torchmetrics(relevance, scores):
    import torch
    from torchmetrics.retrieval import RetrievalNormalizedDCG

    torch.set_num_threads(1)
    metric = RetrievalNormalizedDCG(top_k=10)
    indexes = torch.arange(QUERIES).repeat_interleave(ITEMS)
    metric.update(torch.from_numpy(scores.ravel()), torch.from_numpy(relevance.ravel()), indexes)
    return float(metric.compute())


def main():
    rng = np.random.default_rng(0)
    relevance, scores = rng.integers(0, 4, (QUERIES, ITEMS)), rng.random((QUERIES, ITEMS))
    peers = {"scikit-learn": partial(ndcg_score, k=10)}
    if importlib.util.find_spec("torchmetrics"):
        peers["torchmetrics"] = with_torchmetrics
    header("Retrieval", "Peer", "Ours, a query", "Theirs", "Ratio", "Target")
    for name, peer in peers.items():
        compare(
            "NDCG@10 of 100 items",
            name,
            lambda: sm.NDCG(10).update(relevance, scores).result(),
            partial(peer, relevance, scores),
            QUERIES,
            2,
            partial(np.testing.assert_allclose, rtol=1e-4),
        )
