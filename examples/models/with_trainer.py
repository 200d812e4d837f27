"""Evaluate with the Hugging Face `Trainer` a batch at a time, so that logits never pile up."""

import math
import tempfile

import torch
from transformers import EvalPrediction, GPT2Config, GPT2LMHeadModel, Trainer, TrainingArguments

import streammetrics as sm

tokens = sm.Elementwise(
    sm.Collection([sm.Perplexity(from_logits=True), sm.Accuracy(from_logits=True)]),
    ignore_index=-100,
    class_axis=-1,
)


def compute_metrics(batch: EvalPrediction, compute_result: bool) -> dict[str, float]:
    # The Trainer has gathered this batch from all ranks, so there is nothing to merge.
    tokens.update(batch.label_ids[:, 1:], batch.predictions[:, :-1])
    if not compute_result:
        return {}
    result = tokens.result()
    tokens.reset()
    return result


if __name__ == "__main__":
    torch.manual_seed(0)
    model = GPT2LMHeadModel(GPT2Config(n_embd=16, n_layer=1, n_head=1, use_cache=False))
    ids = torch.randint(model.config.vocab_size, (20, 12))
    labels = ids.masked_fill(torch.arange(12) >= torch.randint(2, 13, (20, 1)), -100)
    rows = [{"input_ids": row, "labels": truth} for row, truth in zip(ids, labels, strict=True)]
    with tempfile.TemporaryDirectory() as folder:
        settings = TrainingArguments(
            folder, batch_eval_metrics=True, report_to="none", use_cpu=True
        )
        trainer = Trainer(model, settings, eval_dataset=rows, compute_metrics=compute_metrics)
        scores = trainer.evaluate()
    print(scores)
    expected = model(ids, labels=labels).loss.exp().item()
    assert math.isclose(scores["eval_perplexity"], expected, rel_tol=1e-4)
