import json
from pathlib import Path

import pytest

from streammetrics import Monitor
from streammetrics.cli.main import main
from streammetrics.core.structure import form_of
from streammetrics.reports.references import Reference
from streammetrics.watch.field_values import Spelling
from streammetrics.watch.live import Showing
from streammetrics.watch.pages import pages_of
from streammetrics.watch.reading import EventReader, Fields

START = 1_700_000_000
FLAGS = "--id id --pred p --true y --time t --state state"
WINDOW = ["--length", "1h", "--step", "1m"]
COMMAND = ["watch", "logs", *FLAGS.split(), *WINDOW]


def command_with(flags):
    return COMMAND[: -len(WINDOW)] if "--length" in flags else COMMAND


def append(name, *lines):
    """Each line is a dict, with its time in seconds from `START`, or else bytes."""
    with Path("logs", name).open("ab") as file:
        for line in lines:
            file.write(line if isinstance(line, bytes) else encoded(line))


def encoded(line):
    time = {"t": START + line["t"]} if isinstance(line.get("t"), int | float) else {}
    return json.dumps(line | time).encode() + b"\n"


def reader_for(monitor, by=()):
    fields = Fields("id", ["p"], ["y"], "t", by)
    return EventReader(fields, form_of(monitor.snapshot()), Spelling(True))


def shown(watcher, reference=None, by=()):
    """The page and the series."""
    pages = pages_of(watcher, Showing(by, of_predictions=reference and Reference(reference)))
    return (pages[path]("").content.decode() for path in ("/", "/metrics"))


def pairs(first, last):
    return [{"id": id, "p": id % 2, "y": 1, "t": id} for id in range(first, last)]


class Outcome:
    """What a run printed, and left in its checkpoint."""

    def __init__(self, printed):
        self.result, self.messages = json.loads(printed.out), printed.err
        self.monitor = Monitor.load("state")
        self.counts, self.tally = self.monitor.counts(), self.monitor.offset["counts"]

    @property
    def totals(self):
        return self.counts.joined, self.tally["lines"], self.tally["possible_losses"]


@pytest.fixture(autouse=True)
def logs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("logs").mkdir()
    return Path("logs")


@pytest.fixture
def once(capsys):
    def once(*flags, metric="accuracy", status=0):
        assert main([*command_with(flags), "-m", metric, "--once", "--json", *flags]) == status
        return capsys.readouterr().err if status else Outcome(capsys.readouterr())

    return once
