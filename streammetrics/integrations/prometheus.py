"""A `prometheus_client` collector for a monitor or an accumulator."""

import math
import re
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

from streammetrics.core.accumulator import Accumulator
from streammetrics.core.readings import check_confidence
from streammetrics.core.records import path_columns
from streammetrics.core.structure import has_layer, readings
from streammetrics.errors import SettingError
from streammetrics.extras import import_extra
from streammetrics.monitoring.monitor import Monitor
from streammetrics.wrappers.grouped import Grouped
from streammetrics.wrappers.time_window import TimeWindow, moved_on

if not TYPE_CHECKING:
    import_extra("prometheus_client", "prometheus")

from prometheus_client import registry
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric

__all__ = ["Collector"]

_HELP = {
    "value": "The metric's result",
    "interval_low": "Lower end of the confidence interval",
    "interval_high": "Upper end of the confidence interval",
    "bound_low": "The exact value is at least this, whatever the score histogram has lost",
    "bound_high": "The exact value is at most this, whatever the score histogram has lost",
    "support_rows": "Rows behind the value",
}


class Collector(registry.Collector):
    """Exports a monitor, an accumulator, or whatever accumulator a function returns at each scrape.

    With `at=time.time`, a window moves on by that clock even when no rows come.

    >>> from prometheus_client import CollectorRegistry
    >>> from streammetrics import MAE
    >>> metrics = CollectorRegistry()
    >>> metrics.register(Collector(MAE().update(1, 3)))
    >>> metrics.get_sample_value("streammetrics_overall_value", {"metric": "mae"})
    2.0
    """

    def __init__(
        self,
        source: Monitor | Accumulator | Callable[[], Accumulator],
        *,
        prefix: str = "streammetrics",
        confidence: float = 0.95,
        at: Callable[[], Any] | None = None,
    ) -> None:
        if not (isinstance(source, Monitor | Accumulator) or callable(source)):
            raise SettingError(f"source is {source!r}. Pass a Monitor or an accumulator.")
        if not re.fullmatch(r"[a-zA-Z_][a-zA-Z0-9_]*", prefix):
            raise SettingError(f"prefix is {prefix!r}. Use letters, digits and underscores.")
        self._source, self._prefix, self._at = source, prefix, at
        self._confidence = check_confidence(confidence)

    def collect(self) -> Iterator[Metric]:
        scores = self._current()
        if has_layer(scores, Grouped):
            yield from self._gauges(scores, "", "by group")
            scores = scores.overall()
        yield from self._gauges(scores, "overall_", "over all rows")
        if isinstance(self._source, Monitor):
            yield from self._join_series(self._source)

    def _current(self) -> Any:
        source, at = self._source, None if self._at is None else self._at()
        scores: Accumulator
        if isinstance(source, Monitor):
            scores = source.snapshot(at)
        else:
            scores = source if isinstance(source, Accumulator) else source()
        if isinstance(scores, TimeWindow):
            return moved_on(scores, at).window()
        if at is not None:
            raise SettingError("at moves a TimeWindow, which must be the outermost wrapper.")
        return scores

    def _gauges(self, scores: Any, scope: str, description: str) -> Iterator[Metric]:
        families = {
            name: GaugeMetricFamily(f"{self._prefix}_{scope}{name}", f"{text}, {description}.")
            for name, text in _HELP.items()
        }
        for name, path, number in self._samples(scores):
            # NaN would never fire an alert, and would poison every average.
            if not math.isnan(number):
                labels = {label: str(key) for label, key in path_columns(path).items()}
                families[name].add_sample(families[name].name, labels, number)
        return (family for family in families.values() if family.samples)

    def _samples(self, scores: Accumulator) -> Iterator[tuple[str, dict[str, Any], float]]:
        for reading in readings(scores):
            yield "support_rows", reading.path, reading.metric.count
            for path, value, bounds, interval in reading.numbers(self._confidence):
                yield "value", path, value
                for name, ends in (("interval", interval), ("bound", bounds)):
                    if ends:
                        yield f"{name}_low", path, ends[0]
                        yield f"{name}_high", path, ends[1]

    def _join_series(self, monitor: Monitor) -> Iterator[Metric]:
        counts, coverage = monitor.counts(), monitor.coverage()
        for side, pending, duplicates, lost, fate in [
            ("predictions", *counts[1:4], "never_labelled"),
            ("labels", *counts[4:], "orphan"),
        ]:
            settled = CounterMetricFamily(
                f"{self._prefix}_{side}", f"Settled {side}, by outcome.", labels=["outcome"]
            )
            for outcome, count in {
                "joined": counts.joined,
                "duplicate": duplicates,
                fate: lost,
            }.items():
                settled.add_metric([outcome], count)
            yield settled
            yield GaugeMetricFamily(f"{self._prefix}_pending_{side}", f"Waiting {side}.", pending)
        if not math.isnan(coverage):
            text = "Share of the window's predictions that have a label."
            yield GaugeMetricFamily(f"{self._prefix}_label_coverage_ratio", text, coverage)
