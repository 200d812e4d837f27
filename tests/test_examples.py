"""Everything that the documentation shows is run."""

import doctest
import re
import shlex
import subprocess
import sys
import types
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest
from matplotlib.image import imread

from streammetrics.cli.main import main

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def require(module):
    if find_spec(module) is None:
        pytest.skip(f"{module} is not installed")


def run_example(name, *arguments):
    command = [sys.executable, ROOT / "examples" / name, *arguments]
    finished = subprocess.run(command, capture_output=True, text=True, timeout=170, check=False)
    assert finished.returncode == 0, finished.stderr
    return finished.stdout


def files_in(text):
    return dict(re.findall(r'^```\w+ title="(.+?)"\n(.*?)^```', text, re.MULTILINE | re.DOTALL))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_snippets(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    text = page.read_text(encoding="utf-8")
    if "from river import" in text:
        require("river")
    if "from streammetrics.integrations.spark import" in text:
        require("pyspark")
    if "to_torchmetrics(" in text:
        require("torchmetrics")
    assert "```python" not in text, "write snippets as ```pycon, so that they run"
    for name, content in files_in(text).items():
        Path(name).write_text(content, "utf-8")
    # A real module, so that classes defined in a snippet can be pickled.
    module = types.ModuleType(f"page_{page.stem}")
    monkeypatch.setitem(sys.modules, module.__name__, module)
    snippets = doctest.DocTestParser().get_doctest(text.replace("```", ""), {}, page.name, None, 0)
    snippets.globs = vars(module)
    runner = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE)
    assert runner.run(snippets).failed == 0
    for command, shown in re.findall(r"^\$ streammetrics (.*)\n([^$`]*)", text, re.MULTILINE):
        assert main(shlex.split(command)) == 0
        assert doctest.OutputChecker().check_output(
            shown, capsys.readouterr().out, doctest.ELLIPSIS
        )


@pytest.mark.thorough
def test_sharded_evaluation():
    require("river")
    assert run_example("sharded_evaluation.py").count("bit for bit: True") == 3


def test_translation_shards():
    assert "Equal to a single pass: True" in run_example("translation_shards.py")


@pytest.mark.thorough
def test_online_comparison():
    require("river")
    _, *looks, verdict = run_example("online_comparison.py").splitlines()
    rows, *_, low, high = np.array([look.split() for look in looks], float).T
    is_decided = (low > 0) | (high < 0)
    assert is_decided.tolist() == [False] * (len(looks) - 1) + [True]
    assert verdict == f"Stopped after {rows[-1]:.0f} of 1250 rows: logistic is better."


@pytest.mark.thorough
def test_pictures(tmp_path):
    run_example("pictures.py", tmp_path)
    assert {path.name for path in tmp_path.iterdir()} == {"classifier.png", "monitoring.png"}
    for name, panels in {"classifier.png": 4, "monitoring.png": 2}.items():
        red, _, blue, _ = imread(tmp_path / name).T
        # Axes and text are grey, so blue ink in each panel's strip is its data.
        assert all(strip.sum() > 100 for strip in np.array_split(blue - red > 0.3, panels))


@pytest.mark.slow
def test_report(tmp_path):
    run_example("report.py", tmp_path / "report.html")
    assert "1 of 5 tested segments is worse" in (tmp_path / "report.html").read_text("utf-8")


@pytest.mark.parametrize(("engine", "script"), [("dask", "dask_shards"), ("torch", "torch_ranks")])
@pytest.mark.thorough
def test_engine_examples(engine, script):
    require(engine)
    assert "Equal to a single pass: True" in run_example(f"{script}.py")
