"""A history's answer, with what the command noted about its entries."""

from argparse import Namespace
from dataclasses import replace
from typing import Any, NamedTuple

from streammetrics.cli.gate_rules import metric_named
from streammetrics.cli.provenance import MergeChecks, Provenance
from streammetrics.history.answers import Budget, Files
from streammetrics.history.question import Choices, question_of
from streammetrics.tables.models import models_of, warn_of_copies_of_baseline
from streammetrics.values.scalars import quote


class Answered(NamedTuple):
    accumulator: Any
    provenance: Provenance  # Its columns name the groups' keys.


def answer(files: Files, choices: Choices, options: Namespace, budget: Budget) -> Answered:
    """It warns as `merge` does. Each history has checked its own entries for repeated inputs."""
    question = question_of(choices)
    accumulator, key_names, entries = files.answer(question, budget, metric_named)
    checks = MergeChecks(options.allow_duplicates, options.ignore_columns)
    seen: set[Any] = set()
    for (path, name), metadata in entries.items():
        own = Provenance.of_entry(metadata)
        inputs = [each for each in own.inputs if (path, each[0]) not in seen]
        seen.update((path, fingerprint) for fingerprint, _ in inputs)
        checks.add(f"{quote(name)} in {path}", replace(own, inputs=inputs, related_inputs=[]))
    merged, layout = checks.merged, files.layout
    copies = merged.copies_of_baseline if models_of(accumulator) else []
    warn_of_copies_of_baseline(copies)
    columns = {k: v for k, v in merged.scored_columns.items() if k not in ("time", "every", "tz")}
    if question.every:
        time = merged.scored_columns.get("time", [question.every])
        columns |= {"time": time, "every": [question.every], "tz": [layout.tz]}
    return Answered(accumulator, Provenance([], merged.inputs, columns | {"by": key_names}, copies))
