"""Metrics of rows that have several outputs: multilabel and multi-output data."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Generic, Literal

from streammetrics.core._core import absorb
from streammetrics.core.checks import flag, label_list, number, one_of, optional
from streammetrics.core.leaf import Leaf, Unaveraged
from streammetrics.core.metric import Metric
from streammetrics.core.readings import Interval, Reading
from streammetrics.core.settings import setting
from streammetrics.errors import SettingError
from streammetrics.forms.form import Form
from streammetrics.forms.ignoring import check_not_positive
from streammetrics.forms.outputs import MOST_OUTPUTS, OutputForm
from streammetrics.metrics.classification import F1, Accuracy, FBeta, Jaccard, Precision, Recall
from streammetrics.metrics.intervals import ShareMetric, shares_in_a_mean
from streammetrics.metrics.labelled import mean
from streammetrics.states._state import State
from streammetrics.states.labels.pairs import LabelPairs
from streammetrics.tree.leave_one_out import share_of_rows
from streammetrics.tree.output_states import (
    OutputStates,
    RowScores,
    all_right,
    has_row_score,
    recipe_of,
    row_score,
)
from streammetrics.tree.template_types import LeafT
from streammetrics.tree.templated import Templated, plain_template
from streammetrics.values.scalars import Label, plain_label


@dataclass(frozen=True)
class MultiOutputAverage:
    """One metric over all outputs, as a `Reading` shows it."""

    plain: Metric
    count: int
    by_output: dict[Label, Any]
    result: Callable[[], Any]
    bounds: Callable[[], Any]
    is_macro: bool

    def _shares_of_rows(self, label: Any) -> dict[Any, float]:
        outputs = self.by_output.items() if self.is_macro else ()
        return shares_in_a_mean({name: share_of_rows(own, label) for name, own in outputs})

    def details(self) -> dict[Label, Any]:
        return {output: metric.result() for output, metric in self.by_output.items()}


_OUTPUT_NAMES = optional(partial(label_list, most=MOST_OUTPUTS))


class MultiOutput(Leaf, Templated, Generic[LeafT], name="streammetrics.multi_output"):
    """A metric for each column of `(n, k)` arrays or frames, and their average.

    One row is `{output: value}`, or with `outputs=` a set of labels. `details()` has each output's
    result, also where it is undefined and so left out of the mean. Cells whose truth is
    `ignore_index` are dropped, and a row that has no other is skipped.

    >>> from streammetrics import F1
    >>> MultiOutput(F1(), average=None).update([[1, 0], [1, 1]], [[1, 1], [1, 0]]).result()
    {0: 1.0, 1: 0.0}
    """

    metric: LeafT = setting(plain_template, kw_only=False)
    average: Literal["macro", "micro", "weighted", "samples"] | None = setting(
        one_of("macro", "micro", "weighted", "samples", None), default="macro"
    )
    outputs: Sequence[Label] | None = setting(_OUTPUT_NAMES, default=None)
    ignore_index: Label | None = setting(optional(plain_label), default=None, added=True)

    def result(self) -> Any:
        """Shaped as the metric's result, or with `average=None` a dict of those by output."""
        if self.average is None:
            return {output: view.result() for output, view in self._views().items()}
        return self._answers(lambda reading: reading.metric.result())

    def details(self) -> Any:
        """Each output's result."""
        return self.result() if self.average is None else super().details()

    def __getitem__(self, output: Label) -> LeafT:
        """A copy of one output's accumulator."""
        return self._views()[output].copy()

    def _nests_by(self) -> str | None:
        return "output" if self.average is None else None

    def _check_settings(self) -> None:
        members = [reading.metric for reading in self.metric._readings()]
        rules = self.metric._form.label_rules
        if self.average == "samples":
            kinds = Precision, Recall, F1, FBeta, Jaccard
            fits = all(isinstance(m, kinds) and m.average == "binary" for m in members)
            needed = "binary Precision, Recall, F1, FBeta or Jaccard"
        elif self.average in ("macro", "weighted"):
            fits = all(isinstance(member.result(), float) for member in members)
            needed = "a result that is one number"
        else:
            return
        if fits and self.average == "weighted":
            fits = any(rule.binary for rule in rules) and len({r.pos_label for r in rules}) == 1
            needed = "binary metrics with one pos_label"
        if not fits:
            raise SettingError(
                f"average={self.average!r} needs {needed}, but metric is {self.metric!r}. "
                "With average=None, each output has its own result."
            )

    def _make_form(self) -> Form:
        return _output_form(self.metric._form, self.outputs, self.ignore_index)

    def _make_states(self) -> tuple[State, ...]:
        own = list(self.metric._states)
        if self.average == "weighted":  # No score reaches this threshold, so it counts just truths.
            own.append(LabelPairs(math.inf))
        states = [_output_states(own, self._form)]
        for reading in self.metric._readings() if self.average == "samples" else ():
            member = reading.metric
            formula = type(member), tuple(member.settings.items())
            for score in (row_score, has_row_score):
                states.append(_row_scores(member, score, *formula))
        return tuple(states)

    def _parts(self) -> dict[Label, Any]:
        states = self._states[0]
        outputs = self.outputs or sorted(states.parts)
        return {output: states.parts.get(output) or states.blank() for output in outputs}

    def _view(self, part: Any) -> LeafT:
        view = self.metric._over(part._select(range(len(self.metric._states))))
        view._unaveraged = Unaveraged(self.ignore_index)
        return view

    def _views(self) -> dict[Label, LeafT]:
        return {output: self._view(part) for output, part in self._parts().items()}

    def _readings(self) -> Iterator[Reading]:
        by_output = {output: list(view._readings()) for output, view in self._views().items()}
        if self.average is None:
            for output, readings in by_output.items():
                yield from (r._replace(path={"output": output} | r.path) for r in readings)
            return
        for index, whole in enumerate(self._pooled()._readings()):
            metrics = {output: readings[index].metric for output, readings in by_output.items()}
            result, bounds = whole.metric.result, whole.bounds
            if self.average == "samples":
                result = partial(self._mean_of_rows, index)
            elif self.average != "micro":
                result = partial(self._mean_of_outputs, metrics)
                bounds = partial(self._bounds_of_mean, metrics, whole)
            average = MultiOutputAverage(
                whole.metric, self.count, metrics, result, bounds, self.average == "macro"
            )
            yield Reading(whole.path, average)

    def _pooled(self) -> LeafT:
        """The merged outputs for a micro average. For the others, no rows."""
        pooled = self._states[0].blank()
        for part in self._parts().values() if self.average == "micro" else ():
            absorb(pooled, part)
        return self._view(pooled)

    def _mean_of_rows(self, member: int) -> float:
        scores, defined = self._states[1 + 2 * member : 3 + 2 * member]
        return float(scores.divided_by(defined))

    def _mean_of_outputs(self, metrics: dict[Label, Any]) -> float:
        return self._mean({output: metric.result() for output, metric in metrics.items()})

    def _bounds_of_mean(self, metrics: dict[Label, Any], no_rows: Reading) -> Interval:
        no_rows.bounds()  # which raises if the metric has none
        ends = {output: metric.bounds() for output, metric in metrics.items()}
        low, high = (self._mean({o: pair[end] for o, pair in ends.items()}) for end in (0, 1))
        return low, high

    def _mean(self, values: dict[Label, float]) -> float:
        defined = {output: value for output, value in values.items() if not math.isnan(value)}
        if self.average == "macro":
            return mean(list(defined.values()))
        pos_label, parts = self._form.label_rules[0].pos_label, self._parts()
        positive = 1 if pos_label is None else pos_label
        supports = [
            sum(units for truth, _, units in parts[output]._states[-1].cells() if truth == positive)
            for output in defined
        ]
        return mean(list(defined.values()), [units / 2**64 for units in supports])


