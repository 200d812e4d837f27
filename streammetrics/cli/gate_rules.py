"""What `--max-drop`, `--require` and `--min-rows` ask of each metric."""

import argparse
import re
from argparse import Namespace
from collections.abc import Collection as Names
from typing import Any, NamedTuple

from streammetrics.cli.parsing import finite_number, last_of
from streammetrics.cli.specs import SHORT_NAMES
from streammetrics.core.structure import layers_of
from streammetrics.errors import SettingError
from streammetrics.metrics.values import Mean
from streammetrics.tables.models import models_of
from streammetrics.values.display import printable
from streammetrics.wrappers.collection import Collection


class MaxDrop(NamedTuple):
    limit: float
    higher_is_better: bool


class Requirement(NamedTuple):
    metric: str
    sign: str  # ">=" or "<="
    limit: float

    def __str__(self) -> str:
        return f"{self.metric}{self.sign}{self.limit:g}"


class Gate(NamedTuple):
    """Metrics have their names in a summary."""

    drops: dict[str, MaxDrop]
    requirements: list[Requirement]
    min_rows: int = 0
    shared_drop: float | None = None


def max_drop(text: str) -> tuple[str, float]:
    """The metric, if one is named, and its limit."""
    metric, _, limit = text.rpartition("=")
    return metric.strip(), finite_number(limit)


def requirement(text: str) -> Requirement:
    if parts := re.fullmatch(r"(.+)([<>]=)([^<>]+)", text):
        return Requirement(parts[1].strip(), parts[2], finite_number(parts[3]))
    raise argparse.ArgumentTypeError(
        f"{text!r} is not like 'roc_auc>=0.8' or 'brier<=0.1'. In a shell, put quotes around it"
    )


def gate_of(accumulator: Any, typed_name: str | None, options: Namespace) -> Gate | None:
    """It refuses what no rows could settle, so it can be called before any are read."""
    if not (options.max_drop or options.require):
        if options.min_rows is not None:
            raise SettingError("--min-rows needs a gate: --max-drop or --require.")
        return None
    metrics = {typed_name or accumulator.name: accumulator}
    for layer in layers_of(accumulator):
        if isinstance(layer, Collection):
            metrics = {name: layer[name] for name in layer}
    required = [
        own._replace(metric=metric_named(own.metric, metrics)) for own in options.require or ()
    ]
    if not options.max_drop:
        return Gate({}, required, options.min_rows or 0)
    if not models_of(accumulator):
        raise SettingError("--max-drop needs a comparison. Save one with `compare --save`.")
    given: dict[str, list[float]] = {}
    for name, limit in options.max_drop:
        given.setdefault(name and metric_named(name, metrics), []).append(limit)
    limits = {name: last_of("--max-drop", own) for name, own in given.items()}
    drops = {name: _drop_of(name, metric, limits) for name, metric in metrics.items()}
    return Gate(drops, required, options.min_rows or 0, limits.get(""))


def _drop_of(name: str, metric: Any, limits: dict[str, float]) -> MaxDrop:
    if metric.higher_is_better is None:
        raise SettingError(
            f"--max-drop cannot judge {printable(name)}, for which neither higher nor lower "
            f"is better. {_remedy(metric)}"
        )
    if (limit := limits.get(name, limits.get(""))) is None:
        raise SettingError(
            f"--max-drop has no limit for {printable(name)}. Give it one, or add a plain "
            "--max-drop X for all that have none."
        )
    return MaxDrop(limit, metric.higher_is_better)


def _remedy(metric: Any) -> str:
    if isinstance(metric, Mean):
        return "For ready-made scores, use -m mean_score, with their range as low= and high=."
    if "higher_is_better" in metric.settings:
        return "Say which is, with higher_is_better=true or false among its settings."
    return "Compare it in a run of its own."


def metric_named(typed: str, names: Names[str]) -> str:
    """The metric that is spelled so, or else the only one of that name, whatever its settings."""
    wanted = _loosely(typed)
    found = [name for name in names if name == typed]
    found = found or [name for name in names if _loosely(name) == wanted]
    found = found or [name for name in names if _loosely(name).partition("(")[0] == wanted]
    if len(found) != 1:
        raise SettingError(
            f"{typed!r} is not exactly one of the metrics: "
            f"{', '.join(map(printable, names))}. Spell it as it is there."
        )
    return found[0]


def _loosely(spec: str) -> str:
    name, *settings = spec.strip().lower().partition("(")
    return re.sub(r"""[\s_'"]""", "", "".join([SHORT_NAMES.get(name, name), *settings]))
