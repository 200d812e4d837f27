"""Freezes all that a release can save: `python -m tests.freeze_release COMMIT`, run at that commit.

`tests.freeze` pins each class's layout. This adds every setting, pickles and checkpoints.
"""

import contextlib
import inspect
import json
import pickle
import shutil
import sys
import tempfile
from pathlib import Path

import msgspec

import streammetrics as sm
from streammetrics.cli.main import main as command
from tests import catalog, freeze
from tests.helpers import quietly

# A value other than the default, for each setting that does not change what a row is.
OTHER_VALUES = dict.fromkeys(["from_logits", "strict", "keep_own", "store_details"], True)
OTHER_VALUES |= dict.fromkeys(["lowercase", "strip", "strip_punctuation", "normalized"], True)
OTHER_VALUES |= dict.fromkeys(["no_punct", "asian_support", "case_sensitive"], True)
OTHER_VALUES |= {"clip": False, "cuts": [0.4, 0.75], "max_bins": 16, "weights": "linear", "k": 1}
OTHER_VALUES |= {"gain": "exponential", "ties": "trec", "no_relevant": "skip", "lists": "ids"}
OTHER_VALUES |= {"normalize": None, "zero_division": 1.0, "pos_label": 0, "labels": [1, 0]}
OTHER_VALUES |= {"outputs": ["b", "a"], "threshold": 0.5, "max_ahead": 60, "beta": 0.5}
START = 1_700_000_000
WATCH = (
    "watch logs --id id --pred p --true y --time t --by country --weight w -m roc_auc -m brier "
    "--interval --length 1h --step 1m --timeout 10m --default-label 0 --state watch.state --once"
)
TABLE = "y,old,new,shop\n1,0.9,0.8,x\n0,0.6,0.2,x\n1,0.4,0.7,z\n0,0.1,0.3,z\n"
SAVES = {
    "eval": "eval table.csv --true y --pred old --by shop -m roc_auc -m brier --interval",
    "compare": "compare table.csv --true y --pred old --pred new -m brier",
    "itself": "compare table.csv --true y --pred old --pred old -m brier",
}


def cases():
    """The catalog's, and each of its accumulators with one setting changed at a time."""
    for accumulator, kind in catalog.all_cases():
        yield accumulator, kind
        for name in sorted(OTHER_VALUES.keys() & inspect.signature(type(accumulator)).parameters):
            with contextlib.suppress(sm.SettingError):
                yield type(accumulator)(**accumulator.settings | {name: OTHER_VALUES[name]}), kind


def states():
    """Each with the kind of its rows. Settings that those rows do not suit stay without rows."""
    found = {}
    for accumulator, kind in cases():
        try:
            state = quietly(freeze.filled, accumulator, kind)
        except sm.InputError:
            state, kind = accumulator, None
        found.setdefault(state.to_bytes(), (state, kind))
    return list(found.values())


def results():
    """Of the types that only functions and methods other than `result` give."""
    low, high = (sm.Distribution().update(range(start, start + 200)) for start in (0, 150))
    truth, scores = [0, 1, 1, 0] * 25, [0.2, 0.9, 0.4, 0.6] * 25
    models = sm.Comparison(sm.Brier(), ["a", "b"]).update(truth, {"a": scores, "b": truth})
    groups = sm.Grouped(sm.ROCAUC()).update(truth, scores, group=[0] * 40 + [1] * 60)
    texts = [sm.BLEU(), sm.RougeL(), sm.WordErrorRate()]
    return {
        "drift": sm.drift(low, high),
        "difference": models.differences()["b"],
        "segments": sm.worse_segments(groups),
        "estimate": sm.estimate(sm.Brier(), sm.ROCCurve().update(truth, scores), _few(scores)),
        "join": (monitor().counts(), monitor().details()),
        "details": [metric.update("we saw it", "we saw").details() for metric in texts],
        "entities": sm.EntityF1().update([["B-a"]], [["B-a"]]).details(),
    }


def _few(scores):
    return sm.Distribution().update(scores[:3])


def adapters():
    from streammetrics.integrations.river import to_river

    fading, jackknife = to_river(sm.Fading(sm.MAE(), 2)), to_river(sm.Jackknife(sm.MAE(), 4))
    diverged, outputs = to_river(sm.Rolling(sm.MSE(), 9)), to_river(sm.MultiOutput(sm.MAE()))
    for truth, prediction in [(0, 0.5), (1, 0.25), (1, 0.75)]:
        for adapter in (fading, jackknife, diverged):
            adapter.update(truth, prediction)
        outputs.update({"a": truth}, {"a": prediction})
    diverged.update(0, float("inf"))
    return [fading, jackknife, diverged, outputs]


def monitor():
    """It has a default label, `on_prediction`, a weight, a key and a held event."""
    settings = {"timeout": 20, "default_label": 0, "max_ahead": 10**11, "on_prediction": sm.Mean()}
    monitor = sm.Monitor(sm.Jackknife(sm.Brier(), 4), 60, 10, **settings)
    monitor.log_prediction("defaulted", 0.25, time=1, group="de")
    monitor.log_prediction("joined", 0.5, time=2, group="de")
    monitor.log_label("joined", 1, time=3)
    monitor.log_prediction("waits", 0.75, time=35, group="fr", sample_weight=3, key="user")
    monitor.log_label("early", 1, time=36)
    monitor.log_prediction("held", 0.5, time=5e10, group="fr")
    return monitor


def append_logs(first, last):
    """An order each minute, and a chargeback five minutes after every third."""
    Path("logs").mkdir(exist_ok=True)
    with Path("logs/orders.jsonl").open("a") as orders, Path("logs/labels.jsonl").open("a") as late:
        for id in range(first, last):
            time, country = START + 60 * id, ["de", "fr"][id % 2]
            order = {"id": id, "p": id % 7 / 8, "t": time, "country": country, "w": 1 + id % 3}
            print(json.dumps(order), file=orders)
            if id >= 5 and (id - 5) % 3 == 0:
                print(json.dumps({"id": id - 5, "y": 1, "t": time}), file=late)


def freeze_commands(folder):
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        append_logs(0, 40)
        Path("table.csv").write_text(TABLE)
        assert command(WATCH.split()) == 0
        for name, arguments in SAVES.items():
            assert command([*arguments.split(), "--save", f"{name}.state"]) == 0
        for path in Path().glob("*.state"):
            shutil.copy(path, folder)


def freeze_sink(folder):
    sys.path.append(str(Path(__file__).parents[1] / "examples"))
    from spark_shards import local_session

    from streammetrics.integrations.spark import StreamSink

    with local_session() as spark:
        sink = StreamSink(folder / "sink.state", sm.MAE(), y_true="y", y_pred="p")
        for batch in range(2):
            sink(spark.createDataFrame([(0.0, 1.0 + batch)], ["y", "p"]), batch)


def main(commit):
    folder = freeze.FOLDER / f"v{freeze.VERSION}" / commit
    folder.mkdir()
    found = states()
    saved = [(state.to_bytes(), kind, quietly(state.records)) for state, kind in found]
    (folder / "states.msgpack").write_bytes(msgspec.msgpack.encode(saved))
    for name, objects in {
        "states": [state for state, _ in found],
        "results": results() | {"of states": [quietly(state.result) for state, _ in found]},
        "river": adapters(),
    }.items():
        (folder / f"{name}.pickle").write_bytes(pickle.dumps(objects, protocol=4))
    monitor().save(folder / "monitor.checkpoint", offset={"partition": 6})
    freeze_commands(folder)
    freeze_sink(folder)


if __name__ == "__main__":
    main(*sys.argv[1:])
