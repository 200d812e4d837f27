"""A gate's verdict and its reasons, for intervals that lie at and around its limits."""

import math

import pytest

import streammetrics as sm
from streammetrics.cli.gate import judge
from streammetrics.cli.gate_rules import Gate, MaxDrop, metric_named, requirement
from streammetrics.metrics import differences
from streammetrics.metrics.differences import Evidence

NARROW = "More rows would narrow it."
PLENTY = Evidence(rows=10**6, trials=10**6, span=1, unseen=3)


def required(*texts):
    return [requirement(text) for text in texts]


def compared(low, high, evidence=PLENTY):
    """A summary in which one class's F1 differs from the baseline's by this interval."""
    difference = differences.Tested((low + high) / 2, low, high, 0.5)
    difference.evidence = evidence
    return {
        "count": evidence.rows,
        "results": {"new": {"f1": {"cat": 0.5}}},
        "intervals": {"new": {"f1": {"cat": (0.4, 0.6)}}},
        "differences": {"new": {"f1": {"cat": difference}}},
    }


def max_drop(limit, higher_is_better=True, requirements=()):
    return Gate({"f1": MaxDrop(limit, higher_is_better)}, required(*requirements))


@pytest.mark.parametrize(
    ("limit", "problem"),
    [
        (">=0.4", None),
        (">=0.5", f"reaches below 0.5. {NARROW}"),
        (">=0.6", f"reaches below 0.6. {NARROW}"),
        (">=0.7", "lies below 0.7."),
        ("<=0.6", None),
        ("<=0.5", f"reaches above 0.5. {NARROW}"),
        ("<=0.4", f"reaches above 0.4. {NARROW}"),
        ("<=0.3", "lies above 0.3."),
    ],
)
def test_a_requirement_says_whether_more_rows_could_meet_it(limit, problem):
    summary = {"count": 9, "results": {"f1": 0.5}, "intervals": {"f1": (0.4, 0.6)}}
    failures = judge(summary, Gate({}, required(f"f1{limit}"))).failures
    assert failures == ([f"f1: its interval, 0.4 to 0.6, {problem}"] if problem else [])


@pytest.mark.parametrize(
    ("changes", "problem"),
    [
        ({"bounds": {"f1": (0.2, 0.6)}}, "0.2 to 0.6, reaches below 0.3"),
        ({"results": {"f1": math.nan}}, "undefined on these rows"),
        ({"results": {}}, "no number to compare"),
        ({"intervals": {"f1": (math.nan, math.nan)}}, "too few or too alike"),
        ({"count": 0}, "no rows"),
    ],
)
def test_what_is_not_known_meets_no_requirement(changes, problem):
    summary = {"count": 9, "results": {"f1": 0.5}, "intervals": {"f1": (0.4, 0.6)}} | changes
    (failure,) = judge(summary, Gate({}, required("f1>=0.3"))).failures
    assert problem in failure


@pytest.mark.parametrize("higher_is_better", [True, False])
@pytest.mark.parametrize(
    ("limit", "problem"),
    [
        (0.3, None),
        (0.1, "may be as large as 0.3. More rows would narrow the interval."),
        (0.05, "is at least 0.1."),
    ],
)
def test_a_loss_may_reach_its_limit_but_not_pass_it(higher_is_better, limit, problem):
    summary = compared(-0.3, -0.1) if higher_is_better else compared(0.1, 0.3)
    failures = judge(summary, max_drop(limit, higher_is_better)).failures
    assert failures == ([f"new, f1 [cat]: the loss {problem}"] if problem else [])


def test_few_rows_rule_out_no_small_loss_unless_the_interval_has_no_loss_at_all():
    few = Evidence(rows=100, trials=100, span=1, unseen=3)  # The rule of three gives 0.03.
    assert judge(compared(-0.001, 0.1, few), max_drop(0.01)).failures == [
        "new, f1 [cat]: the loss may be as large as 0.03. "
        "It takes at least 300 rows to rule out 0.01."
    ]
    assert judge(compared(-0.001, 0.1, few), max_drop(0.03)).passed
    assert judge(compared(0, 0.1, few), max_drop(0.01)).passed


def test_no_number_of_rows_is_named_for_a_limit_of_zero():
    (failure,) = judge(compared(-0.001, 0.1), max_drop(0)).failures
    assert failure.endswith("as large as 0.001. More rows would narrow the interval.")


@pytest.mark.parametrize(
    ("limit", "floor", "heading"),
    [
        (0.4, 0.3, "Passed: every interval rules out a loss above 0.4, and meets f1>=0.3."),
        (0.2, 0.3, "Failed: a loss above 0.2 is not ruled out."),
        (0.4, 0.5, "Failed: f1>=0.5 is not shown."),
        (0.2, 0.5, "Failed: a loss above 0.2 is not ruled out, and f1>=0.5 is not shown."),
    ],
)
def test_the_heading_names_only_what_failed(limit, floor, heading):
    gate = max_drop(limit, requirements=[f"f1>={floor}"])
    assert judge(compared(-0.3, -0.1), gate).lines()[0] == heading


def test_a_pass_in_an_open_range_warns_by_its_smallest_group():
    parts = {rows: compared(0, 0.1, Evidence(rows, rows, math.inf, 3)) for rows in (50, 20, 30)}
    whole = compared(0, 0.1, Evidence(100, 100, math.inf, 3)) | {"groups": parts}
    assert judge(whole, max_drop(0.1)).cautions == [
        "f1: 20 rows cannot show a failure that is rarer than 3 in 20, however large it is."
    ]
    assert judge(compared(0, 0.1), max_drop(0.1)).cautions == []


def test_failures_that_are_not_listed_are_counted():
    verdict = judge(compared(-0.3, -0.1), max_drop(0, requirements=["f1>=1", "f1<=0"]))
    assert verdict.lines(1)[1:] == [verdict.failures[0], "And 2 more, which --json lists."]


def test_a_metric_is_found_by_a_loose_spelling_only_if_no_other_fits():
    names = ["roc_auc", "f1(threshold=0.5)", "f1(threshold=0.9)", "recall(threshold=0.5)"]
    for typed, position in {"ROCAUC": 0, "F1( threshold = 0.9 )": 2, "recall": 3}.items():
        assert metric_named(typed, names) == names[position]
    with pytest.raises(sm.SettingError, match="'f1' is not exactly one of the metrics"):
        metric_named("f1", names)


def test_a_requirement_judges_only_its_own_metric():
    summary = {"count": 9, "results": {"a": 0.1, "f1": 0.5, "z": 0.1}}
    assert judge(summary | {"intervals": {"f1": (0.4, 0.6)}}, Gate({}, required("f1>=0.3"))).passed


def test_a_metric_without_a_difference_rules_out_no_loss():
    summary = compared(0, 0.1) | {"differences": {"new": {}}}
    assert judge(summary, max_drop(0.1)).failures == ["new, f1: there is no number to compare."]
