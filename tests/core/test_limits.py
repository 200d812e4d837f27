"""Limits that no other test can afford to reach, and extras that are missing."""

import itertools
import subprocess
import sys

import numpy as np
import pyarrow as pa
import pytest

import streammetrics as sm
from streammetrics.core import checks, envelope
from streammetrics.states.labels import pairs as label_pairs
from streammetrics.states.scores import histograms
from tests import hostile


def test_label_pairs(monkeypatch):
    monkeypatch.setattr(label_pairs, "MOST_PAIRS", 3)
    full = sm.Rand().update([0, 1, 2], [0, 1, 2]).update(0, 0).update([1] * 9, [1] * 9)
    for action in (lambda: full.update(3, 3), lambda: full.merge(sm.Rand().update(3, 3))):
        with pytest.raises(sm.LimitError, match="3 distinct pairs"):
            action()
    assert full.count == 13


def test_classes():
    auc = sm.ROCAUC(average="macro")
    with pytest.raises(sm.LimitError, match="100,000 classes"):
        auc.update(0, np.ones(histograms.MOST_CLASSES + 1))
    assert auc == auc.empty()


@pytest.mark.parametrize(
    ("make", "limit"),
    [
        (lambda: sm.F1(labels=range(checks.MOST_LABELS + 1)), "2,147,483,647 labels"),
        (lambda: sm.TopKAccuracy(1, labels=range(10**30)), "2,147,483,647 labels"),
        (lambda: sm.MultiOutput(sm.MAE(), outputs=range(100_001)), "100,000 labels"),
        (lambda: sm.SubsetAccuracy(outputs=itertools.count()), "100,000 labels"),
        (lambda: sm.Collection(itertools.repeat(sm.MAE())), "1,000 metrics"),
        (lambda: sm.BLEU(weights=itertools.repeat(1)), "each n-gram order"),
    ],
)
def test_a_long_setting_is_refused_unread(make, limit):
    with pytest.raises(sm.SettingError, match=limit):
        make()


def test_a_state_cannot_name_a_base_class():
    identity = "streammetrics.metrics.text.ErrorRate", {}
    assert not hostile.load_and_use(hostile.encode([identity, []]))


def test_a_checkpoint_whose_count_would_overflow(tmp_path):
    state, metadata = hostile.decode(hostile.checkpoints(tmp_path)[1])
    metadata["monitor"][1][1][1] = 2**63 - 1
    assert not hostile.resume_and_use(hostile.encode([state, metadata]), tmp_path)


@pytest.mark.parametrize(
    "column",
    [
        pa.StructArray.from_arrays([[1], [2]], ["a", "a"]),
        pa.array([[2**63 - 1]], pa.list_(pa.timestamp("s"))),
    ],
)
def test_arrow_values_that_python_cannot_hold(column):
    with pytest.raises(sm.InputError, match="Python cannot hold"):
        sm.MAE().update([1], column)


def test_groups():
    rows = np.arange(100_001)
    with pytest.raises(sm.LimitError, match="max_groups=100,000"):
        sm.Grouped(sm.MAE()).update(rows, rows, group=rows)


def test_state_size(monkeypatch):
    monkeypatch.setattr(envelope, "LARGEST_STATE", 100)
    with pytest.raises(sm.LimitError, match="100 bytes"):
        sm.Rand().update(range(50), range(50)).to_bytes()


@pytest.mark.parametrize(
    ("module", "code", "extra"),
    [
        ("river", "import streammetrics.integrations.river", "river"),
        ("prometheus_client", "import streammetrics.integrations.prometheus", "prometheus"),
        ("rapidfuzz", "sm.WordErrorRate().update('a', 'b')", "text"),
        ("nltk", "sm.RougeL(stem=True).update('a', 'b')", "text"),
        ("sacrebleu", "sm.BLEU(tokenizer='zh').update('a', 'b')", "text"),
        ("matplotlib", "sm.ROCCurve().plot()", "plot"),
        ("pyarrow", "sm.evaluate('a.csv', sm.MAE(), y_true='y', y_pred='p')", "files"),
    ],
)
def test_a_missing_extra_is_named(module, code, extra):
    script = f"import sys; sys.modules[{module!r}] = None; import streammetrics as sm; {code}"
    failed = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=False
    )
    assert f'pip install ".[{extra}]"' in failed.stderr.splitlines()[-1]


def test_the_least_weight_counts_at_the_start_of_a_half_life():
    fading = sm.Fading(sm.MAE(), 10)
    by_row = fading.empty().update(0, 1, 1e-10, time=0).update(0, 3, 1e-10, time=0)
    fading.update([0, 0], [1, 3], [1e-10, 1e-10], time=0)
    assert (fading.count, fading.result()) == (2, pytest.approx(2))
    assert sm.from_bytes(fading.to_bytes()) == by_row
