"""Coverage-guided fuzzing: `python -m tests.fuzz TARGET [libFuzzer's options]`.

Each target takes bytes, in a folder of its own. Only the library's own errors may come out.
"""

import contextlib
import inspect
import io
import json
import os
import random
import re
import shutil
import sys
import tempfile
import warnings
from functools import partial
from itertools import product, starmap
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["streammetrics"]):
    import streammetrics as sm
    import streammetrics.cli.drift
    import streammetrics.cli.history
    import streammetrics.cli.scoring
    import streammetrics.cli.watch
    import streammetrics.tables.files
    import streammetrics.tables.trec
    from streammetrics.cli.main import main
    from streammetrics.cli.specs import metric_classes, parse_metric
    from streammetrics.tables.formats.content import CODECS
    from streammetrics.text.tokenizers import Tokenizer

import msgspec
import pyarrow as pa
import sacrebleu
from pyarrow import feather, parquet
from rouge_score.tokenize import tokenize

from tests import catalog, hostile
from tests.freeze import FOLDER, filled

MTEVAL = sacrebleu.BLEU().tokenizer
TEXT_METRICS = sm.Collection(
    [sm.BLEU(), sm.ChrF(word_order=2), sm.RougeN(2), sm.RougeL(), sm.RougeLsum(), sm.RougeS()]
)
ANSWER_METRICS = sm.Collection([sm.ExactMatch(), sm.TokenF1(), sm.RougeN(1, stem=True)])
ERROR_RATES = sm.Collection(
    [sm.WordErrorRate(strip_punctuation=True), sm.CharErrorRate(store_details=True)]
)


@atheris.instrument_func
def text(data):
    whole = data.decode(errors="ignore")
    assert Tokenizer("13a").split(whole) == MTEVAL(whole.rstrip()).split()
    assert Tokenizer("ascii").split(whole) == tokenize(whole, None)
    hypothesis, *references = whole.split("|")
    for metrics in (TEXT_METRICS, ANSWER_METRICS):
        scores = metrics.empty().update(references or whole, hypothesis).result()
        assert all(0 <= score <= 1 + 1e-12 for score in scores.values())
    rates = ERROR_RATES.empty().update(whole, hypothesis)
    assert sm.from_bytes(rates.to_bytes()) == rates


@atheris.instrument_func
def spec(data):
    with contextlib.suppress(sm.SettingError):
        metric = parse_metric(data.decode(errors="surrogateescape"))
        assert sm.from_bytes(metric.to_bytes()) == metric


def spec_seeds():
    """Every metric with all of its settings spelled out, and some with other values."""
    yield from (b"f_beta(2, average=macro, labels=[-1, 'a'])", b"bleu(weights=[1, .5])")
    yield from (b"multi_output(f1, outputs=[a, b])", b"elementwise(accuracy, ignore_index=-100)")
    for name, cls in metric_classes().items():
        settings = inspect.signature(cls).parameters.values()
        given = (f"{own.name}={1 if own.default is own.empty else own.default}" for own in settings)
        yield f"{name}({', '.join(given)})".encode()


def state_seeds():
    """Frozen states, those of classes that are not frozen yet, and each setting added since."""
    states = [*map(sm.load, FOLDER.rglob("*.sm")), *starmap(filled, catalog.all_cases())]
    states += starmap(filled, hostile.ADDED_SETTINGS)
    return {state.to_bytes()[28:-4] for state in states}


def checkpoint(data):
    hostile.resume_and_use(data, Path())


def evaluate(path, metric=None, **options):
    metric, columns = metric or sm.MAE(nan_policy="omit"), {"y_true": "y", "y_pred": "p"}
    with contextlib.suppress(sm.StreamMetricsError):
        sm.evaluate(path, metric, **columns | options).records()


READINGS = [
    {"group": "g"},
    {"metric": sm.Accuracy(), "y_true": "g", "y_pred": "s.a", "sample_weight": "p"},
    {"metric": sm.LogLoss(nan_policy="omit"), "y_pred": "v"},
    {"metric": sm.ExactMatch(), "y_true": ["g", "s.a"], "y_pred": "g", "quotes": "backslash"},
    {"metric": sm.NDCG(), "query": "g"},
    {"time": "t", "every": "day", "group": ["g", "y"], "missing_group": "none"},
]
SUFFIXES = ["", *CODECS]


def table(data):
    """The first byte picks the suffix and the reading. The content must tell the format.

    Some content is compressed here, since few changes leave a compressed stream whole.
    """
    choice, content = int.from_bytes(data[:1]), data[1:]
    choice, reading = divmod(choice, len(READINGS))
    is_packed, suffix = choice // len(SUFFIXES) % 2, SUFFIXES[choice % len(SUFFIXES)]
    if suffix and not is_packed:
        content = packed(content, suffix)
    Path(f"table{suffix}").write_bytes(content)
    evaluate(f"table{suffix}", **READINGS[reading])


