"""Writes the frozen states of the current format version: `python -m tests.freeze`.

Files that exist are never rewritten: they stand for what users have saved.
"""

import hashlib
import json
import pickle
from pathlib import Path

import numpy as np

import streammetrics as sm
from streammetrics.core.envelope import VERSION
from streammetrics.core.structure import form_of
from streammetrics.forms.models import ModelsForm
from tests import catalog

FOLDER = Path(__file__).parent / "frozen"

ROWS = {
    "binary labels": ([0, 1, 1, 0, 1, None], [0, 1, 0, 1, 1, 1]),
    "labels": (["a", "b", "é", "a", "b", None], ["a", "é", "é", "b", "b", "a"]),
    "binary scores": ([0, 1, 1, 0, 1, None], [0.0, 0.75, 0.3, 0.5, 1.0, 0.5]),
    "class dicts": (
        ["a", "b", "c", "a", "b", None],
        [{"a": 1.0}, {"a": 0.25, "b": 0.75}, {"a": 0.6, "b": 0.4}] * 2,
    ),
    "class vectors": ([0, 1, 2, 2, 1, None], [[0.5, 0.25, 0.25], [0.1, 0.2, 0.7]] * 3),
    "class logits": ([0, 1, 2, 2, 1, None], [[2.5, -1, 0], [-40, 0.5, 3]] * 3),
    "output labels": (
        [{"a": 1, "b": 0}, {"a": 1, "b": 1}, {"a": 0}, {"a": 0, "b": 1}, {"a": 1, "b": 1}, None],
        [{"a": 1, "b": 0}, {"a": 0, "b": 1}] * 3,
    ),
    "output scores": (
        [{"a": 1, "b": 0}, {"a": 1, "b": 1}, {"a": 0}, {"a": 0, "b": 1}, {"a": 0, "b": 1}, None],
        [{"a": 0.75, "b": 0.5}, {"a": 0.25, "b": 1.0}] * 3,
    ),
    "clustering": (["a", "a", "b", "b", "c", None], [-1, -1, -1, 2**63, 2**63, 0]),
    "values": ([1.25, 3, -0.1, 1e9 + 1, 3, None],),
    "categories": (["a", "é", "é", "b", "b", None],),
    "features": ([{"x": 1.25, "shop": "é"}, {"x": 3, "y": -2, "shop": 7}, {}] * 2,),
    "regression": ([1.5, 2, -0.5, 1e9, 3, None], [1.25, 3, 0.1, 1e9 + 1, 3, 1]),
    "unit scores": ([0.25, 1, 0, 0.1, 1, None],),
    "fractions": ([(1, 4), (0.5, 3), (0, 2), (7, 1), (2, 0), None],),
    "log probabilities": ([[-1, -0.25], [-3.5], [], [-9], [0, -0.1, -2], None],),
    "outcomes": ([[1, 0, 0], [0, 0], [1, 1, 0, 0], [1, 1], [0, 0, 0, 1], None],),
    "masks": (
        [[0, 1, 1], [2, 2, 0], [0, 0, 0]] * 2,
        [[0, 1, 0], [2, 1, 1], [0, 0, 0], [1, 1, 1], [2, 2, 2], None],
    ),
    "scaled values": (
        [(1.5, 2), (2, 0.5), (-0.5, 1), (9, 3), (3, 3), None],
        [1.25, 3, 0.1, 7, 3, 1],
    ),
    "intervals": ([1.5, 2, -0.5, 9, 3, None], [(1, 2), (2.5, 4), (-1, -0.5)] * 2),
    "retrieval": (
        [{"a": 2, "b": 1}, {"c"}, {}, {"a"}, {"b": 3, "z": 1}, None],
        [["c", "a", "b"], {"a": 0.5, "b": 0.5, "c": 0.5}] * 3,
    ),
    "text": (
        ["we saw the old ship.\nit sank", "a b", "çà et là", "one", "x y z", None],
        ["it sank\nwe saw the old boat.", "a b", "çà ou là", "", "z y x", "a"],
    ),
    "tags": (
        [["B-a", "I-a"], ["O", "B-é"], ["I-a"], ["O"], ["B-a", "B-a"], None],
        [["B-a", "I-a"], ["O", "B-a"], ["B-a"], ["B-é"], ["B-a", "O"], ["O"]],
    ),
}
KEYS = {
    "group": [("x", 1), ("x", 1), ("y", 2), ("x", 1), ("y", 2), ("y", 2)],
    "time": [35.5, 41, 20, 3, 49, 40],
    "key": ["a", "b", "c", "d", "e", "f"],
}


