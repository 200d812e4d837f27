"""All that a watcher shows at one moment, computed once for every output."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

from streammetrics.core.locks import new_lock
from streammetrics.decisions.drift import Drift
from streammetrics.reports.references import Reference
from streammetrics.reports.survey import Survey
from streammetrics.results.current import Current, Latest
from streammetrics.results.drift import drift_fields
from streammetrics.results.summary import Summary, group_name, summarize
from streammetrics.results.views import Results
from streammetrics.watch.monitor import WatchedMonitor


class Showing(NamedTuple):
    """What the options say about the outputs."""

    by: Sequence[str] = ()
    confidence: float = 0.95
    of_predictions: Reference | None = None
    of_features: Reference | None = None
    typed_name: str | None = None
    with_intervals: bool = False
    title: str | None = None
    cautions: Sequence[str] = ()


class Shifts:
    """Some rows against their reference."""

    def __init__(self, reference: Reference, rows: Results, is_grouped: bool) -> None:
        self.reference, self.survey = reference, Survey(rows if is_grouped else rows.overall)

    @cached_property
    def drifts(self) -> list[tuple[dict[str, Any], Drift]]:
        return self.reference.drifts(self.survey) if self.reference.has_values else []

    @cached_property
    def rolled_up(self) -> dict[Any, tuple[str, ...]]:
        return self.reference.rolled_up(self.survey) if self.reference.has_values else {}

    def summary(self) -> Summary:
        """As `streammetrics drift` has it."""
        summary: Summary = {"count": self.survey.accumulator.count, "drift": {}}
        for path, drift in self.drifts:
            part = summary
            if "group" in path:
                blank: Summary = {"drift": {}, "rolled_up_to": self.rolled_up.get(path["group"])}
                part = summary.setdefault("groups", {}).setdefault(group_name(path["group"]), blank)
            part["drift"][path["metric"]] = drift_fields(drift)
        return summary


class Live(NamedTuple):
    current: Current
    shown: Results  # the scores as `--once` prints them
    comparison: Results | None
    predictions: Shifts | None
    features: Shifts | None

    def estimates(self) -> list[tuple[dict[str, Any], float]] | None:
        """Of the shown metrics, from scores alone. None if the reference allows none."""
        own = self.predictions
        if own is None or (metrics := own.reference.estimable_in(self.shown.accumulator)) is None:
            return None
        return own.reference.estimates(metrics, own.survey)

    def additions(self, showing: Showing) -> Summary:
        """What JSON has beside the scores."""
        shifts = {"predictions": self.predictions, "features": self.features}
        additions = {name: own.summary() for name, own in shifts.items() if own}
        if self.comparison is not None:
            additions["comparison"] = summarize(self.comparison, None, showing.with_intervals)
        return additions


class LiveReader:
    """It gives the same parts again while their rows and windows stay the same."""

    def __init__(self, monitor: WatchedMonitor, showing: Showing) -> None:
        self._monitor, self._showing, self._lock = monitor, showing, new_lock()
        self._latest = Latest(showing.confidence)
        self._kept: Live | None = None
        self._version_of_features: object = None

    def read(self, at: Any) -> Live:
        with self._lock:
            now, kept, showing = self._latest.read(self._monitor, at), self._kept, self._showing
            if kept is None or kept.current.scores is not now.scores:
                comparison, reference = self._monitor.comparison(at), showing.of_predictions
                unlabelled = now.predictions or now.scores
                kept = Live(
                    now,
                    self._without_panes(now.scores.accumulator),
                    None if comparison is None else self._without_panes(comparison),
                    Shifts(reference, unlabelled, bool(showing.by)) if reference else None,
                    kept and kept.features,
                )
            version, profiles = self._monitor.features(at, self._version_of_features)
            if profiles is not None and showing.of_features:
                features = Shifts(showing.of_features, Results(profiles), bool(showing.by))
                kept = kept._replace(features=features)
            self._kept, self._version_of_features = kept._replace(current=now), version
            return self._kept

    def _without_panes(self, window: Any) -> Results:
        rows = window.window()
        return Results(rows if self._showing.by else rows.overall(), self._showing.confidence)
