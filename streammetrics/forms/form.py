"""What one row is. Each metric declares it once, and whatever handles rows asks its form."""

import operator
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, fields
from functools import cached_property, reduce
from typing import Any, Literal, NamedTuple, Self, TypeAlias, get_args

import numpy as np

from streammetrics.arrays.adapters import to_array, with_own_labels
from streammetrics.arrays.class_names import frame_row_scores
from streammetrics.batch._batch import Batch, Doubt, DoubtFinder
from streammetrics.errors import InputError
from streammetrics.forms.doubts import Check, rounded_down
from streammetrics.forms.plain import read_batch
from streammetrics.forms.texts import read_texts, read_texts_as_labels
from streammetrics.forms.unlabelled import read_values
from streammetrics.values.scalars import (
    Label,
    UnusableValueError,
    is_scalar,
    plain_logit,
    plain_scalar,
    plain_scores,
    refusal,
)

# Where the metrics of a collection differ, the role that is listed first holds.
Truth: TypeAlias = Literal["references", "label", "number", "none"]
Prediction: TypeAlias = Literal["hypothesis", "scores", "label", "cluster", "number"]

LabelReading: TypeAlias = Literal[
    "label", "top class", "cluster", "binary score", "class scores", "any score", "category"
]


class LabelRule(NamedTuple):
    """What a metric of labels reads from `y_pred`, and which labels it allows.

    A "label" is given, or is the best of class scores; a "top class" is only the latter. Under
    `binary` and without `pos_label`, labels must be 0/1 or -1/1. A "category" has no truth.
    """

    reading: LabelReading
    binary: bool = False
    pos_label: Label | None = None
    labels: tuple[Label, ...] | None = None

    @property
    def prediction(self) -> Prediction:
        return self.reading if self.reading == "label" or self.reading == "cluster" else "scores"