def packed(content, suffix):
    with pa.CompressedOutputStream(file := pa.BufferOutputStream(), CODECS[suffix]) as stream:
        stream.write(content)
    return file.getvalue().to_pybytes()


def table_seeds():
    rows = [
        {"y": 1, "p": 0.5, "g": "a", "s": {"a": "b"}, "v": [0.25, 0.75], "t": "2024-03-31"},
        {"y": None, "p": 2e3, "g": "é", "s": {"a": "é"}, "v": [1.0, 0.0], "t": "2024-04-01"},
    ]
    texts = [json.dumps(rows), "\n".join(map(json.dumps, rows))]
    texts += [
        'title\ny;p;g;s.a;"v\nw";t\n1;0,5;"a\n""b";"\\\\";1;2024-03-31\r\n;;;;;\nNA;2;é;b;0;\n'
    ]
    texts += ['y\tp\tg\ts.a\tv\tt\n1\t1\t"a" b\t"c d"\t0.5\t1700000000\n']
    seeds, columns = [each.encode() for each in texts], pa.Table.from_pylist(rows)
    coded = columns.set_column(2, "g", columns["g"].dictionary_encode())
    coded = coded.set_column(5, "t", columns["t"].cast(pa.timestamp("ms")))
    plain_parquet = partial(parquet.write_table, compression=None, store_schema=False)
    plain_feather = partial(feather.write_feather, compression="uncompressed")
    writers = parquet.write_table, plain_parquet, feather.write_feather, plain_feather, write_stream
    for write, frame in product(writers, (columns, coded)):
        write(frame, file := io.BytesIO())
        seeds.append(file.getvalue())
    for seed in seeds:
        yield from (bytes([reading]) + seed for reading in range(len(READINGS)))
        for number, suffix in enumerate(CODECS, 1):
            yield bytes([number * len(READINGS)]) + seed
            yield bytes([(number + len(SUFFIXES)) * len(READINGS)]) + packed(seed, suffix)


def write_stream(columns, file):
    with pa.ipc.new_stream(file, columns.schema) as stream:
        stream.write(columns)


def cells(data):
    """Spellings of times and numbers."""
    Path("cells.tsv").write_bytes(b"t\ty\tp\n" + data)
    evaluate("cells.tsv", time="t", every="week", tz="Europe/Berlin")


CELL_SEEDS = [
    b"2024-03-31T02:30:00.5+01:00\t1\t1,234.5\n2024-03-31 01:00Z\ttrue\t1e3\n",
    b"1700000000\t1.234,5\t0,5\n1700000000.25\tNA\t-,5\n",
    b"31/03/2024 2:30 PM\t1\t1 000\n",
    b"Sun, 31 Mar 2024 02:30:00 GMT\t0\tinf\n",
    b"0001-01-08\t1\t2\n5138-01-01 23:59:59 UTC\t1\t2\n",
]


def hive(data):
    """Values of partitions, in the names of folders."""
    values = data[:200].replace(b"/", b"%2F").replace(b"\0", b"%00").split(b"|")
    for value in values:
        folder = Path("hive", os.fsdecode(b"g=" + value), os.fsdecode(b"y=" + values[0]))
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "part.csv").write_text("p\n1\n")
    evaluate("hive", group="g")
    shutil.rmtree("hive")


def command(line):
    with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
        return main(line.split())


def trec(data):
    qrels, _, run = data.partition(b"|")
    Path("qrels").write_bytes(qrels)
    Path("run").write_bytes(run)
    command("eval --qrels qrels --run run -m map -m ndcg(3,exponential)")


WATCH = "watch logs -m accuracy --id id --pred p --true y --time t --by g --weight w --once --json"
LOG = b"""{"id": 1, "p": "a", "t": 1700000000, "g": "de", "w": 0.5}
{"id": "1", "y": "a", "t": "2023-11-14T22:13:21Z"}
{"id": 2.0, "p": {"a": 0.75, "b": NaN}, "y": true, "t": 1700000002.5, "g": [1], "w": "2"}
"""


def watch(log, flags=""):
    Path("logs").mkdir(exist_ok=True)
    Path("logs/a.jsonl").write_bytes(log)
    return command(f"{WATCH} {flags} --length 1h --step 1m --state state")


def lines(data):
    """No line may stop `watch`, or leave a checkpoint that it cannot continue from."""
    Path("state").unlink(missing_ok=True)
    assert watch(data) == 0
    assert watch(data + LOG) == 0


def positions(data):
    hostile.write_sealed(Path("state"), data)
    watch(LOG * 2)


def position_seeds():
    watch(LOG)
    monitor = sm.Monitor.load("state")
    time = 1_700_000_003_000_000
    waiting = [(time, "a.jsonl", 1, 4, False, 3, "a", time, "de", 1, None)]
    monitor.save("state", offset=monitor.offset | {"waiting": json.dumps(waiting)})
    return [hostile.unsealed(Path("state"))]


