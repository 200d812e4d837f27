"""Validate a Lightning module while it trains. The same code serves one device or many.

Three lines, marked "was", differ from a program that uses torchmetrics.
"""

import math
import os
import sys
import tempfile
from pathlib import Path

import lightning
import torch
from sklearn.metrics import f1_score
from torch.utils.data import DataLoader, TensorDataset

import streammetrics as sm
from streammetrics.integrations.torch import EvaluationSampler, to_torchmetrics

FEATURES = torch.randn(501, 8, generator=torch.Generator().manual_seed(0))
LABELS = (FEATURES[:, :3] + FEATURES[:, 5:].flip(0)).argmax(1)
TRAINING = TensorDataset(FEATURES[:400], LABELS[:400])
VALIDATION = TensorDataset(FEATURES[400:], LABELS[400:])


class Classifier(lightning.LightningModule):
    def __init__(self) -> None:
        super().__init__()
        self.layer = torch.nn.Linear(8, 3)
        self.accuracy = to_torchmetrics(sm.Accuracy(from_logits=True))  # was MulticlassAccuracy
        self.f1 = to_torchmetrics(sm.F1(average="macro", from_logits=True))  # was MulticlassF1Score

    def training_step(self, batch: list[torch.Tensor]) -> torch.Tensor:
        features, labels = batch
        logits = self.layer(features)
        self.accuracy(logits, labels)
        self.log("accuracy", self.accuracy, on_step=True, on_epoch=True)
        return torch.nn.functional.cross_entropy(logits, labels)

    def validation_step(self, batch: list[torch.Tensor]) -> None:
        features, labels = batch
        self.f1.update(self.layer(features), labels)
        self.log("f1", self.f1)

    def configure_optimizers(self) -> torch.optim.Optimizer:
        return torch.optim.SGD(self.parameters(), lr=0.1)

    def train_dataloader(self) -> DataLoader:
        return DataLoader(TRAINING, batch_size=25)

    def val_dataloader(self) -> DataLoader:
        return DataLoader(VALIDATION, 25, sampler=EvaluationSampler(VALIDATION))  # was no sampler


def fit(epochs: int, ranks: int, save_to: Path, resume_from: Path | None = None) -> None:
    trainer = lightning.Trainer(
        accelerator="cpu",
        devices=ranks,
        strategy="ddp_spawn" if ranks > 1 else "auto",
        max_epochs=epochs,
        logger=False,
        enable_progress_bar=False,
        default_root_dir=save_to,
    )
    trainer.fit(model := Classifier(), ckpt_path=resume_from)
    features, labels = VALIDATION.tensors
    one_pass = f1_score(labels, model.layer(features).argmax(1), average="macro")
    logged = float(trainer.callback_metrics["f1"])
    print(f"After {epochs} epochs on {ranks} ranks: F1 {logged:.6f}, in one pass {one_pass:.6f}")
    assert math.isclose(logged, one_pass, rel_tol=1e-6)  # Lightning logs in float32.


if __name__ == "__main__":
    os.environ["GLOO_SOCKET_IFNAME"] = "lo0" if sys.platform == "darwin" else "lo"
    with tempfile.TemporaryDirectory() as folder:
        fit(1, 1, Path(folder))
        fit(2, 2, Path(folder, "resumed"), next(Path(folder).rglob("*.ckpt")))
