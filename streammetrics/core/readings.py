"""One metric inside an accumulator, with the path that leads to it."""

import math
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

from streammetrics.core.checks import number
from streammetrics.core.settings import Configured, checked
from streammetrics.errors import IntervalWarning, SettingError, WeightWarning, warn

Interval = tuple[float, float]


class Reading(NamedTuple):
    """`path` names the way to `metric`, as in `{"group": "fr", "metric": "f1"}`.

    Answers are shaped as the metric's result: one, or a dict of them by label.
    """

    path: dict[str, Any]
    metric: Any  # a metric, or a stand-in that has one as `plain`; it must not be changed
    # From a wrapper around it. Both also take `share=`: how much a row counts, if they fade.
    jackknife: Callable[..., Any] | None = None  # gives the uncertainty
    difference: Callable[..., Any] | None = None  # takes a confidence, and a horizon or None

    @property
    def plain(self) -> Any:
        """The metric or the one behind its stand-in, for its settings, range and direction."""
        metric = self.metric
        while not isinstance(metric, Configured):
            metric = metric.plain
        return metric

    def bounds(self) -> Any:
        return self._method("bounds")()

    def interval(self, confidence: float) -> Any:
        if self.jackknife is None:
            return self._method("interval")(confidence)
        self.warn_if_biased()
        return for_each_label(self.jackknife(), lambda each: each.interval(confidence))

    def reported_interval(self, confidence: float) -> Any:
        """The interval, or None if there is none that a report should show."""
        if not self.plain._is_biased:
            with suppress(SettingError):
                if self.jackknife is None:
                    return self.interval(confidence)
                return for_each_label(self.jackknife(), lambda own: _reported(own, confidence))
        return None

    def uncertainty(self) -> Any:
        """What has the result's `error` and `freedom`; None if the metric has only an interval."""
        if self.plain._is_biased:
            raise SettingError(_BIASED.format(type(self.plain).__name__))
        if self.jackknife is not None:
            return self.jackknife()
        return own_uncertainty(self.metric) if hasattr(self.metric, "_uncertainty") else None

    def unweighted_uncertainty(self) -> Any:
        """The metric's own `_uncertainty`, if its rows have neither weights nor keys; else None."""
        if not hasattr(self.metric, "_uncertainty") or has_weights(self.metric):
            return None
        if self.jackknife and any(own.is_keyed for own in by_label(self.jackknife()).values()):
            return None
        with suppress(SettingError):
            return self.metric._uncertainty()
        return None

    def details(self) -> Any:
        return self._method("details")()

    def warn_if_biased(self) -> None:
        if self.plain._is_biased:
            warn(IntervalWarning(_BIASED.format(type(self.plain).__name__)))

    def without(self, level: str) -> "Reading":
        return self._replace(path={name: key for name, key in self.path.items() if name != level})

    def path_to(self, label: Any) -> dict[str, Any]:
        return self.path if label is None else self.path | {"class": label}

    def _method(self, name: str) -> Any:
        if hasattr(self.metric, name):
            return getattr(self.metric, name)
        if name == "interval":
            raise SettingError(needs_jackknife(type(self.plain)))
        raise SettingError(f"{type(self.plain).__name__} has no {name}().")


_BIASED = (
    "{} is biased upward, by more with few rows and many distinct scores, so its intervals and "
    "tests often mislead. Brier and LogLoss have no such bias."
)
_WEIGHTS_AS_COUNTS = (
    "This interval or test reads each weight as a number of rows, but some are fractions, so it "
    "may be far too sure. For importance or cost weights, wrap the metric in Jackknife "
    "(--weight-kind importance)."
)


def check_confidence(confidence: object) -> float:
    return float(checked("confidence", confidence, number(0, 1, ends=False)))


def needs_jackknife(kind: type) -> str:
    return f"{kind.__name__} has no interval() of its own here. Wrap it in Jackknife."


def has_own_interval(metric: Any) -> bool:
    try:
        Reading({}, metric.empty() if hasattr(metric, "_part") else metric).interval(0.95)
    except SettingError:
        return False
    return True


def own_interval(metric: Any, confidence: float) -> Any:
    return for_each_label(own_uncertainty(metric), lambda each: each.interval(confidence))


def own_uncertainty(metric: Any) -> Any:
    """Wilson's and DeLong's methods read a weight as a number of rows."""
    known = metric._uncertainty()
    if has_weights(metric):
        counts = (count for each in by_label(known).values() for count in each.counts)
        if has_fractional_weights(metric) or any(count % 1 for count in counts):
            warn(WeightWarning(_WEIGHTS_AS_COUNTS))
    return known


def has_weights(metric: Any) -> bool:
    tally = metric._tally
    return bool(tally.units != tally.rows << 64)


def has_fractional_weights(metric: Any) -> bool:
    """As far as the total shows it."""
    tally = metric._tally
    return bool(tally.units % 2**64 or tally.units < tally.rows << 64)


def _reported(uncertainty: Any, confidence: float) -> Interval:
    """Where no warning reaches the reader, a point would pass for certainty."""
    interval: Interval = (math.nan, math.nan)
    return interval if uncertainty.says_nothing else uncertainty.interval(confidence)


def by_label(answer: Any) -> dict[Any, Any]:
    """An answer as a dict, where one that is not by label has the key None."""
    return answer if isinstance(answer, dict) else {None: answer}


def as_answer(answers: dict[Any, Any]) -> Any:
    """Undo `by_label`."""
    return answers.get(None, answers)


def for_each_label(answer: Any, change: Callable[[Any], Any]) -> Any:
    if isinstance(answer, dict):
        return {label: change(each) for label, each in answer.items()}
    return change(answer)
