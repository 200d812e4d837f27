"""`--import`, in processes of their own."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests import own_metrics

ORDERS = ["--true", "y", "--true", "cost", "--pred", "p"]


@pytest.fixture
def command(tmp_path):
    (tmp_path / "code").mkdir()
    shutil.copy(own_metrics.__file__, tmp_path / "code" / "ours.py")
    (tmp_path / "a.csv").write_text("y,cost,p\n1,10,0.9\n1,30,0.2\n")
    (tmp_path / "b.csv").write_text("y,cost,p\n0,99,0.1\n1,60,0.7\n")

    def command(*arguments, status=0):
        program = [Path(sys.executable).with_name("streammetrics"), *arguments]
        done = subprocess.run(program, cwd=tmp_path, capture_output=True, text=True, check=False)
        assert done.returncode == status, done.stderr
        return done.stderr if status else done.stdout

    return command


@pytest.mark.parametrize("module", ["code/ours.py", "ours"])
def test_files_in_several_processes(command, tmp_path, module):
    shutil.copy(own_metrics.__file__, tmp_path / "ours.py")
    metrics = "-m", "missed_cost", "-m", "MissedCost(threshold=0.8)"
    printed = command(
        "eval", "a.csv", "b.csv", *ORDERS, *metrics, "--import", module, "--jobs=2", "--json"
    )
    assert list(json.loads(printed)["results"].values()) == [0.3, 0.9]


def test_saved_states(command):
    imported = "--import", "code/ours.py"
    for name in "ab":
        command(
            "eval", f"{name}.csv", *ORDERS, "-m", "missed_cost", *imported, "--save", f"{name}.sm"
        )
    assert "--import" in command("merge", "a.sm", "b.sm", status=1)
    assert "missed_cost  0.3" in command("merge", "a.sm", "b.sm", *imported)
    assert "missed_cost  0.75" in command("show", "a.sm", *imported)


def test_the_list_has_them(command):
    assert "The share of the cost of all frauds" in command("list", "--import", "code/ours.py")


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("absent.py", None, "no such file"),
        ("absent", None, "No module named 'absent'"),
        ("broken.py", "x = 1\n1 / 0\n", "broken.py, line 2"),
        ("script.py", "import sys\nsys.exit(0)\n", "script.py, line 2"),
        ("json.py", "", "another module is called json"),
    ],
)
def test_modules_that_cannot_be_used(command, tmp_path, name, text, message):
    if text is not None:
        (tmp_path / name).write_text(text)
    assert message in command("list", "--import", name, status=1)


def test_a_name_that_the_library_has_too(tmp_path):
    (tmp_path / "a.csv").write_text("y,p\n1,4\n")
    (tmp_path / "mine.py").write_text(
        "import streammetrics as sm\n"
        "class MAE(sm.MeanMetric):\n"
        "    def term(self, y_true, y_pred): return y_true - y_pred\n"
    )
    arguments = "eval a.csv --true y --pred p -m mae --import mine.py --json"
    program = [Path(sys.executable).with_name("streammetrics"), *arguments.split()]
    done = subprocess.run(program, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert json.loads(done.stdout)["results"] == {"mae": -3}
    assert "mae is taken from mine" in done.stderr
