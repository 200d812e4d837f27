"""`--weight-kind`: intervals and tests depend on what a weight stands for."""

import warnings
from typing import Any

from streammetrics.core.readings import has_own_interval
from streammetrics.core.structure import layers_of, readings
from streammetrics.errors import WeightWarning
from streammetrics.wrappers.comparison import Comparison
from streammetrics.wrappers.jackknife import Jackknife

_UNKNOWN_KIND = (
    "Intervals and tests read each weight as a number of rows. If it is an amount or a cost, they "
    "are far too sure. Score with --weight-kind importance, or else with --weight-kind count."
)


def check_weight_kind(accumulator: Any, kind: str | None) -> list[str]:
    """Warns, and returns the warning for a page. Call it before weighted intervals are shown."""
    cautions = [_UNKNOWN_KIND] if kind is None and _reads_counts(accumulator) else []
    for caution in cautions:
        warnings.warn(caution, WeightWarning, stacklevel=1)
    if cautions or kind == "count":  # The library would ask the same, in Python's terms.
        warnings.simplefilter("ignore", WeightWarning)
    return cautions


def _reads_counts(accumulator: Any) -> bool:
    layers = layers_of(accumulator)
    if any(
        isinstance(layer, Comparison) or (isinstance(layer, Jackknife) and not layer.keep_own)
        for layer in layers
    ):
        return False
    return any(has_own_interval(reading.metric) for reading in readings(layers[-1]))
