"""All that a release could save, beyond each class's layout, opens and carries on."""

import inspect
import json
import pickle
import shutil
import sys
from pathlib import Path

import msgspec
import numpy as np
import pytest
from sklearn.metrics import brier_score_loss, roc_auc_score

import streammetrics as sm
from streammetrics.cli.main import main
from tests import catalog, freeze, freeze_release
from tests.helpers import close, close_records, quietly

RELEASE = freeze.FOLDER / "v1/1540dd2"
SAVED = msgspec.msgpack.decode((RELEASE / "states.msgpack").read_bytes())


def unpickled(name):
    return pickle.loads((RELEASE / f"{name}.pickle").read_bytes())


def test_states_and_their_pickles_open_whole_and_take_more_rows():
    results = unpickled("results")["of states"]
    for (data, kind, records), pickled, result in zip(
        SAVED, unpickled("states"), results, strict=True
    ):
        state = sm.from_bytes(data)
        assert state.to_bytes() == pickled.to_bytes() == data
        assert quietly(state.records) == close_records(records), state
        assert type(quietly(state.result)) is type(result)
        if kind:
            again, twice = sm.merge([state, quietly(freeze.filled, state, kind)]), [state] * 2
            assert quietly(again.records) == close_records(quietly(sm.merge(twice).records))


def test_every_added_setting_is_frozen_with_every_class_that_has_it():
    since = (path.read_bytes() for path in RELEASE.parent.glob("*.sm"))
    saved = [*(data for data, *_ in SAVED), *since]
    layers = [layer for data in saved for layer in sm.from_bytes(data)._layers()]
    used = {(type(layer), name) for layer in layers for name in layer._saved_settings()}
    for cls in catalog.public_classes(sm.Accumulator):
        added = (name for name in inspect.signature(cls).parameters if cls._declared[name].added)
        assert {(cls, name) for name in added} <= used


def test_pickled_results_open():
    found = unpickled("results")
    assert (found["drift"].drifted, found["drift"].ks) == (True, 0.75)
    assert found["difference"].value == close(-0.1925)
    assert [record["value"] for record in found["segments"]] == [0.75, 0.75]
    assert isinstance(found["estimate"], sm.EstimatedValue)
    assert found["join"] == ((1, 2, 0, 1, 1, 0, 0), (1, 1, 0, 0))
    assert found["details"][2] == sm.Edits(0, 1, 0, 2)


def test_river_adapters_open():
    pytest.importorskip("river", reason="river is not installed")
    fading, jackknife, diverged, outputs = unpickled("river")
    fading.update(0, 1)
    assert fading.get() == close(np.average([0.5, 0.75, 0.25, 1], weights=2 ** (np.arange(4) / 2)))
    assert (jackknife.get(), diverged.get(), outputs.get()) == (0.5, np.inf, 0.5)


def test_a_checkpoint_with_every_addition_goes_on(tmp_path):
    monitor = sm.Monitor.load(RELEASE / "monitor.checkpoint")
    monitor.save(tmp_path / "again", offset=monitor.offset)
    assert (tmp_path / "again").read_bytes() == (RELEASE / "monitor.checkpoint").read_bytes()
    monitor.log_prediction("early", 0.25, time=37, group="fr")
    monitor.log_label("waits", 1, time=38)
    expected = {"de": (0.25**2 + 0.5**2) / 2, "fr": (0.75**2 + 3 * 0.25**2) / 4}
    assert monitor.snapshot(at=70).result() == expected
    assert monitor.predictions().result() == {"de": 0.375, "fr": 0.625}
    assert monitor.details().held_predictions == 1


@pytest.mark.skipif(sys.platform == "win32", reason="watch needs POSIX")
def test_watch_goes_on_from_its_checkpoint(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    shutil.copy(RELEASE / "watch.state", tmp_path)
    freeze_release.append_logs(0, 60)
    assert quietly(main, [*freeze_release.WATCH.split(), "--json"]) == 0
    printed, ids = capsys.readouterr(), np.arange(49)  # The last eleven minutes are too young.
    truth, scores, weights = ids % 3 == 0, ids % 7 / 8, 1 + ids % 3
    assert json.loads(printed.out)["results"] == {
        "roc_auc": close(roc_auc_score(truth, scores, sample_weight=weights)),
        "brier": close(brier_score_loss(truth, scores, sample_weight=weights)),
    }
    assert "duplicate" not in printed.err
    assert "changed" not in printed.err


@pytest.mark.skipif(sys.platform == "win32", reason="watch needs POSIX")
def test_watchs_checkpoint_takes_on_corrections_and_a_history(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    shutil.copy(RELEASE / "watch.state", tmp_path)
    freeze_release.append_logs(0, 60)
    added = "--json --corrections 1d --history h.db --every day"
    assert quietly(main, f"{freeze_release.WATCH} {added}".split()) == 0
    assert json.loads(capsys.readouterr().out)["count"] == 49
    assert 0 < sm.History("h.db").get().count < 49  # It has the rows that were joined since.


@pytest.mark.parametrize("name", ["eval", "compare"])
def test_the_same_options_merge_with_a_state_that_the_command_saved(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("table.csv").write_text(freeze_release.TABLE + "1,0.5,0.5,x\n")
    assert main([*freeze_release.SAVES[name].split(), "--save", "new"]) == 0
    assert main(["merge", str(RELEASE / f"{name}.state"), "new", "--save", "both"]) == 0
    assert sm.load("both").count == 9