@dataclass(frozen=True)
class Form:
    """A shape that needs a reader of its own is a subclass, which overrides `read`."""

    truth: Truth
    prediction: Prediction
    label_rules: tuple[LabelRule, ...] = ()
    omits_missing: bool = False
    unweighted_metric: str | None = None  # the name of one that takes no weights
    logits: bool = False  # so that a class score may be -inf
    one_reference: bool = False
    doubts: int = Doubt.NONE  # a bit for each thing to warn of
    thresholds: frozenset[float] = frozenset()  # that scores are compared with
    checks: tuple[Check, ...] = ()  # for doubts that take Python to find

    @classmethod
    def like(cls, form: "Form", **more: Any) -> Self:
        """This shape of rows, for a metric that has that form."""
        return cls(**{field.name: getattr(form, field.name) for field in fields(Form)}, **more)

    @classmethod
    def shared_by(cls, forms: Sequence[Self]) -> Self:
        """The rows that suit all of these."""
        return cls(
            truth=min((form.truth for form in forms), key=get_args(Truth).index),
            prediction=min((form.prediction for form in forms), key=get_args(Prediction).index),
            label_rules=tuple(dict.fromkeys(rule for form in forms for rule in form.label_rules)),
            omits_missing=all(form.omits_missing for form in forms),
            unweighted_metric=next(filter(None, (form.unweighted_metric for form in forms)), None),
            logits=all(form.logits for form in forms),
            one_reference=any(form.one_reference for form in forms),
            doubts=reduce(operator.or_, (form.doubts for form in forms)),
            thresholds=frozenset().union(*(form.thresholds for form in forms)),
            checks=tuple(dict.fromkeys(check for form in forms for check in form.checks)),
        )

    @cached_property
    def is_text(self) -> bool:
        return self.truth == "references"

    @cached_property
    def takes_values(self) -> bool:
        """Whether a row has no truth, so that `update` takes just `values`."""
        return self.truth == "none"

    @cached_property
    def takes_objects(self) -> bool:
        """Whether a row may be anything, so that it can neither come alone nor be stored."""
        return False

    @cached_property
    def takes_plain_rows(self) -> bool:
        """Whether two scalars are a row and two arrays a batch, as compiled code reads them."""
        return type(self) is Form and not self.is_text

    @property
    def declared_labels(self) -> list[Label]:
        """The labels that `labels=` and `pos_label=` name."""
        named = (x for rule in self.label_rules for x in (*(rule.labels or ()), rule.pos_label))
        return [label for label in dict.fromkeys(named) if label is not None]

    @cached_property
    def classes(self) -> tuple[Label, ...]:
        """What `labels=` lists, unless it is not set or differs between metrics."""
        listed = {rule.labels for rule in self.label_rules if rule.labels}
        return listed.pop() if len(listed) == 1 else ()

    @cached_property
    def takes_weights(self) -> bool:
        return self.unweighted_metric is None

    @cached_property
    def doubt_finder(self) -> DoubtFinder:
        rounded = [score for threshold in self.thresholds for score in rounded_down(threshold)]
        return DoubtFinder(self.doubts | (Doubt.ROUNDED if rounded else Doubt.NONE), rounded)

    def check_weights_allowed(self, sample_weight: Any) -> None:
        if sample_weight is not None and not self.takes_weights:
            problem = f"was given, but {self.unweighted_metric} takes no weights. Leave it out."
            raise InputError(problem, "sample_weight")

    def read(self, y_true: Any, y_pred: Any, sample_weight: Any = None) -> Batch:
        """The arguments of `update`, one row or many, as a checked batch."""
        self.check_weights_allowed(sample_weight)
        omit = self.omits_missing
        if self.is_text:
            if self.label_rules:
                return read_texts_as_labels(y_true, y_pred, omit=omit)
            return read_texts(y_true, y_pred, omit=omit, one_reference=self.one_reference)
        if self.takes_values:
            return read_values(y_pred, sample_weight, omit=omit)
        return read_batch(
            y_true, y_pred, sample_weight, omit=omit, logits=self.logits, classes=self.classes
        )

    def skipped_alike(self, batches: Sequence[Batch]) -> Sequence[Batch]:
        """Batches of the same rows, each skipping whatever any of them skips."""
        if not any(batch.skipped for batch in batches):
            return batches
        missing = np.isnan(np.sum([batch.weights_or_ones() for batch in batches], axis=0))
        return [batch.skipping(missing) for batch in batches]

    def as_batch(self, values: Any) -> Any:
        """Values that are known to be a batch, as `update` is sure to take them for one."""
        return values

    def one_row(self, entry: Any) -> Any:
        """One entry of a batch's `y_true` or `y_pred`, as `update` takes a single row."""
        return entry

    def truths_for(self, prediction: Any) -> Iterator[Any]:
        """A sound prediction goes with one of these. Nothing, if only its own truth can tell."""
        if not self.takes_plain_rows:
            yield from (prediction, "a")
            return
        own = next(iter(prediction), 1) if isinstance(prediction, Mapping) else prediction
        yield from (*self.declared_labels[:1], 1, *([] if isinstance(own, list) else [own]), "a")

    def read_value(self, argument: str, value: Any) -> Any:
        """One row's `y_true` or `y_pred`, as plain data that the caller cannot change later."""
        if argument == "y_pred":
            value = frame_row_scores(value, self.classes)
        try:
            plain = self._plain(argument, with_own_labels(value))
        except UnusableValueError as error:
            raise refusal(argument, None, value, str(error)) from None
        if self.is_text and argument == "y_pred" and isinstance(plain, list) and len(plain) == 1:
            plain = plain[0]
        # A list is one row's references or class scores. Elsewhere it would be read as a batch.
        if isinstance(plain, list) and argument != ("y_true" if self.is_text else "y_pred"):
            problem = "but an id stands for one row. Log each by itself."
            raise refusal(argument, None, value, problem)
        if plain is None and not self.omits_missing:
            raise InputError.missing(argument)
        return plain

    def _plain(self, argument: str, value: Any) -> Any:
        read_score = plain_logit if self.logits else plain_scalar
        if isinstance(value, Mapping):
            return plain_scores(value, read_score)
        if is_scalar(value):
            return plain_scalar(value)
        items = list(map(read_score, to_array(argument, value).tolist()))
        known = [item for item in items if item is not None]
        # A sentence may lack some of its references, but a row needs all of its class scores.
        return known if known == items or (self.is_text and known) else None
