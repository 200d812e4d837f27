"""A job imports only what it uses, and yet every stored class loads."""

import subprocess
import sys

import pytest

from tests.freeze import FOLDER


def output_of(script, *arguments, **options):
    command = [sys.executable, "-c", script, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, check=True, **options).stdout


def test_one_metric_needs_no_other_family():
    modules = output_of("import sys, streammetrics as sm; sm.MAE(); print(*sys.modules)").split()
    assert "streammetrics.metrics.regression" in modules
    assert not {"streammetrics.metrics.ranking", "streammetrics.tables"} & set(modules)


@pytest.mark.parametrize(
    ("name", "text"), [("a.csv", "y,p\n1,0.5\n"), ("a.jsonl", '{"y":1,"p":0.5}')]
)
def test_the_command_does_without_pandas_and_leaves_it_importable(tmp_path, name, text):
    (tmp_path / name).write_text(text)
    script = """
import sys
from streammetrics.cli.main import main
main()
print("pandas" in sys.modules, "streammetrics.monitoring" in sys.modules)
import pandas
"""
    printed = output_of(
        script, "eval", name, *["--true", "y", "--pred", "p", "-m", "brier"], cwd=tmp_path
    )
    assert printed.split()[-3:] == ["0.25", "False", "False"]


def test_stored_classes_load_before_they_were_named():
    paths = sorted(FOLDER.glob("v1/*.sm"))
    script = "import sys, streammetrics as sm; print(len([sm.load(p) for p in sys.argv[1:]]))"
    assert int(output_of(script, *paths)) == len(paths) > 50


def test_a_name_is_taken_before_its_class_was_imported():
    script = """
import streammetrics as sm
try:
    class Mine(sm.MeanMetric, name="bleu"): pass
except TypeError as error:
    print(error)
"""
    assert "is taken by" in output_of(script)


def test_errors_are_found_by_the_name_in_a_traceback():
    assert "LimitError" in output_of("import streammetrics as sm; print(sm.errors.LimitError)")
