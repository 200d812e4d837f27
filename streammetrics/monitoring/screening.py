"""Refuses a prediction when it is logged, if the metric would refuse it whatever its label."""

from collections.abc import Iterator, Mapping
from typing import Any

from streammetrics.core.structure import check_rows, form_of
from streammetrics.errors import InputError, SettingError
from streammetrics.forms.elements import ElementForm
from streammetrics.forms.form import Form
from streammetrics.forms.models import ModelsForm
from streammetrics.forms.outputs import OutputForm
from streammetrics.forms.queries import QueryForm
from streammetrics.forms.unlabelled import NO_TRUTH
from streammetrics.monitoring._monitoring import Feed
from streammetrics.monitoring.rows import can_be_stacked


class Screen:
    """Tries predictions with made-up truths, starting with the last that worked."""

    def __init__(self, feed: Feed, default_label: Any) -> None:
        self._feed, self._form = feed, form_of(feed.window)
        self._default_label = NO_TRUTH if self._form.takes_values else default_label
        self._truth = 1 if self._default_label is None else self._default_label
        if default_label is not None and self._form.takes_plain_rows:
            self._check_default_label()

    def check_all(self, predictions: list[Any], is_after_gap: bool) -> None:
        if self._feed.admits(self._truth, predictions):
            return
        self._check_numbered(predictions[:1], is_after_gap)
        truths = [self._truth] * len(predictions)
        if not can_be_stacked(self._form) or self._refusal(truths, predictions, is_after_gap):
            self._check_numbered(predictions, is_after_gap)

    def check(self, prediction: Any, is_after_gap: bool) -> None:
        """After a gap that will empty the window, its labels need not go with the prediction."""
        if prediction is None or self._feed.admits(self._truth, [prediction]):
            return
        if self._default_label is not None:
            if error := self._refusal(self._default_label, prediction, is_after_gap):
                is_label = error.argument == "y_true"
                raise InputError(error.problem, "default_label") if is_label else error
            return
        errors = []
        for truth in _plausible_truths(self._form, prediction):
            if not (error := self._refusal(truth, prediction, is_after_gap)):
                self._truth = truth
                return
            errors.append(error)
        for error in errors:
            if error.argument == "y_pred":
                raise error

    def _check_default_label(self) -> None:
        label = self._default_label
        scores = {label: 1.0} if isinstance(label, str | int) else label
        errors = [self._refusal(label, each, is_after_gap=True) for each in (0.5, label, scores)]
        if all(errors) and (error := errors[0]) and error.argument == "y_true":
            raise SettingError(f"default_label {error.problem}")

    def _check_numbered(self, predictions: list[Any], is_after_gap: bool) -> None:
        for row, prediction in enumerate(predictions):
            try:
                self.check(prediction, is_after_gap)
            except InputError as error:
                raise error.at(row) from None

    def _refusal(self, truth: Any, prediction: Any, is_after_gap: bool) -> InputError | None:
        try:
            check_rows(self._feed.window, truth, prediction, beside_its_rows=not is_after_gap)
        except InputError as error:
            return error
        return None


def _plausible_truths(form: Form, prediction: Any) -> Iterator[Any]:
    """If the prediction is fine, it goes with one of these. Nothing, if only the label can tell."""
    if isinstance(form, ModelsForm):
        by_model = prediction.values() if isinstance(prediction, Mapping) else [prediction]
        for own in by_model:
            yield from () if own is None else _plausible_truths(form.of_one_model, own)
    elif isinstance(form, OutputForm):
        for label in (*form.declared_labels[:1], 1):
            yield dict.fromkeys(prediction, label) if isinstance(prediction, Mapping) else {}
        yield prediction
    elif isinstance(form, QueryForm):
        yield from () if form.lists == "scores" else [{}]
    elif isinstance(form, ElementForm):  # The truth says which elements count.
        return
    elif form.takes_plain_rows:
        own = next(iter(prediction), 1) if isinstance(prediction, Mapping) else prediction
        yield from (*form.declared_labels[:1], 1, *([] if isinstance(own, list) else [own]), "a")
    else:
        yield prediction
        yield "a"
