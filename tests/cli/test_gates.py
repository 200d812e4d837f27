"""Limits for each metric, requirements, and options in a config."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from tests.reports.pages import Page

ROW = np.arange(4020)
ROWS = pd.DataFrame({"y": ROW % 2, "shop": np.where(ROW < 4000, "large", "small")})
ROWS["old"] = ROWS.y ^ (ROW // 2 % 10 == 0)
ROWS["new"] = ROWS.old ^ (ROW // 2 % 50 == 1)  # 0.88 against 0.9
EVAL = "eval rows.csv --true y --pred old -m accuracy"
COMPARE = "compare rows.csv --true y --pred old --pred new -m accuracy -m 'f1(pos_label=1)'"


@pytest.fixture(autouse=True)
def _files(run):
    ROWS.to_csv("rows.csv", index=False)
    Path("ci").mkdir()


def test_a_requirement_needs_the_whole_interval(ran):
    wilson = stats.binomtest(int((ROWS.y == ROWS.old).sum()), 4020).proportion_ci(method="wilson")
    for text, status in [
        (f">={wilson.low - 1e-6}", 0),
        (f">={wilson.low + 1e-6}", 3),
        (f"<={wilson.high + 1e-6}", 0),
        (f"<={wilson.high - 1e-6}", 3),
    ]:
        assert ran(f"{EVAL} --require 'accuracy{text}'")[0] == status


def test_every_group_must_pass_unless_it_is_exempt_and_the_total_never_is(ran, answer):
    command = f"{EVAL} --by shop --require 'accuracy>=0.85'"
    status, printed, _ = ran(f"{command} --html page.html")
    assert (status, "In small: accuracy" in printed, "In large" in printed) == (3, True, False)
    assert "Failed: accuracy>=0.85 is not shown" in Page(Path("page.html").read_text("utf-8")).text
    assert ran(f"{command} --min-rows 20")[0] == 3
    assert answer(f"{command} --min-rows 21")["gate"]["exempt"] == {"small": 20}
    assert ran(f"{EVAL} --by shop --require 'accuracy>=0.95' --min-rows 9999")[0] == 3


def test_a_requirement_holds_for_each_challenger_and_not_for_the_baseline(ran):
    assert ran(f"{COMPARE} --require 'accuracy>=0.88'")[0] == 3
    swapped = "compare rows.csv --true y --pred new --pred old -m accuracy"
    assert ran(f"{swapped} --require 'accuracy>=0.88'")[0] == 0


def test_a_requirement_fails_without_an_interval(ran):
    ran("eval rows.csv --true y --pred old -m mcc --save plain.sm")
    status, printed, _ = ran("show plain.sm --require 'mcc>=0'")
    assert (status, "no interval" in printed) == (3, True)
    assert ran("eval rows.csv --true y --pred old -m mcc --require 'mcc>=0'")[0] == 0


def test_each_metric_may_have_its_own_limit(ran, answer, refusal):
    own = "--max-drop 'f1(pos_label=1)=0.05'"
    assert "no limit for accuracy" in refusal(f"{COMPARE} {own}")
    gate = answer(f"{COMPARE} {own} --max-drop 0.06")["gate"]
    assert gate["max_drops"] == {"accuracy": 0.06, "f1(pos_label=1)": 0.05}
    assert (gate["max_drop"], gate["min_rows"]) == (0.06, 0)
    status, printed, _ = ran(f"{COMPARE} {own} --max-drop accuracy=0.01 --json")
    (failure,) = json.loads(printed)["gate"]["failures"]
    assert (status, failure.startswith("new, accuracy")) == (3, True)


def test_a_fairness_metric_goes_by_its_typed_name_and_no_group_is_exempt_unasked(answer):
    limit = "demographic_parity(pos_label=1)<=1"
    command = "eval rows.csv --true y --pred old -m 'demographic_parity(pos_label=1)' --by shop"
    gate = answer(f"{command} --require '{limit}'")["gate"]
    assert (gate["require"], gate["min_rows"]) == ([limit], 0)


def test_a_gate_that_names_no_metric_is_refused(ran, refusal):
    assert "metrics: accuracy" in refusal(f"{EVAL} --require 'auc>=0.5'")
    assert "needs a gate" in refusal(f"{EVAL} --min-rows 5")
    assert ran(f"{EVAL} --require accuracy")[0] == ran(f"{EVAL} --require 'accuracy>=nan'")[0] == 2


CONFIG = """
files = ["../rows.csv"]
true = "y"
pred = ["old", "new"]
metric = ["accuracy"]
max-drop = 0.05
by = "shop"
min-rows = 100
omit-missing = true
save = "release.sm"
"""


def test_a_config_equals_its_flags_and_its_paths_start_beside_it(answer):
    Path("ci/release.toml").write_text(CONFIG)
    flags = "--true y --pred old --pred new -m accuracy --max-drop 0.05 --by shop --min-rows 100"
    assert answer("compare --config ci/release.toml") == answer(f"compare rows.csv {flags}")
    accuracies = {model: {"accuracy": (ROWS[model] == ROWS.y).mean()} for model in ("old", "new")}
    assert answer("show ci/release.sm")["results"] == accuracies


def test_a_flag_replaces_its_key(ran, answer):
    Path("ci/release.toml").write_text(f"{CONFIG}csv = true")
    ROWS[:2000].to_csv("half.csv")
    found = answer("compare half.csv --config=ci/release.toml -m recall")
    assert (found["count"], list(found["results"]["old"])) == (2000, ["recall"])
    assert ran("compare --config ci/release.toml --max-drop 0.01")[0] == 3


def test_the_paths_in_a_configs_query_start_beside_it(answer):
    query = 'sql = "from \'../rows.csv\' where y = 1"\nhtml = "page.html"'
    Path("ci/eval.toml").write_text(f'{query}\npred = "y"\nmetric = "mean"')
    assert answer("eval --config ci/eval.toml")["count"] == 2010
    text = Page(Path("ci/page.html").read_text("utf-8")).text
    assert ("2,010 rows" in text, "mean 1.000" in text) == (True, True)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"max_drop = 0.1", "no key 'max_drop'. Did you mean max-drop?"),
        (b"[compare]\npred = 'a'", "without [sections]"),
        (b"metric = roc_auc", "not valid TOML"),
        (b"omit-missing = 'yes'", "must be true or false"),
        (b"weight = ['a', 'b']", "takes one value"),
        (b"min-rows = []", "takes one value"),
        (b"max-drop = []", "max-drop is empty"),
        (b"require = []", "require is empty"),
        (b"confidence = 95", "bad.toml: argument --confidence"),
        ("true = 'y'".encode("utf-16"), "not UTF-8"),
        pytest.param(b"a." * 101 + b"b = 1", "over 100 dots", id="dots"),
        pytest.param(b"[" + b"""'a' . "\\"".""" * 51 + b"b]", "over 100 dots", id="quoted dots"),
        pytest.param(b"a." * 100 + b"b = 1", "no key 'a'", id="fewer dots"),
        pytest.param(b"jobs = 0x" + b"f" * 5000, "over 64 bits", id="long number"),
        pytest.param(b"#" * 2**18 + b"\n", "over 262,144 bytes", id="large"),
    ],
)
def test_a_faulty_config_is_refused_with_its_cause(refusal, content, message):
    Path("bad.toml").write_bytes(content)
    assert message in refusal("compare --config bad.toml")
