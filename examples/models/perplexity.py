"""Score distilgpt2's perplexity on padded batches over two gloo ranks."""

import math
import os
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import torch
from torch import distributed, multiprocessing
from transformers import AutoModelForCausalLM, AutoTokenizer

import streammetrics as sm
from streammetrics.integrations.torch import all_merge

MODEL, RANKS, PADDING = "distilbert/distilgpt2", 2, -100
BATCHES = [
    [
        "The ferry left an hour late.",
        "Nobody minded, because the sea was calm and the sun was out.",
    ],
    ["Bread needs flour, water, salt and time.", "It rained.", "She locked the door behind her."],
    ["The committee will meet again in March to review the budget.", "Turn left at the bridge."],
]
METRICS = sm.Elementwise(
    sm.Collection([sm.Perplexity(from_logits=True), sm.TopKAccuracy(5, from_logits=True)]),
    ignore_index=PADDING,
    class_axis=-1,
)


@torch.no_grad()
def score(model: Any, tokenizer: Any, batches: Iterable[list[str]]) -> tuple[Any, float]:
    """The metrics, and for comparison the model's own summed loss."""
    metrics, loss = METRICS.empty(), 0.0
    for texts in batches:
        tokens = tokenizer(texts, padding=True, return_tensors="pt")
        labels = tokens.input_ids.masked_fill(tokens.attention_mask == 0, PADDING)
        output = model(**tokens, labels=labels)
        # Each position predicts the next token. The logits are read where they lie.
        metrics.update(labels[:, 1:], output.logits[:, :-1])
        loss += float(output.loss) * int((labels[:, 1:] != PADDING).sum())
    return metrics, loss


def work(rank: int, rendezvous: str) -> None:
    torch.set_num_threads(1)
    distributed.init_process_group("gloo", rendezvous, rank=rank, world_size=RANKS)
    model, tokenizer = (
        AutoModelForCausalLM.from_pretrained(MODEL),
        AutoTokenizer.from_pretrained(MODEL),
    )
    tokenizer.pad_token = tokenizer.eos_token
    # Ranks get whole batches, since a model's own rounding depends on a batch's shape.
    local, _ = score(model, tokenizer, BATCHES[rank::RANKS])
    merged = all_merge(local)
    distributed.destroy_process_group()
    if rank == 0:
        one_pass, loss = score(model, tokenizer, BATCHES)
        assert merged == one_pass
        assert math.isclose(
            merged.result()["perplexity"], math.exp(loss / merged.count), rel_tol=1e-4
        )
        print(f"{merged.count} tokens, equal to a single pass: {merged.result()}")


if __name__ == "__main__":
    os.environ["GLOO_SOCKET_IFNAME"] = "lo0" if sys.platform == "darwin" else "lo"
    with tempfile.TemporaryDirectory() as folder:
        multiprocessing.spawn(work, (Path(folder, "rendezvous").as_uri(),), nprocs=RANKS)
