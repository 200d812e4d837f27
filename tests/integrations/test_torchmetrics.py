"""The adapter and the sampler, in real torchmetrics and on real gloo ranks."""

import io

import numpy as np
import pytest
from sklearn import metrics as sk

import streammetrics as sm
from streammetrics.integrations import torch as with_torch
from tests.helpers import close

pytestmark = pytest.mark.thorough

RANDOM = np.random.default_rng(0)
TRUTH, SCORES = RANDOM.integers(0, 2, 101), RANDOM.random(101)
AUC = sk.roc_auc_score(TRUTH, SCORES)


@pytest.fixture
def torch():
    pytest.importorskip("torchmetrics", reason="torchmetrics is not installed")
    import torch

    return torch


def through_a_file(state):
    import torch

    torch.save(state, file := io.BytesIO())
    return torch.load(io.BytesIO(file.getvalue()))


def test_it_is_a_torchmetrics_metric(torch):
    import torchmetrics

    truth, scores = torch.tensor(TRUTH), torch.tensor(SCORES, requires_grad=True)
    metric = with_torch.to_torchmetrics(sm.ROCAUC())
    assert isinstance(metric, torchmetrics.Metric)
    metric.update(scores[:50], truth[:50])
    assert metric(scores[50:], truth[50:]) == close(sk.roc_auc_score(TRUTH[50:], SCORES[50:]))
    assert metric.compute() == close(AUC)
    assert (1 - metric.clone()).compute() == close(1 - AUC)
    metric.reset()
    assert metric.accumulator == sm.ROCAUC()


def test_members_of_a_collection_keep_their_own_rows(torch):
    from torchmetrics import MetricCollection

    ours = {"auc": sm.ROCAUC(), "brier": sm.Brier()}
    both = MetricCollection({name: with_torch.to_torchmetrics(own) for name, own in ours.items()})
    for rows in torch.arange(101).split(40):
        both.update(torch.tensor(SCORES)[rows], torch.tensor(TRUTH)[rows])
    assert both.compute() == {"auc": close(AUC), "brier": close(sk.brier_score_loss(TRUTH, SCORES))}


def test_keywords_and_metrics_without_a_truth(torch):
    metric = with_torch.to_torchmetrics(sm.Grouped(sm.MeanScore()))
    metric.update(torch.tensor([1, 0, 1]), group=["a", "a", "b"], sample_weight=[3, 1, 1])
    assert metric.compute() == {"a": 0.75, "b": 1}


def test_a_checkpoint_has_the_rows(torch):
    saved, resumed, other = (
        torch.nn.Sequential(with_torch.to_torchmetrics(own))
        for own in (sm.ROCAUC(), sm.ROCAUC(), sm.Brier())
    )
    saved[0].update(SCORES[:50], TRUTH[:50])
    resumed.load_state_dict(through_a_file(saved.state_dict()))
    resumed[0].update(SCORES[50:], TRUTH[50:])
    assert resumed[0].compute() == close(AUC)
    with pytest.raises(sm.MergeError):
        other.load_state_dict(saved.state_dict())


def fit(folder, epochs, saving=None, resets=False):
    """Trains on 100 rows, from the folder's checkpoint if any. Returns the rows of each epoch."""
    lightning = pytest.importorskip("lightning", reason="Lightning is not installed")
    import torch

    class Model(lightning.LightningModule):
        def __init__(self):
            super().__init__()
            self.layer, self.rows = torch.nn.Linear(1, 1), []
            self.train_mean, self.validation_mean = (
                with_torch.to_torchmetrics(sm.Mean()) for _ in "ab"
            )

        def on_train_start(self):
            if resets:
                self.train_mean.reset()

        def training_step(self, batch):
            self.train_mean.update(batch)
            self.log("training", self.train_mean, on_step=False, on_epoch=True)
            return self.layer(batch).sum()

        def validation_step(self, batch):
            self.validation_mean.update(batch)
            self.log("validation", self.validation_mean)

        def on_validation_epoch_end(self):
            self.rows.append(
                (self.train_mean.accumulator.count, self.validation_mean.accumulator.count)
            )
            self.validation_mean.compute()

        def configure_optimizers(self):
            return torch.optim.SGD(self.parameters())

    saver = lightning.pytorch.callbacks.ModelCheckpoint(folder, **saving or {})
    quiet = {"logger": False, "enable_progress_bar": False, "num_sanity_val_steps": 0}
    trainer = lightning.Trainer(accelerator="cpu", max_epochs=epochs, callbacks=[saver], **quiet)
    loader = torch.utils.data.DataLoader(torch.ones(100, 1), 25)
    trainer.fit(
        model := Model(), loader, loader, ckpt_path=min(folder.glob("*.ckpt"), default=None)
    )
    return model.rows


@pytest.mark.filterwarnings("ignore", "error::streammetrics.InputWarning")
def test_a_resumed_run_lacks_the_last_epochs_rows(tmp_path):
    fit(tmp_path, 1)
    assert fit(tmp_path, 2) == [(100, 100)]