def filled(accumulator, kind):
    weights = [1, 0.1, 2.5, 0, 3, 1] if catalog.takes_weights(accumulator) else None
    keys = {keyword: KEYS[keyword] for keyword in catalog.keywords(accumulator)}
    *truth, predictions = ROWS[kind]
    if isinstance(form_of(accumulator), ModelsForm):
        predictions = dict(zip(catalog.MODELS, (predictions, predictions[::-1]), strict=True))
    return accumulator.empty().update(*truth, predictions, sample_weight=weights, **keys)


def file_name(accumulator, kind):
    settings = hashlib.sha256(accumulator.to_bytes()).hexdigest()[:6]
    return f"{catalog.case_id(accumulator)}-{catalog.case_id(kind)}-{settings}.sm"


# Made by whole-number arithmetic, so that every platform and NumPy gives the same scores.
_EVEN = np.arange(1, 3001) * 2_654_435_761 % 2**32 / 2**32
SPREADS = {
    "even": np.append(_EVEN, [0.0, 0.5, 1.0]),
    "tiny": _EVEN * 1e-300,
    "near_one": 1 - _EVEN * 1e-9,
    "both_signs": (_EVEN - 0.5) * 80,
    "every_size": np.ldexp(_EVEN - 0.5, np.arange(3000) % 2000 - 1000),
}
BUCKET_KEYS = [0, 1, 7, -1, 2**40, -(2**63), 2**64 - 1, "", "a", "user 17", "猫", ("a", 1), (2, 3)]


def coarsened():
    """Histograms with more scores than bins, by file name."""
    states = {}
    for name, scores in SPREADS.items():
        truth = np.arange(len(scores)) % 3 == 0
        for bins, weights in ((8, None), (200, None), (64, 0.25 + np.arange(len(scores)) % 7)):
            states[f"{name}-{bins}.sm"] = sm.ROCAUC(max_bins=bins).update(truth, scores, weights)
    shares = np.column_stack([_EVEN / 2, _EVEN[::-1] / 2, 1 - _EVEN / 2 - _EVEN[::-1] / 2])
    macro = sm.ROCAUC(average="macro", max_bins=100)
    return states | {"classes.sm": macro.update(np.arange(3000) % 3, shares)}


def bucketed():
    """A row for each known key, and some without. Each row's error tells which bucket has it."""
    jackknife = sm.Jackknife(sm.MAE(), 10_000)
    for index, key in enumerate([*BUCKET_KEYS, *[None] * 20]):
        jackknife.update(0, 2**index, key=key)
    return jackknife


def write_once(path, data):
    if not path.exists():
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(data)


def freeze_pickles(folder):
    from streammetrics.integrations.river import to_river

    states = {file_name(*case): filled(*case) for case in catalog.all_cases()}
    write_once(folder / "states.pickle", pickle.dumps(states, protocol=4))
    results = {name: state.result() for name, state in states.items()}
    write_once(folder / "results.pickle", pickle.dumps(results, protocol=4))
    adapters = [to_river(sm.Rolling(sm.MAE(), 2), name="Recent"), to_river(sm.ROCAUC())]
    for adapter in adapters:
        for row in [(0, 0.5), (1, 0.25), (1, 0.75)]:
            adapter.update(*row)
    write_once(folder / "river.pickle", pickle.dumps(adapters, protocol=4))


def main():
    folder = FOLDER / f"v{VERSION}"
    folder.mkdir(parents=True, exist_ok=True)
    for name, state in coarsened().items():
        write_once(folder / "coarse" / name, state.to_bytes())
    write_once(folder / "buckets.sm", bucketed().to_bytes())
    freeze_pickles(folder)
    index = folder / "expected.jsonl"
    for accumulator, kind in catalog.all_cases():
        path = folder / file_name(accumulator, kind)
        if not path.exists():
            state = filled(accumulator, kind)
            state.save(path, metadata={"rows": kind})
            with index.open("a") as lines:
                print(json.dumps([path.name, state.count, state.records()]), file=lines)
    if not (folder / "monitor.checkpoint").exists():
        monitor = sm.Monitor(sm.Accuracy(), 60, 10)
        monitor.log_prediction("joined", "a", time=1, group="de")
        monitor.log_label("joined", "a", time=2)
        monitor.log_prediction("waits", {"a": 0.75, "b": 0.25}, time=11, group="fr")
        monitor.log_label(("early", 1), "b", time=12)
        monitor.save(folder / "monitor.checkpoint", offset=3)


if __name__ == "__main__":
    main()
