"""Gates: whether the intervals rule out a loss above a limit, or a value beyond one."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from streammetrics.cli.gate_rules import Gate, MaxDrop, Requirement
from streammetrics.metrics.differences import Evidence
from streammetrics.metrics.intervals import ROUNDING
from streammetrics.results.summary import Summary, entries, title
from streammetrics.results.text import some_of
from streammetrics.values.display import printable

_MOST_SHOWN = 20


@dataclass(frozen=True)
class Verdict:
    if_passed: str
    if_failed: str
    failures: list[str]
    cautions: list[str]  # what a pass does not show
    terms: Summary = field(default_factory=dict)  # for JSON

    @property
    def passed(self) -> bool:
        return not self.failures

    def summary(self) -> Summary:
        outcome = {"passed": self.passed, "failures": self.failures, "cautions": self.cautions}
        return self.terms | outcome

    def lines(self, most: int | None = None) -> list[str]:
        heading = f"Passed: {self.if_passed}." if self.passed else f"Failed: {self.if_failed}."
        shown = self.failures[:most]
        if hidden := len(self.failures) - len(shown):
            shown.append(f"And {hidden:,} more, which --json lists.")
        return list(map(printable, [heading, *shown, *self.cautions]))

    def __str__(self) -> str:
        return "\n  ".join(self.lines(_MOST_SHOWN))


def judge(summary: Summary, gate: Gate, copies_of_baseline: Sequence[str] = ()) -> Verdict:
    """Every challenger must pass in every metric, over all rows and in each group."""
    groups = summary.get("groups", {})
    exempt = {name: part["count"] for name, part in groups.items() if part["count"] < gate.min_rows}
    parts = {"": summary} | {
        f"In {name}: ": own for name, own in groups.items() if name not in exempt
    }
    losses = [f"{model} was read from the baseline's own input." for model in copies_of_baseline]
    unmet: list[str] = []
    for where, part in parts.items():
        losses += (where + why for why in _losses(part, gate.drops))
        unmet += (where + why for own in gate.requirements for why in _unmet(part, own))
    failures = list(dict.fromkeys(losses + unmet))
    cautions = _cautions(list(parts.values())) if gate.drops and not failures else []
    limits = {name: drop.limit for name, drop in gate.drops.items()}
    required = list(map(str, gate.requirements))
    terms = {"max_drop": gate.shared_drop, "max_drops": limits, "require": required}
    terms |= {"min_rows": gate.min_rows, "exempt": exempt}
    headings = _headings(limits, " and ".join(required), bool(losses), bool(unmet))
    return Verdict(*headings, failures, cautions + _listed(exempt, gate.min_rows), terms)


def _headings(limits: dict[str, float], required: str, lost: bool, unmet: bool) -> tuple[str, str]:
    """What a pass says, and what this failure says."""
    own = " or ".join(f"{limit:g} in {name}" for name, limit in limits.items())
    loss = (
        f"a loss above {max(limits.values()):g}"
        if len({*limits.values()}) == 1
        else f"a loss above {own}"
    )
    passed = [f"rules out {loss}"] * bool(limits) + [f"meets {required}"] * bool(required)
    failed = [f"{loss} is not ruled out"] * bool(lost and limits)
    failed += [f"{required} is not shown"] * (unmet or not limits)
    return f"every interval {', and '.join(passed)}", ", and ".join(failed)


def _listed(exempt: dict[str, int], min_rows: int) -> list[str]:
    names = [f"{name} ({rows:,})" for name, rows in exempt.items()]
    return [f"Not judged, with under {min_rows:,} rows: {some_of(names)}."] if names else []


def _unmet(summary: Summary, required: Requirement) -> Iterator[str]:
    if not summary["count"]:
        yield "There are no rows to compare."
        return
    for model in summary.get("differences", [None]):
        values, intervals, bounds = (
            entries(own if model is None else own.get(model))
            for own in (summary.get(kind, {}) for kind in ("results", "intervals", "bounds"))
        )
        whose = "" if model is None else f"{model}, "
        if not (paths := [path for path in values if path[0] == required.metric]):
            yield f"{whose}{required.metric}: there is no number to compare."
        for path in paths:
            if problem := _shortfall(values[path], intervals.get(path), bounds.get(path), required):
                yield f"{whose}{title(path)}: {problem}"


def _shortfall(value: Any, interval: Any, bounds: Any, required: Requirement) -> str | None:
    if not isinstance(value, float) or math.isnan(value):
        return "there is no number to compare, or it is undefined on these rows."
    if interval is None:
        return "it has no interval here."
    if any(map(math.isnan, interval)):
        return "there is no interval, since the rows or keys are too few or too alike."
    ends = [*interval, *(bounds or ()), value]
    low, high, limit = min(ends), max(ends), required.limit
    is_floor = required.sign == ">="
    if low >= limit if is_floor else high <= limit:
        return None
    side, span = "below" if is_floor else "above", f"{low:.6g} to {high:.6g}"
    if high < limit if is_floor else low > limit:
        return f"its interval, {span}, lies {side} {limit:g}."
    return f"its interval, {span}, reaches {side} {limit:g}. More rows would narrow it."


def _cautions(parts: Sequence[Summary]) -> list[str]:
    """In an open range, no number of rows bounds what a rarer failure would cost."""
    fewest: dict[str, Evidence] = {}
    for part in parts:
        for (_, metric, *_), difference in entries(part["differences"]).items():
            evidence = difference.evidence
            if math.isinf(evidence.span) and evidence.trials <= fewest.get(metric, evidence).trials:
                fewest[metric] = evidence
    return [
        f"{metric}: {own.rows:,} rows cannot show a failure that is rarer than "
        f"{own.unseen:.2g} in {own.trials:,.0f}, however large it is."
        for metric, own in fewest.items()
    ]


def _losses(summary: Summary, drops: dict[str, MaxDrop]) -> Iterator[str]:
    if drops and not summary["count"]:
        yield "There are no rows to compare."
        return
    for model, by_metric in summary["differences"].items() if drops else ():
        for metric in (metric for metric in drops if not by_metric.get(metric)):
            yield f"{model}, {metric}: there is no number to compare."
        for path, difference in entries(by_metric).items():
            if problem := _problem(difference, *drops[path[0]]):
                yield f"{model}, {title(path)}: {problem}"


def _problem(difference: Any, max_drop: float, higher_is_better: bool) -> str | None:
    low, high = difference.low, difference.high
    least, most = (-high, -low) if higher_is_better else (low, high)  # of the loss
    if math.isnan(difference.value):
        return "the difference is undefined on these rows."
    if math.isnan(most):
        return "there is no interval, since the rows or keys are too few or too alike."
    if least > max_drop:
        return f"the loss is at least {least:.4g}."
    if most > 0 and difference.evidence.least_loss > max_drop * (1 + ROUNDING) > 0:
        most = max(most, difference.evidence.least_loss)
        return f"the loss may be as large as {most:.4g}. {_needed(difference.evidence, max_drop)}"
    if most > max_drop:
        return f"the loss may be as large as {most:.4g}. More rows would narrow the interval."
    return None


def _needed(evidence: Evidence, max_drop: float) -> str:
    """However closely the models agree here, a failure may be too rare to be among these rows."""
    growth = evidence.least_loss / max_drop * (1 - ROUNDING)
    trials, rows = (f"{np.ceil(own * growth):,.0f}" for own in (evidence.trials, evidence.rows))
    if trials == rows:
        return f"It takes at least {rows} rows to rule out {max_drop:g}."
    return (
        f"It rests on about {evidence.trials:,.0f} positives, rows of a rare class or keys, and "
        f"takes at least {trials}, or about {rows} rows like these, to rule out {max_drop:g}. "
        "More rows of the same keys do not help."
    )
