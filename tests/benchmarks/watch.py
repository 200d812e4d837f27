"""`streammetrics watch --once` on four workers' logs, from the first line to the checkpoint."""

import contextlib
import datetime as dt
import io
import json
import random
import tempfile
from pathlib import Path

from streammetrics.cli.main import main as command
from tests.benchmarks.timing import fastest, header, row

PAIRS, WORKERS, TARGET = 250_000, 4, 200_000
START, PER_SECOND, DELAY = 1_700_000_000, 1000, 20
FLAGS = "--id id --pred score --true y --time t --by country -m roc_auc --length 1h --step 1m"


def iso(seconds):
    return dt.datetime.fromtimestamp(seconds, dt.UTC).isoformat()


def write_logs(folder, spell_id, spell_time):
    chance, logs = random.Random(0), [[] for _ in range(WORKERS)]
    for number in range(PAIRS + DELAY * PER_SECOND):
        time, labelled = spell_time(START + number / PER_SECOND), number - DELAY * PER_SECOND
        if number < PAIRS:
            line = {"id": spell_id(number), "score": chance.random(), "country": f"c{number % 20}"}
            chance.choice(logs).append(line | {"t": time})
        if labelled >= 0:
            line = {"id": spell_id(labelled), "y": chance.randrange(2)}
            chance.choice(logs).append(line | {"t": time})
    for worker, lines in enumerate(logs):
        (folder / f"{worker}.jsonl").write_text("".join(f"{json.dumps(each)}\n" for each in lines))


def watch(folder):
    (state := folder / "state").unlink(missing_ok=True)
    with (
        contextlib.redirect_stdout(io.StringIO()) as out,
        contextlib.redirect_stderr(io.StringIO()),
    ):
        command(["watch", str(folder), *FLAGS.split(), "--state", str(state), "--once", "--json"])
    assert json.loads(out.getvalue())["count"] == PAIRS


def main():
    header("`watch`, ROC AUC in 20 groups", "Lines a second", "Target")
    for title, spell_id, spell_time in [
        ("Integer ids, epoch times", int, float),
        ("Text ids, ISO times", "order-{:012x}".format, iso),
    ]:
        with tempfile.TemporaryDirectory() as name:
            write_logs(Path(name), spell_id, spell_time)
            (seconds,), _ = fastest(lambda name=name: watch(Path(name)), rounds=3)
        speed = 2 * PAIRS / seconds
        row(title, f"{speed:,.0f}", f"{TARGET:,}" + (", missed" if speed < TARGET else ""))
