"""Small calls, where reading the arguments can cost more than the arithmetic, and ROUGE."""

import json
from functools import partial

import fast_rouge
import numpy as np
import torch
from torchmetrics.classification import MulticlassAccuracy

import streammetrics as sm
from tests.benchmarks.peers import DATA, answer, by_row, lines, scored
from tests.benchmarks.timing import compare, header, row

BATCHES, ROWS, CLASSES = 200, 32, 1000


def rouges():
    return sm.Collection([sm.RougeN(1), sm.RougeN(2), sm.RougeL()])


def rouge_jobs():
    if not DATA.is_dir():
        row("ROUGE", "skipped: the CNN/DM file is not beside this checkout", *"    ")
        return
    pairs = list(map(json.loads, lines("summaries/cnndm_pointer_gen_cov.jsonl.gz")))
    corpus = [pair["ref"] for pair in pairs], [pair["hyp"] for pair in pairs]

    def rust():
        flat = fast_rouge.score_batch_flat(*corpus)
        return np.mean([flat.rouge1_fmeasure, flat.rouge2_fmeasure, flat.rougeL_fmeasure], axis=1)

    batch = partial(scored, rouges(), *corpus)
    singly = by_row(rouges, np.array(corpus, object))
    yield "ROUGE-1+2+L, CNN/DM", "rouge-rust", batch, rust, len(pairs), 3, 1e-3
    yield "one pair: ROUGE-1+2+L", "ours in a batch", singly, batch, len(pairs), 0.3, 0


def logit_jobs():
    torch.manual_seed(0)
    batches = [(torch.randint(CLASSES, [ROWS]), torch.randn(ROWS, CLASSES)) for _ in range(BATCHES)]
    for truth, logits in batches:
        logits[range(ROWS), truth] += 4

    def ours():
        metric = sm.Accuracy()
        for truth, logits in batches:
            metric.update(truth, logits)
        return answer(metric)

    def theirs():
        metric = MulticlassAccuracy(CLASSES, average="micro", validate_args=False)
        for truth, logits in batches:
            metric.update(logits, truth)
        return float(metric.compute())

    title = f"{ROWS} × {CLASSES:,} torch logits: `Accuracy`"
    yield title, "torchmetrics, unchecked", ours, theirs, BATCHES * ROWS, 3, 1e-6


def main():
    torch.set_num_threads(1)
    header("Job", "Peer", "Ours, a row", "Peer, a row", "Ratio", "Target")
    for jobs in (rouge_jobs, logit_jobs):
        for title, peer, ours, theirs, rows, target, tolerance in jobs():
            agree = partial(np.testing.assert_allclose, rtol=0, atol=tolerance, err_msg=title)
            compare(title, peer, ours, theirs, rows, target, agree)
