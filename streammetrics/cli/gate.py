"""`--max-drop`: whether a comparison's intervals rule out a loss above a limit."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from streammetrics.core.structure import layers_of
from streammetrics.errors import SettingError
from streammetrics.metrics.differences import Evidence
from streammetrics.metrics.intervals import ROUNDING
from streammetrics.metrics.results import printable
from streammetrics.metrics.values import Mean
from streammetrics.results.summary import Summary, entries, title
from streammetrics.tables.models import models_of
from streammetrics.wrappers.collection import Collection

_MOST_SHOWN = 20


@dataclass(frozen=True)
class Verdict:
    max_drop: float
    passed: bool
    failures: list[str]
    cautions: list[str]  # what a pass does not show

    def __str__(self) -> str:
        if self.passed:
            passed = f"Passed: every interval rules out a loss above {self.max_drop:g}."
            return "\n  ".join([passed, *map(printable, self.cautions)])
        shown = list(map(printable, self.failures[:_MOST_SHOWN]))
        if hidden := len(self.failures) - len(shown):
            shown.append(f"And {hidden:,} more, which --json lists.")
        return "\n  ".join([f"Failed: a loss above {self.max_drop:g} is not ruled out.", *shown])


def directions_of(accumulator: Any, typed_name: str | None) -> dict[str, bool]:
    """Whether higher is better, for each metric by its name in a summary."""
    if not models_of(accumulator):
        raise SettingError("--max-drop needs a comparison. Save one with `compare --save`.")
    metrics = {typed_name or accumulator.name: accumulator}
    for layer in layers_of(accumulator):
        if isinstance(layer, Collection):
            metrics = {name: layer[name] for name in layer}
    for name, metric in metrics.items():
        if metric.higher_is_better is None:
            raise SettingError(
                f"--max-drop cannot judge {printable(name)}, for which neither higher nor lower "
                f"is better. {_remedy(metric)}"
            )
    return {name: metric.higher_is_better for name, metric in metrics.items()}


def _remedy(metric: Any) -> str:
    if isinstance(metric, Mean):
        return "For ready-made scores, use -m mean_score, with their range as low= and high=."
    if "higher_is_better" in metric.settings:
        return "Say which is, with higher_is_better=true or false among its settings."
    return "Compare it in a run of its own."


def judge(
    summary: Summary,
    directions: Mapping[str, bool],
    max_drop: float,
    copies_of_baseline: Sequence[str] = (),
) -> Verdict:
    """Every model must pass in every metric, over all rows and in each group."""
    failures = [f"{model} was read from the baseline's own input." for model in copies_of_baseline]
    failures += _failures(summary, directions, max_drop)
    for group, part in summary.get("groups", {}).items():
        failures += [f"In {group}: {why}" for why in _failures(part, directions, max_drop)]
    return Verdict(max_drop, not failures, failures, [] if failures else _cautions(summary))


def _cautions(summary: Summary) -> list[str]:
    """In an open range, no number of rows bounds what a rarer failure would cost."""
    fewest: dict[str, Evidence] = {}
    for part in [summary, *summary.get("groups", {}).values()]:
        for (_, metric, *_), difference in entries(part["differences"]).items():
            evidence = difference.evidence
            if math.isinf(evidence.span) and evidence.trials <= fewest.get(metric, evidence).trials:
                fewest[metric] = evidence
    return [
        f"{metric}: {own.rows:,} rows cannot show a failure that is rarer than "
        f"{own.unseen:.2g} in {own.trials:,.0f}, however large it is."
        for metric, own in fewest.items()
    ]


def _failures(summary: Summary, directions: Mapping[str, bool], max_drop: float) -> Iterator[str]:
    if not summary["count"]:
        yield "There are no rows to compare."
        return
    for model, by_metric in summary["differences"].items():
        for metric in (metric for metric in directions if not by_metric.get(metric)):
            yield f"{model}, {metric}: there is no number to compare."
        for path, difference in entries(by_metric).items():
            if problem := _problem(difference, directions[path[0]], max_drop):
                yield f"{model}, {title(path)}: {problem}"


def _problem(difference: Any, higher_is_better: bool, max_drop: float) -> str | None:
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