ROWS = b"""id,y,p,q,t,g,x
1,1,0.9,0.5,1700000000,de,2.5
02,0,0.25,1,1700090000,fr,
a,0,0.5,0,1700000001,de,-1e3
"""
FOLLOWERS = "--default-label a --corrections 1d --challenger q --feature x --feature g"
FOLLOWERS += " --reference rows.csv --history watched.db --every hour"
FULL_LOG = LOG.replace(b'"g":', b'"q": "b", "x": 1.5, "g":')
FULL_LOG += b'{"id": 1, "y": "b", "t": 1700009000}\n'


def full_watch(log):
    Path("rows.csv").write_bytes(b"x,g\n1.5,de\n2,fr\n")
    return watch(log, FOLLOWERS)


def features(data):
    """Like `lines`, with corrections, a challenger, features and a history."""
    for name in ("state", "watched.db"):
        Path(name).unlink(missing_ok=True)
    assert full_watch(data) == 0
    assert full_watch(data + FULL_LOG) == 0


def followers(data):
    Path("watched.db").unlink(missing_ok=True)
    hostile.write_sealed(Path("state"), data)
    full_watch(FULL_LOG * 2)


def follower_seeds():
    full_watch(FULL_LOG)
    return [hostile.unsealed(Path("state"))]


def config(data):
    """Keys that write, import or query would act on whatever the fuzzer spells."""
    if re.search(rb"save|html|plot|history|import|sql|jobs|[/\\*~]", data, re.IGNORECASE):
        return
    Path("rows.csv").write_bytes(ROWS)
    Path("job.toml").write_bytes(data)
    with contextlib.suppress(SystemExit):  # of the parser
        command("compare --config job.toml")


CONFIG = b"""files = ["rows.csv"]
true = "y"
pred = ["p", "q"]
metric = ["roc_auc", "f1(threshold=0.5)"]
by = ["g"]
time = "t"
every = "day"
max-drop = ["roc_auc=0.01", 0.5]
min-rows = 1
confidence = 0.9
omit-missing = true
"""


def two_tables(data):
    for name, content in zip(("a", "b"), data.partition(b"|")[::2], strict=True):
        Path(name).write_bytes(content)


def join(data):
    two_tables(data)
    command("eval a --truth b --id id --true y --pred p -m mae --repeats last --default-label 0")


def drift(data):
    two_tables(data)
    command("drift a b --by g --fail --json")


def table_pairs():
    lines = (
        b'{"id": 1, "y": 1, "p": 0.5, "g": "de", "x": [1]}\n{"id": "02", "y": 0, "p": 1, "g": 7}'
    )
    return [first + b"|" + second for first, second in product((ROWS, lines), repeat=2)]


def history(data):
    Path("history.db").write_bytes(data)
    for flags in ("", "--list", "--every week --json", "--prune-before 2030-01-01"):
        command(f"history history.db {flags}")


def mutate_stored(data, longest, seed):
    """Few changes of bytes leave MessagePack whole, so most changes are of values."""
    chance = random.Random(seed)
    if chance.random() < 0.8:
        with contextlib.suppress(msgspec.DecodeError, ValueError, TypeError, IndexError):
            return hostile.tampered(data, chance)[:longest]
    return atheris.Mutate(data, longest)


TARGETS = {
    "state": (hostile.load_and_use, state_seeds),
    "checkpoint": (checkpoint, lambda: hostile.checkpoints(Path())),
    "positions": (positions, position_seeds),
    "text": (text, lambda: ["It's 3.5, &amp; 1-2.\nit's|it's 3.5\n猫 é|".encode()]),
    "spec": (spec, spec_seeds),
    "table": (table, table_seeds),
    "cells": (cells, lambda: CELL_SEEDS),
    "hive": (hive, lambda: [b"1.0|-7|true", b"0|a%20b|__HIVE_DEFAULT_PARTITION__"]),
    "trec": (trec, lambda: [b"1 0 a 2\n1 0 b 0\n2 0 a -1\n|1 Q0 a 1 0.5 x\n2 Q0 c 1 1e3 x\n"]),
    "lines": (lines, lambda: [LOG]),
    "features": (features, lambda: [FULL_LOG]),
    "followers": (followers, follower_seeds),
    "config": (config, lambda: [CONFIG]),
    "join": (join, table_pairs),
    "drift": (drift, table_pairs),
    "history": (history, lambda: [(FOLDER / "v1/history.db").read_bytes()]),
}
STORED = "state", "checkpoint", "positions", "followers"


def fuzz(name, options):
    target, seeds = TARGETS[name]
    warnings.simplefilter("ignore", sm.StreamMetricsWarning)
    findings = f"-artifact_prefix={Path.cwd()}/"
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        Path("corpus").mkdir()
        for number, seed in enumerate(seeds()):
            Path("corpus", str(number)).write_bytes(seed)
        mutator = {"custom_mutator": mutate_stored} if name in STORED else {}
        atheris.Setup(
            [name, "corpus", findings, *options], lambda data: target(data) and None, **mutator
        )
        atheris.Fuzz()


if __name__ == "__main__":
    fuzz(sys.argv[1], sys.argv[2:])
