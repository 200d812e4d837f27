"""The collector: its settings, and what it exports at a scrape."""

import inspect
import re
from collections.abc import Callable, Iterator, Mapping
from itertools import chain

from prometheus_client import registry
from prometheus_client.core import Metric

from streammetrics.arrays.times import MICROSECONDS, Duration, Time, seconds
from streammetrics.core.accumulator import Accumulator
from streammetrics.core.readings import check_confidence
from streammetrics.core.settings import checked
from streammetrics.core.structure import version_of
from streammetrics.errors import SettingError
from streammetrics.integrations.prometheus import samples
from streammetrics.integrations.prometheus.families import Sample, check_labels, families_of
from streammetrics.reports.references import Reference
from streammetrics.results.current import Current, Latest, Source, check_source
from streammetrics.values.scalars import quote


class Collector(registry.Collector):
    """Exports a monitor, an accumulator, a list of either, or what a function returns at a scrape.

    With `at=time.time`, a window moves on by that clock even when no rows come. `lag` is for a
    monitor's snapshots that came as bytes, which do not hold it. `reference` adds drift and
    estimates. Collectors with different constant `labels` can share a prefix in one registry.

    >>> from prometheus_client import CollectorRegistry
    >>> from streammetrics import MAE
    >>> metrics = CollectorRegistry()
    >>> metrics.register(Collector(MAE().update(1, 3)))
    >>> metrics.get_sample_value("streammetrics_overall_value", {"metric": "mae"})
    2.0
    """

    def __init__(
        self,
        source: Source | Callable[[], Source],
        *,
        prefix: str = "streammetrics",
        confidence: float = 0.95,
        at: Callable[[], Time | None] | None = None,
        lag: Duration | None = None,
        reference: Accumulator | None = None,
        labels: Mapping[str, str] | None = None,
    ) -> None:
        if not callable(source):
            check_source(source)
        if not (isinstance(prefix, str) and re.fullmatch(r"[a-zA-Z_][a-zA-Z0-9_]*", prefix)):
            raise SettingError(f"prefix is {prefix!r}. Use letters, digits and underscores.")
        if not (at is None or callable(at)):
            raise SettingError(f"at is {quote(at)}, but it must be a function, such as time.time.")
        if lag is not None and at is None:
            raise SettingError("lag is how far the window trails a clock. Also pass at=time.time.")
        self.prefix, self.labels = prefix, check_labels({} if labels is None else labels)
        lag = None if lag is None else round(checked("lag", lag, seconds) * MICROSECONDS)
        self._source, self._at, self._latest = source, at, Latest(check_confidence(confidence), lag)
        self._kept: tuple[object, list[Sample]] = None, []
        self._reference = reference
        if reference is not None:
            Reference(reference)  # which refuses one that has nothing to compare with
        if not callable(source) and (self.labels or reference is not None):
            list(self.samples())  # Refuse what does not fit the source now, and not at each scrape.

    def describe(self) -> list[Metric]:
        """The names to reserve in a registry. It does not read the source."""
        others = [each for each in self._sharing_prefix() if each is not self]
        if any(each.labels == self.labels for each in others):
            raise SettingError(
                f"Duplicated timeseries: this registry has a Collector with prefix={self.prefix!r} "
                f"and labels={self.labels}. Give this one other labels=, or another prefix=."
            )
        return [] if others else list(families_of(self.prefix, ()))

    def collect(self) -> Iterator[Metric]:
        """A page may name a series only once, so the first with a prefix exports for all."""
        sharing = self._sharing_prefix()
        exported = [self] if self not in sharing else sharing if sharing[0] is self else []
        families = families_of(self.prefix, chain(*(each.samples() for each in exported)))
        return (family for family in families if family.samples)

    def samples(self) -> Iterator[Sample]:
        """This collector's numbers as of now, named without the prefix."""
        now, reference, (kept, found) = self._current(), self._reference, self._kept
        version = now.scores, None if reference is None else version_of(reference)
        if kept != version:
            found = list(
                samples.of_results(now, None if reference is None else Reference(reference))
            )
            self._kept = version, found
        of_joins = samples.of_joins(now.monitors, now.at) if now.monitors else ()
        for sample in chain(found, of_joins):
            yield sample.with_labels(self.labels)

    def _current(self) -> Current:
        source = self._source() if callable(self._source) else self._source
        return self._latest.read(source, None if self._at is None else self._at())

    def _sharing_prefix(self) -> list["Collector"]:
        ours = (each for each in _collectors_of_caller() if isinstance(each, Collector))
        return [each for each in ours if each.prefix == self.prefix]


def _collectors_of_caller() -> list[object]:
    """The collectors of the registry that is calling, oldest first; none if no registry is.

    A registry neither tells a collector about itself, nor merges series of one name from several
    collectors, and a page that repeats a name is invalid. So it has to be found on the stack.
    """
    frame = inspect.currentframe()
    while frame and frame.f_globals is not vars(registry):
        frame = frame.f_back
    if frame is None:
        return []
    caller = frame.f_locals["self"]
    if isinstance(caller, registry.RestrictedRegistry):
        caller = caller._registry  # noqa: SLF001
    return list(caller._collector_to_names)  # noqa: SLF001
