"""Validate a Lightning module. The same code serves one device or many."""

import math

import lightning
import torch
from sklearn.metrics import f1_score
from torch.utils.data import DataLoader, TensorDataset

import streammetrics as sm
from streammetrics.integrations.torch import all_merge


class Classifier(lightning.LightningModule):
    def __init__(self) -> None:
        super().__init__()
        self.layer = torch.nn.Linear(8, 3)
        self.metrics = {
            "f1": sm.F1(average="macro", from_logits=True),
            "loss": sm.LogLoss(from_logits=True),
        }

    def validation_step(self, batch: list[torch.Tensor]) -> None:
        features, labels = batch
        logits = self.layer(features)
        for metric in self.metrics.values():
            metric.update(labels, logits)

    def on_validation_epoch_end(self) -> None:
        # Every rank then has the same results, so Lightning has nothing to average.
        self.log_dict({name: merged.result() for name, merged in all_merge(self.metrics).items()})
        for metric in self.metrics.values():
            metric.reset()


if __name__ == "__main__":
    torch.manual_seed(0)
    model, features, labels = Classifier(), torch.randn(500, 8), torch.randint(3, (500,))
    # Lightning's distributed sampler repeats rows. With several devices, give each its own rows.
    trainer = lightning.Trainer(accelerator="cpu", logger=False, use_distributed_sampler=False)
    (logged,) = trainer.validate(model, DataLoader(TensorDataset(features, labels), batch_size=64))
    expected = f1_score(labels, model.layer(features).argmax(1), average="macro")
    assert math.isclose(logged["f1"], expected, rel_tol=1e-6)  # Lightning logs in float32.
