"""What the releases saved still opens, and today's code would have saved the same."""

import json
import pickle

import pytest

import streammetrics as sm
from streammetrics.core.envelope import VERSION
from tests import catalog, freeze
from tests.helpers import close_records

CURRENT = freeze.FOLDER / f"v{VERSION}"
FROZEN = [
    pytest.param(index.parent / name, count, records, id=f"{index.parent.name}/{name}")
    for index in sorted(freeze.FOLDER.glob("*/expected.jsonl"))
    for name, count, records in map(json.loads, index.read_text().splitlines())
]


@pytest.mark.parametrize(("path", "count", "records"), FROZEN)
def test_frozen_states_open_whole(path, count, records):
    state = sm.load(path)
    assert state.count == count
    assert state.records() == close_records(records)
    # The state also carries on: taking its rows again equals merging it with itself.
    again = freeze.filled(state, sm.load_metadata(path)["rows"])
    assert sm.merge([state, again]).records() == close_records(sm.merge([state, state]).records())


def test_every_public_accumulator_is_frozen():
    frozen = {cls for case in FROZEN for cls in catalog.classes_in(sm.load(case.values[0]))}
    assert frozen == set(catalog.public_classes(sm.Accumulator))


@pytest.mark.parametrize(("path", "count", "records"), FROZEN)
def test_the_same_rows_still_give_the_same_bytes(path, count, records):
    state, kind = sm.load(path), sm.load_metadata(path)["rows"]
    assert freeze.file_name(state.empty(), kind) == path.name  # which hashes the settings
    # `log` and `exp` vary by platform.
    varying = "LogLoss", "Perplexity", "RMSLE", "from_logits=True"
    if not any(name in repr(state) for name in varying):
        assert freeze.filled(state, kind).to_bytes()[28:-4] in path.read_bytes()


def test_coarse_histograms_keep_their_grid():
    for name, state in freeze.coarsened().items():
        assert state.to_bytes() == (CURRENT / "coarse" / name).read_bytes(), name
        loaded = sm.load(CURRENT / "coarse" / name)
        low, high = loaded.bounds()
        assert low < high
        assert loaded.merge(state) == state.merge(state)


def test_keys_keep_their_buckets():
    assert freeze.bucketed().to_bytes() == (CURRENT / "buckets.sm").read_bytes()
    errors = [2**index for index in range(len(freeze.BUCKET_KEYS) + 20)]
    in_batches = freeze.bucketed().empty()
    for error, key in zip(errors, freeze.BUCKET_KEYS, strict=False):
        in_batches.update([0], [error], key=[key])
    in_batches.update([0] * 20, errors[-20:])
    assert in_batches == sm.load(CURRENT / "buckets.sm")


@pytest.mark.parametrize("folder", sorted(freeze.FOLDER.iterdir()), ids=lambda path: path.name)
def test_frozen_pickles_open(folder):
    states = pickle.loads((folder / "states.pickle").read_bytes())
    results = pickle.loads((folder / "results.pickle").read_bytes())
    assert len(states) > 140
    for name, state in states.items():
        assert state == sm.load(folder / name)
        assert type(results[name]) is type(state.result())


def test_frozen_river_adapters_open():
    pytest.importorskip("river", reason="river is not installed")
    recent, auc = pickle.loads((freeze.FOLDER / "v1/river.pickle").read_bytes())
    assert (type(recent).__name__, recent.get(), auc.get()) == ("Recent", 0.5, 0.5)


@pytest.mark.parametrize(
    ("metric", "added"),
    [
        (sm.F1(from_logits=True), "from_logits"),
        (sm.TopKAccuracy(1, from_logits=True), "from_logits"),
        (sm.EqualizedOdds(from_logits=True), "from_logits"),
        (sm.ROCAUC(cuts=[0.5]), "cuts"),
        (sm.LogLoss(clip=False), "clip"),
        (sm.CohenKappa(weights="linear"), "weights"),
        (sm.WordErrorRate(lowercase=True), "lowercase"),
        (sm.CharErrorRate(store_details=True), "store_details"),
    ],
)
def test_an_added_setting_is_stored_only_where_it_is_used(metric, added):
    plain = type(metric)(**{name: v for name, v in metric.settings.items() if name != added})
    for store in (sm.Accumulator.to_bytes, pickle.dumps):
        assert added.encode() in store(metric)
        assert added.encode() not in store(plain)
    assert pickle.loads(pickle.dumps(metric)) == sm.from_bytes(metric.to_bytes()) == metric
