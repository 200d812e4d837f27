"""Refuses a prediction when it is logged, if the metric would refuse it whatever its label."""

from typing import Any

from streammetrics.core.structure import check_rows, form_of
from streammetrics.errors import InputError, SettingError
from streammetrics.forms.unlabelled import NO_TRUTH
from streammetrics.monitoring._monitoring import Feed
from streammetrics.monitoring.rows import can_be_stacked


class Screen:
    """It uses the checks of whole rows, so that it never refuses what the join would take."""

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
        for truth in self._form.truths_for(prediction):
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