class SubsetAccuracy(ShareMetric, name="streammetrics.subset_accuracy"):
    """The share of rows whose outputs are all right. It takes the rows of `MultiOutput`.

    >>> SubsetAccuracy(threshold=0.5).update([[1, 0], [0, 1]], [[0.9, 0.2], [0.6, 0.7]]).result()
    0.5
    """

    family = "labels"
    higher_is_better = True

    threshold: float | None = setting(optional(number()), default=None)
    pos_label: Label | None = setting(optional(plain_label), default=None)
    from_logits: bool = setting(flag, default=False)
    outputs: Sequence[Label] | None = setting(_OUTPUT_NAMES, default=None)
    ignore_index: Label | None = setting(optional(plain_label), default=None, added=True)

    def result(self) -> float:
        return float(self._states[1].mean())

    def _hits(self) -> float:
        return float(self._states[1].total.over(1))

    def _of_one_cell(self) -> Accuracy:
        return Accuracy(**{n: v for n, v in self._settings.items() if n in Accuracy._declared})

    def _make_form(self) -> Form:
        return _output_form(self._of_one_cell()._form, self.outputs, self.ignore_index)

    def _make_states(self) -> tuple[State, ...]:
        accuracy = self._of_one_cell()
        return _output_states(accuracy._states[:1], self._form), _row_scores(accuracy, all_right)


def _output_form(of_a_cell: Form, outputs: Any, ignore_index: Label | None) -> Form:
    check_not_positive("ignore_index", ignore_index, of_a_cell)
    return OutputForm.like(of_a_cell, outputs=outputs, ignore_index=ignore_index)


def _output_states(states: Sequence[State], form: Any) -> State:
    return OutputStates(tuple(map(recipe_of, states)), form.outputs, form.takes_weights)


def _row_scores(metric: Any, score: Callable[..., Any], *settings: Any) -> RowScores:
    return RowScores(metric._states[1].parameters, metric._positive, score, *settings)
