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
def warned(run, capsys):
    """Runs the command, which must succeed, and returns its warnings."""

    def warned(*arguments):
        with warnings.catch_warnings():
            warnings.simplefilter("always")
            assert main(arguments) == 0
        return capsys.readouterr().err.splitlines()

    return warned
