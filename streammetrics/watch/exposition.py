"""A watcher as Prometheus series."""

from collections.abc import Callable, Iterator
from itertools import chain

from prometheus_client import CollectorRegistry, generate_latest, registry
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric

from streammetrics.integrations.prometheus import Collector, samples
from streammetrics.integrations.prometheus.families import Sample
from streammetrics.watch.live import Live, Shifts, Showing
from streammetrics.watch.watcher import Watcher
from streammetrics.wrappers.parts import groups_of

MOST_FEATURE_SAMPLES = 2000  # pairs of a feature and a group, each of which has up to 12 series

_PREFIX = "streammetrics_watch"


class _LiveCollector(Collector):
    def __init__(self, watcher: Watcher, read: Callable[[], Live], showing: Showing) -> None:
        self._read, self._showing = read, showing
        self._of_features: tuple[Shifts | None, list[Sample]] = None, []
        super().__init__(watcher.monitor)

    def samples(self) -> Iterator[Sample]:
        live = self._read()
        if self._kept[0] is not live.current.scores:
            found = list(samples.of_results(live.current, self._showing.of_predictions))
            found += samples.of_challengers(live.comparison) if live.comparison else ()
            self._kept = live.current.scores, found
        if live.features and self._of_features[0] is not live.features:
            self._of_features = live.features, list(_of_features(live.features))
        of_joins = samples.of_joins(live.current.monitors, live.current.at)
        return chain(self._kept[1], self._of_features[1], of_joins)


def _of_features(features: Shifts) -> Iterator[Sample]:
    """Past the limit, groups that drifted keep their series first, and then the largest."""
    segments = features.survey.segments
    rows = {} if segments is None else {key: own.count for key, own in groups_of(segments).items()}
    drifted = {path.get("group") for path, drift in features.drifts if drift.drifted}
    room = MOST_FEATURE_SAMPLES // max(sum("group" not in path for path, _ in features.drifts), 1)
    kept = set(sorted(rows, key=lambda group: (group not in drifted, -rows[group]))[:room])
    found = (
        ({"feature" if level == "metric" else level: key for level, key in path.items()}, drift)
        for path, drift in features.drifts
        if "group" not in path or path["group"] in kept
    )
    yield from samples.of_drifts(
        found, [own for own in features.rolled_up if own in kept], "feature_"
    )
    yield Sample("feature_drift_omitted_groups", {}, len(rows) - len(kept))


class Exposition(registry.Collector):
    """The monitor's series, and the watcher's own."""

    def __init__(self, watcher: Watcher, read: Callable[[], Live], showing: Showing) -> None:
        self._watcher, self._registry = watcher, CollectorRegistry()
        self._registry.register(_LiveCollector(watcher, read, showing))
        self._registry.register(self)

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
