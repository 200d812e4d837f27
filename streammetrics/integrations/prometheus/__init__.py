"""A `prometheus_client` collector for monitors and accumulators."""

from typing import TYPE_CHECKING

from streammetrics.extras import import_extra

if not TYPE_CHECKING:
    import_extra("prometheus_client", "prometheus")

from streammetrics.integrations.prometheus.collector import Collector

__all__ = ["Collector"]
