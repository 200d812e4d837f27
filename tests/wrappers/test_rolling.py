import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score

import streammetrics as sm
from tests import catalog
from tests.helpers import close


@pytest.mark.filterwarnings("ignore:.*do not add up to 1")  # Scores are drawn one by one.
@pytest.mark.filterwarnings("ignore:Normalizing")  # So are words.
@pytest.mark.parametrize(("template", "kind"), catalog.rollable_cases(), ids=catalog.case_id)
@settings(max_examples=15)
@given(data=st.data(), size=st.integers(1, 9))
def test_equals_a_fresh_metric_of_the_last_rows(template, kind, data, size):
    batch = data.draw(catalog.batches(template, kind))
    rows = list(zip(*batch.values(), strict=True))

    form = template._form

    def named(arguments, shaped=form.as_batch):
        given = zip(batch, arguments, strict=True)
        return {name: shaped(own) if name.startswith("y_") else own for name, own in given}

    rolling, done = sm.Rolling(template, size), 0
    while done < len(rows):
        step = data.draw(st.integers(1, 4))
        chunk, done = rows[done : done + step], done + step
        if step == 1:
            rolling.update(**named(chunk[0], form.one_row))
        else:
            rolling.update(**named(zip(*chunk, strict=True)))
        fresh = template.empty().update(**named(zip(*rows[:done][-size:], strict=True)))
        assert rolling.window() == fresh
    assert repr(rolling.records()) == repr(fresh.records())


def test_a_huge_error_leaves_no_trace():
    rolling = sm.Rolling(sm.RMSE(), 10)
    for prediction in [1e150, *[1.0] * 10]:
        rolling.update(0.0, prediction)
    assert rolling.result() == 1


def test_ranking_stays_exact_past_max_bins():
    rng = np.random.default_rng(0)
    truth, scores = (
        rng.integers(0, 2, 900),
        np.r_[rng.normal(size=500), 0.5 + rng.random(400) / 1e9],
    )
    rolling = sm.Rolling(sm.ROCAUC(max_bins=16), 300)
    for row in zip(truth, scores, strict=True):
        rolling.update(*row)
    expected = roc_auc_score(truth[-300:], scores[-300:])
    assert (rolling.result(), *rolling.bounds()) == close((expected,) * 3)
    assert rolling.window() == sm.ROCAUC(max_bins=16).update(truth[-300:], scores[-300:])


def test_it_keeps_copies_of_rows():
    rolling = sm.Rolling(sm.LogLoss(), 4)
    scores, vector, matrix = {0: 0.5, 1: 0.5}, np.array([0.5, 0.5]), np.full((1, 2), 0.5)
    rolling.update(0, scores).update([0], [scores]).update(0, vector).update(np.array([0]), matrix)
    scores[0] = vector[0] = matrix[0, 0] = 0.9
    rolling.update([0], pd.DataFrame({1: [0.25], 0: [0.75]}))
    for _ in range(3):
        rolling.update(1, 0.75)
    assert rolling.result() == close(-np.log(0.75))


def test_a_refused_row_evicts_nothing():
    rolling = sm.Rolling(sm.MAPE(), 1).update(1, 2)
    for rows in [(0, 1), ([0, 1], [1, 1])]:
        with pytest.raises(sm.InputError, match="WAPE"):
            rolling.update(*rows)
    assert rolling.result() == 1


def test_nesting_and_indexing():
    rolling = sm.Rolling(sm.Collection([sm.MAE(), sm.MSE()]), 2).update([0, 0, 0], [9, 1, 3])
    assert rolling["mse"].update(0, 100).count == 3
    assert rolling.result() == {"mae": 2, "mse": 5}
    assert not hasattr(rolling, "revert")
    for template in (rolling.empty(), sm.MAE().update(0, 1), sm.MAE):
        with pytest.raises(sm.SettingError):
            sm.Rolling(template, 2)


LOADING = """
import pickle, sys, streammetrics as sm
state, pickled = sm.load(sys.argv[1]), pickle.loads(open(sys.argv[2], "rb").read())
assert state.to_bytes() == pickled.to_bytes() and state.count == 2
print(sorted({"sacrebleu", "nltk", "rapidfuzz"} & set(sys.modules)))
"""


def test_loading_text_imports_nothing(tmp_path):
    metrics = sm.Collection([sm.BLEU(tokenizer="intl"), sm.RougeL(stem=True), sm.WordErrorRate()])
    rows = ["a b", "the ships sank", "we saw it"], ["a", "the ship sank", "we saw it go"]
    recent = sm.Grouped(sm.Rolling(metrics, 2)).update(*rows, group="a")
    recent.save(tmp_path / "recent.sm")
    (tmp_path / "recent.pickle").write_bytes(pickle.dumps(recent))
    command = [sys.executable, "-c", LOADING, tmp_path / "recent.sm", tmp_path / "recent.pickle"]
    assert subprocess.check_output(command, text=True) == "[]\n"
    assert sm.load(tmp_path / "recent.sm").result() == recent.result()


def test_loading_runs_none_of_a_users_code():
    calls = []

    class Watched(sm.MeanMetric):
        def term(self, y_true, y_pred):
            calls.append(len(y_true))
            return y_pred

    data = sm.Rolling(sm.Collection([Watched(), sm.MAE()]), 2).update([0, 0], [1, 3]).to_bytes()
    calls.clear()
    loaded = sm.from_bytes(data)
    assert (loaded.count, calls) == (2, [])
    assert loaded.update(0, 5).result() == {"watched": 4, "mae": 4}
