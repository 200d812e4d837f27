import json
import shlex
import warnings
from pathlib import Path

import pytest

from streammetrics.cli.main import main


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Runs the command in a folder with two small files, and returns what it printed."""
    monkeypatch.chdir(tmp_path)
    Path("a.csv").write_text("y,p,shop\n1,0.9,x\n0,0.6,x\n1,0.4,z\n")
    Path("b.csv").write_text("y,p,shop\n0,0.1,z\n1,,z\n")

    def run(*arguments, status=0):
        try:
            assert main(arguments) == status
        except SystemExit as stop:
            assert stop.code == status  # noqa: PT017
        printed = capsys.readouterr()
        return printed.err if status else printed.out

    return run


@pytest.fixture
def drawn(monkeypatch):
    """Gives the axes of the figure that was saved to a file, after checking the file."""
    from matplotlib import figure, image

    figures, save = {}, figure.Figure.savefig

    def save_and_keep(self, target, **options):
        figures[str(target)] = self
        save(self, target, **options)

    def drawn(name):
        if name.endswith(".png"):
            assert image.imread(name).std() > 0, "the picture is blank"
        return figures[name].axes

    monkeypatch.setattr(figure.Figure, "savefig", save_and_keep)
    return drawn


@pytest.fixture
def warned(run, capsys):
    """Runs the command, which must succeed, and returns its warnings."""

    def warned(*arguments):
        with warnings.catch_warnings():
            warnings.simplefilter("always")
            assert main(arguments) == 0
        return capsys.readouterr().err.splitlines()

    return warned


@pytest.fixture
def ran(run, capsys):
    """Runs a command as a shell splits it. Returns the exit status, the output and the messages."""

    def ran(command):
        with warnings.catch_warnings():
            warnings.simplefilter("always")
            try:
                status = main(shlex.split(command))
            except SystemExit as stop:
                status = stop.code
        return status, *capsys.readouterr()

    return ran


@pytest.fixture
def answer(ran):
    """The JSON of a command that must succeed without a warning."""

    def answer(command):
        status, printed, messages = ran(f"{command} --json")
        assert (status, "warning" in messages) == (0, False), messages
        return json.loads(printed)

    return answer


@pytest.fixture
def refusal(ran):
    """The message of a command whose input must be refused."""

    def refusal(command):
        status, printed, messages = ran(command)
        assert (status, printed) == (1, ""), messages
        return messages

    return refusal
