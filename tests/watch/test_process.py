"""The command as a process of its own, which is scraped, stopped and killed."""

import os
import random
import re
import signal
import subprocess
import sys
import threading
import time
import urllib.request
from contextlib import contextmanager
from pathlib import Path

import pytest

import streammetrics
from streammetrics import Monitor
from tests.reports.chromium import opened_tab
from tests.watch import test_history
from tests.watch.conftest import COMMAND, START, append
from tests.watch.test_followers import ROWS, TRAINING, log

pytestmark = pytest.mark.slow

ROOT = str(Path(streammetrics.__file__).parents[1])
# Importing takes far longer than a life, so each life is forked from one process.
LIVES = """
import os, sys, jinja2, matplotlib, streammetrics.cli.watch, streammetrics.watch.pages
from streammetrics.cli.main import main
for _ in sys.stdin:
    if not (child := os.fork()):
        os.dup2(1, 2)
        print(os.getpid(), flush=True)
        os._exit(main())
    print("ended", os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)
"""


@contextmanager
def python(*arguments):
    pipes = dict.fromkeys(["stdin", "stdout"], subprocess.PIPE) | {"stderr": subprocess.STDOUT}
    command = [sys.executable, *arguments]
    with subprocess.Popen(command, text=True, bufsize=1, env={"PYTHONPATH": ROOT}, **pipes) as own:
        try:
            yield own
        finally:
            own.kill()


def wait_for(pattern, process):
    return next(filter(None, (re.search(pattern, line) for line in process.stdout)))[1]


def get(address):
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(address) as answer:
        return answer.read().decode()


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGINT])
def test_it_serves_two_pages_and_saves_when_stopped(stop):
    rows = [f"{n / 500},{n % 2}\n" for n in range(500)]
    Path("reference.csv").write_text("p,y\n" + "".join(rows))
    append("a.jsonl", *({"id": n, "p": 0.5 + n / 1000, "t": n} for n in range(500)), b"<b>\n")
    append("b.jsonl", {"id": 1, "y": 1, "t": 600}, {"id": 0, "y": 0, "t": 600})
    flags = "-m roc_auc --port 0 --max-lag 0.1s --reference reference.csv --save-every 1h"
    with python("-m", "streammetrics", *COMMAND, *flags.split()) as watch:
        address, deadline = wait_for(r"(http://127.0.0.1:\d+)/", watch), time.monotonic() + 30
        while 'overall_value{metric="roc_auc"} 1.0' not in get(f"{address}/metrics"):
            assert time.monotonic() < deadline
        series, page = get(f"{address}/metrics"), get(address)
        with pytest.raises(urllib.error.HTTPError, match="404") as refusal:
            get(f"{address}/state")
        refusal.value.close()
        watch.send_signal(stop)
        assert watch.wait() == 0
    assert "watch_lines_total 503.0" in series
    assert "watch_bad_lines_total 1.0" in series
    assert re.search(r"overall_drift_flagged\S* 1.0", series)
    assert "overall_estimated_value" in series
    assert "&lt;b&gt;" in page
    assert "drifted" in page
    assert Monitor.load("state").counts()[:2] == (2, 498)


class Workers(threading.Thread):
    """Three logs, written in halves of lines and rotated by rename, faster than life."""

    def __init__(self):
        super().__init__()
        self.is_stopped, self.lines, self.bad_lines = False, 0, 0

    def run(self):
        chance = random.Random(0)
        while not self.is_stopped:
            name = f"{chance.randrange(3)}.jsonl"
            for _ in range(20):
                side, value = chance.choice([("p", chance.random()), ("y", chance.randrange(2))])
                id, moment = self.lines // 3 + chance.randrange(99), self.lines // 10 / 10
                self.lines += 1
                append(name, {"id": id, side: value, "t": moment, "g": id % 4})
            append(name, b"half ")
            time.sleep(0.005)
            append(name, b"a line\n")
            self.bad_lines += 1
            if chance.random() < 0.02:
                Path("logs", name).rename(f"logs/{name}.{self.lines}")


def start_and_kill(lives, after):
    print(file=lives.stdin)
    child = int(wait_for(r"^(\d+)$", lives))
    time.sleep(after)
    os.kill(child, signal.SIGKILL)
    assert wait_for(r"ended (\S+)", lives) == "-9"