@pytest.mark.filterwarnings("ignore")
def test_rows_from_within_an_epoch_are_kept_with_a_warning(tmp_path):
    fit(tmp_path, 1, {"every_n_train_steps": 3})
    with pytest.warns(sm.InputWarning, match="75 rows from a checkpoint.*on_train_start"):
        assert fit(tmp_path, 2) == [(100, 100)] * 2


@pytest.mark.filterwarnings("ignore", "error::streammetrics.InputWarning")
@pytest.mark.parametrize("saving", [{"every_n_train_steps": 4}, {"save_on_train_epoch_end": False}])
def test_a_checkpoint_just_before_an_epochs_end_needs_a_reset(tmp_path, saving):
    fit(tmp_path, 1, saving)
    with pytest.raises(sm.InputWarning, match="100 rows from a checkpoint"):
        fit(tmp_path, 2, {"save_top_k": 0})
    assert fit(tmp_path, 2, resets=True)[-1] == (100, 100)


def gloo_rank(rank, rendezvous):
    from torch import distributed
    from torch.utils.data import DataLoader

    rows = list(zip(SCORES, TRUTH, strict=True))
    loader = DataLoader(rows, 10, sampler=with_torch.EvaluationSampler(rows))
    distributed.init_process_group("gloo", rendezvous, rank=rank, world_size=2)
    metric = with_torch.to_torchmetrics(sm.ROCAUC())
    for batch in loader:
        metric.update(*batch)
    assert (metric.accumulator.count, len(loader)) == (51 - rank, 6 - rank)
    one_pass = sm.ROCAUC().update(TRUTH, SCORES).result()
    assert metric.compute().item() == one_pass

    distributed.all_gather_object(states := [None, None], metric.state_dict())
    metric.load_state_dict(states[rank])
    assert metric.compute().item() == one_pass
    if rank:
        with pytest.warns(sm.InputWarning, match="only the rows of rank 0 of 2"):
            metric.load_state_dict(states[0])
    assert with_torch.all_merge(metric.accumulator).count == 51
    distributed.destroy_process_group()


def test_two_ranks_equal_one_pass(torch, tmp_path, monkeypatch):
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", "lo")
    torch.multiprocessing.spawn(gloo_rank, ((tmp_path / "rendezvous").as_uri(),), nprocs=2)


def test_the_table_of_names(torch):
    import torchmetrics as tm

    random = np.random.default_rng(1)
    binary = torch.tensor(SCORES), torch.tensor(TRUTH)
    classes = torch.tensor(random.normal(size=(101, 4))), torch.tensor(random.integers(0, 4, 101))
    labels = torch.tensor(random.random((101, 3))), torch.tensor(random.integers(-1, 2, (101, 3)))
    numbers = tuple(torch.tensor(random.lognormal(size=(2, 101))))
    texts = ["we saw the old boat go by", "it sank"], [["we saw the old ship go by"], ["it sank"]]
    four, logits = {"task": "multiclass", "num_classes": 4}, {"from_logits": True}
    for theirs, ours, rows in [
        (tm.Accuracy(**four), sm.Accuracy(**logits), classes),
        (tm.classification.MulticlassAccuracy(4), sm.BalancedAccuracy(**logits), classes),
        (tm.Accuracy(**four, top_k=2), sm.TopKAccuracy(2, **logits), classes),
        (tm.MatthewsCorrCoef(**four), sm.MCC(**logits), classes),
        (tm.AUROC(**four), sm.ROCAUC(average="macro", **logits), classes),
        (tm.CalibrationError(**four), sm.CalibrationError(**logits), classes),
        (tm.F1Score("binary"), sm.F1(threshold=0.5), binary),
        (tm.AveragePrecision("binary"), sm.AveragePrecision(), binary),
        (tm.RecallAtFixedPrecision("binary", 0.57), sm.RecallAtPrecision(0.57), binary),
        (tm.SensitivityAtSpecificity("binary", 0.75), sm.RecallAtFPR(0.25), binary),
        (
            tm.classification.MultilabelF1Score(3, ignore_index=-1),
            sm.MultiOutput(sm.F1(threshold=0.5), ignore_index=-1),
            labels,
        ),
        (tm.MeanAbsolutePercentageError(), sm.MAPE(), numbers),
        (tm.SymmetricMeanAbsolutePercentageError(), sm.SMAPE(), numbers),
        (tm.WeightedMeanAbsolutePercentageError(), sm.WAPE(), numbers),
        (tm.text.SacreBLEUScore(), sm.BLEU(), texts),
        (tm.text.CHRFScore(), sm.ChrF(word_order=2), texts),
        (tm.text.TranslationEditRate(), sm.TER(), texts),
    ]:
        expected = theirs(*rows)
        expected = expected[0] if isinstance(expected, tuple) else expected
        found = with_torch.to_torchmetrics(ours)(*rows)
        assert found.item() == pytest.approx(expected.item(), rel=1e-5), ours
