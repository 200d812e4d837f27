"""A monitor's settings, checked, and the windows that follow from them."""

from typing import Any

from streammetrics.arrays.times import MICROSECONDS, seconds
from streammetrics.core.accumulator import Accumulator
from streammetrics.core.checks import optional, whole
from streammetrics.core.settings import checked
from streammetrics.core.structure import form_of, has_window, keywords_of
from streammetrics.errors import InputError, SettingError
from streammetrics.forms.models import ModelsForm
from streammetrics.monitoring._monitoring import Feed, Join
from streammetrics.monitoring.checkpoint import Settings
from streammetrics.monitoring.join import warn_of_dropped
from streammetrics.monitoring.rows import one_value
from streammetrics.tree.templated import template
from streammetrics.wrappers.grouped import Grouped
from streammetrics.wrappers.time_window import TimeWindow, axis_of


class MonitorSettings:
    """`shown`, `kept` and `unlabelled` are empty windows. Times are microseconds."""

    def __init__(
        self,
        metric: Any,
        length: Any,
        step: Any,
        timeout: Any,
        max_pending: Any,
        lag: Any,
        default_label: Any,
        max_ahead: Any,
        on_prediction: Any,
        corrections: Any,
    ) -> None:
        self.shown = TimeWindow(_grouped("metric", metric), length, step, max_ahead=max_ahead)
        self.form, self.axis = form_of(self.shown), axis_of(self.shown)
        self.default_label = self._default_label(default_label)
        timeout = checked("timeout", length if timeout is None else timeout, seconds)
        if lag is None:  # Younger panes would hold only the labels that came.
            lag = 0 if self.default_label is None else timeout
        self.stored = Settings(
            length=self.shown.length,
            timeout=timeout,
            max_pending=checked("max_pending", max_pending, whole(1)),
            lag=checked("lag", lag, seconds),
        )
        self.lag, self.timeout = (
            round(each * MICROSECONDS) for each in (self.stored["lag"], timeout)
        )
        immature = -(-self.lag // self.axis.step) + 1 if self.lag else 0
        self.span = (self.axis.panes + immature) * self.axis.step
        self.kept = self._kept()
        self.corrections = checked("corrections", corrections, optional(seconds)) or 0
        if self.corrections and has_window(self.shown.metric):
            raise SettingError(
                "corrections cannot take a row back out of a Rolling. Leave that out, since a "
                "Monitor is a window already."
            )
        self.unlabelled = self._unlabelled(on_prediction)
        self.takes_keys = any(map(takes_keys, filter(None, (self.shown, self.unlabelled))))

    def new_join(self, window: TimeWindow, unlabelled: TimeWindow | None) -> Join:
        feeds = feed_of(window), None if unlabelled is None else feed_of(unlabelled)
        limits = self.timeout, self.stored["max_pending"]
        # The rows that wait longest are those that a default label is for.
        on_overflow = None if self.default_label is None else warn_of_dropped
        corrections = round(self.corrections * MICROSECONDS)
        axis, label, model = axis_of(window), self.default_label, self._first_model()
        return Join(*feeds, axis, *limits, label, on_overflow, corrections, model)

    def _first_model(self) -> str | None:
        """Whose predictions `on_prediction` takes, unless it takes those of all models."""
        takes_all = self.unlabelled is not None and isinstance(form_of(self.unlabelled), ModelsForm)
        return self.form.models[0] if isinstance(self.form, ModelsForm) and not takes_all else None

    def _kept(self) -> TimeWindow:
        """The shown window, with the panes that are too young to show."""
        settings: Any = self.shown.settings | {"length": self.span / MICROSECONDS}
        try:
            return TimeWindow(**settings)
        except SettingError:
            raise SettingError(
                f"lag is {self.stored['lag']:g} (with a default_label, it is by default timeout), "
                "but lag and length together may span at most 1,000,000 steps. Use a longer step."
            ) from None

    def _default_label(self, label: Any) -> Any:
        try:
            return None if label is None else one_value(self.form, "y_true", label)
        except InputError as error:
            raise SettingError(f"default_label {error.problem}") from None

    def _unlabelled(self, metric: Any) -> TimeWindow | None:
        if checked("on_prediction", metric, optional(template)) is None:
            return None
        if not form_of(metric).takes_values:
            raise SettingError(
                f"on_prediction is {metric!r}, but it must need no labels, like Distribution()."
            )
        settings: Any = self.shown.settings | {"metric": _grouped("on_prediction", metric)}
        return TimeWindow(**settings)


def feed_of(window: TimeWindow) -> Feed:
    return Feed(window, takes_keys(window))


def takes_keys(window: TimeWindow) -> bool:
    return "key" in keywords_of(window) and not has_window(window.metric)


def _grouped(name: str, given: Any) -> Accumulator:
    metric: Accumulator = checked(name, given, template)
    if "time" in keywords_of(metric):
        raise SettingError(
            f"{name} has a TimeWindow or Fading in it, but a Monitor is a window already."
        )
    if form_of(metric).takes_objects:
        raise SettingError(
            f'{name} takes rows of the kind "object", which a Monitor cannot keep or save. Use a '
            "TimeWindow, or declare the rows as numbers, vectors, lists or text."
        )
    return metric if "group" in keywords_of(metric) else Grouped(metric)
