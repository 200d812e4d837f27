"""A watcher as Prometheus series."""

from collections.abc import Iterator

from prometheus_client import CollectorRegistry, generate_latest, registry
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric

from streammetrics.core.accumulator import Accumulator
from streammetrics.integrations.prometheus import Collector
from streammetrics.results.current import Current
from streammetrics.watch.watcher import Watcher

_PREFIX = "streammetrics_watch"


class Exposition(registry.Collector):
    """The monitor's series, and the watcher's own."""

    def __init__(self, watcher: Watcher, reference: Accumulator | None, confidence: float) -> None:
        self._watcher, self._registry = watcher, CollectorRegistry()
        self._collector = Collector(
            watcher.monitor, reference=reference, confidence=confidence, at=watcher.clock
        )
        self._registry.register(self._collector)
        self._registry.register(self)

    def current(self) -> Current:
        """The results behind the series, for the page to show the same."""
        return self._collector._current()  # noqa: SLF001

    def text(self) -> bytes:
        return generate_latest(self._registry)

    def collect(self) -> Iterator[Metric]:
        counts = self._watcher.tally.counts
        for name, text, count in [
            ("lines", "Lines read.", counts.lines),
            ("bad_lines", "Lines that could not be used.", counts.bad_lines),
            ("possible_losses", "Files truncated or removed unread.", counts.possible_losses),
            ("early_events", "Events applied before slower files were read.", counts.applied_early),
        ]:
            yield CounterMetricFamily(f"{_PREFIX}_{name}", text, count)
        for name, text, count in [
            ("files", "Files followed.", len(self._watcher.folder.files)),
            (
                "waiting_events",
                "Events waiting for slower files.",
                self._watcher.ordering.count,
            ),
        ]:
            yield GaugeMetricFamily(f"{_PREFIX}_{name}", text, count)