def test_kills_and_rotation_change_nothing(once):
    flags = ["--by", "g", "--timeout", "2s", "--default-label", "0", "--max-lag", "2s"]
    serving = ["-m", "roc_auc", "--port", "0", "--save-every", "0.03s"]
    workers, chance, saved = Workers(), random.Random(), set()
    with python("-c", LIVES, *COMMAND, *flags, *serving) as lives:
        workers.start()
        try:
            for _ in range(60):
                start_and_kill(lives, after=chance.uniform(0, 0.7))
                saved.add(Path("state").exists() and Path("state").stat().st_mtime_ns)
        finally:
            workers.is_stopped = True
            workers.join()
    assert len(saved) > 10
    killed = once(*flags, metric="roc_auc")
    assert not list(Path().glob("*.tmp"))
    Path("state").unlink()
    whole = once(*flags, metric="roc_auc")

    assert killed.monitor.snapshot().to_bytes() == whole.monitor.snapshot().to_bytes()
    assert killed.counts == whole.counts
    assert killed.totals == (whole.counts.joined, workers.lines + workers.bad_lines, 0)
    assert killed.tally["bad_lines"] == workers.bad_lines
    assert sum(killed.counts) + killed.counts.joined == workers.lines
    assert all(killed.counts)


def test_the_history_equals_eval_after_fifty_kills_and_a_change_of_metrics(once):
    """Each life finds more lines, in rotated files, and is killed while it reads or saves."""
    lines, chance = test_history.traffic(12_000, 5), random.Random()
    flags = [*test_history.FLAGS.split(), "--max-lag", "0"]
    serving, size = [*COMMAND, *flags, "--port", "0", "--save-every", "0.01s"], len(lines) // 50 + 1
    stored = set()
    for first, metrics in [(0, ["-m", "roc_auc", "-m", "brier"]), (25, ["-m", "roc_auc"])]:
        with python("-c", LIVES, *serving, *metrics) as lives:
            for life in range(first, first + 25):
                append("a.jsonl", *lines[life * size :][:size])
                if life % 7 == 3:
                    Path("logs/a.jsonl").rename(f"logs/a.jsonl.{life}")
                start_and_kill(lives, after=chance.uniform(0.2, 1))
                stored.add(Path("h.db").exists() and Path("h.db").stat().st_mtime_ns)
    expected = test_history.evaluated(streammetrics.Collection([streammetrics.ROCAUC()]))
    append("a.jsonl", test_history.DAYS_LATER)
    once(*flags, metric="roc_auc")
    assert len(stored) > 10
    with pytest.warns(streammetrics.InputWarning, match="'brier'"):
        assert test_history.stored() == expected


def test_the_page_in_chromium_is_healthy_drifting_stale_and_without_its_server(tmp_path):
    TRAINING.to_parquet("training.parquet")
    flags = (
        "-m roc_auc --by g --port 0 --max-lag 0.1s --reference training.parquet --feature amount"
    )
    flags += " --length 30s --step 1s --history h.db --every hour --save-every 0.5s"

    def log_now(rows):
        log(rows.assign(t=time.time() - START - 1))

    with (
        python("-m", "streammetrics", *COMMAND, *flags.split()) as watch,
        opened_tab(tmp_path / "profile") as tab,
    ):
        address = wait_for(r"(http://127.0.0.1:\d+)/", watch)
        log_now(ROWS[:1500])
        tab.open(address)
        tab.wait_for_text("All is well")
        counters = "document.querySelector('section:last-child table')"
        tab.run(f"{counters}.tHead.rows[0].cells[0].click(); {counters}.scrollIntoView()")
        tab.run("document.querySelector('[name=where]').value = 'g=br'")
        place = f"Math.round({counters}.getBoundingClientRect().top)"
        tab.run("scrollBy(0, -500)")
        before = tab.run(place)
        log_now(ROWS[1500:].assign(amount=ROWS.amount * 100))
        tab.wait_for_text("The feature amount has drifted")
        assert abs(tab.run(place) - before) < 60
        assert tab.run(f"{counters}.tBodies[0].rows[0].cells[0].textContent") == "applied early"
        tab.run("document.querySelector('form').submit()")
        tab.wait_for_text(f"{(ROWS.g == 'br').sum():,} rows")
        assert "where=g%3Dbr" in tab.run("location.href")
        tab.open(address)
        tab.wait_for_text("The data is stale")
        assert get(f"{address}/healthz") == "ok\n"
        watch.kill()
        tab.wait_for_text("The server does not answer")
