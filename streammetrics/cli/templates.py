"""The empty accumulator that the metrics on a command line stand for."""

from argparse import Namespace
from typing import Any

from streammetrics.cli.specs import parse_metric
from streammetrics.core.metric import Metric
from streammetrics.core.readings import has_own_interval
from streammetrics.core.structure import form_of, keywords_of, readings
from streammetrics.errors import SettingError
from streammetrics.wrappers.collection import Collection
from streammetrics.wrappers.elementwise import Elementwise
from streammetrics.wrappers.jackknife import Jackknife
from streammetrics.wrappers.multi_output import MultiOutput


def build_template(options: Namespace) -> tuple[Any, str | None]:
    """The empty accumulator, and its name as typed unless a collection holds the names."""
    defaults = {"nan_policy": "omit"} if options.omit_missing else {}
    own = options.own_metrics
    metrics: dict[str, Any] = {
        spec: parse_metric(spec, own, **defaults) for spec in options.metrics
    }
    for spec, metric in metrics.items():
        if options.mean:
            _check_has_mean(spec, metric, options)
        if options.qrels:
            if getattr(metric, "family", None) != "retrieval":
                raise SettingError(f"{spec} does not score queries. Try ndcg, map or mrr.")
            metrics[spec] = parse_metric(spec, own, ties="trec", **defaults)
        if options.hypotheses and getattr(metric, "family", None) != "text":
            raise SettingError(f"{spec} does not score text. Put its labels in a table instead.")
        if (options.files or options.sql) and not (options.true or form_of(metric).takes_values):
            raise SettingError(
                "Give FILE... with --true and --pred, since these metrics need labels."
            )
    if any(isinstance(metric, Elementwise | MultiOutput) for metric in metrics.values()):
        return _in_one_shape(metrics), None
    fairness = [spec for spec, metric in metrics.items() if not isinstance(metric, Metric)]
    if not fairness:
        return Collection(metrics), None
    if len(metrics) > 1 or not options.by:
        raise SettingError(f"{fairness[0]} compares groups, so it needs --by and a run of its own.")
    return metrics[fairness[0]], fairness[0]


def with_intervals(metric: Any, options: Namespace) -> Any:
    """In a `Jackknife`, if --interval needs one. Only its intervals allow for keys and amounts."""
    if options.key and not options.interval:
        raise SettingError("--key needs --interval, since only intervals depend on it.")
    if options.key or options.weight_kind == "importance":
        return Jackknife(metric)
    numbers = (r.metric for r in readings(metric) if isinstance(r.metric.result(), float | dict))
    if options.interval and not all(map(has_own_interval, numbers)):
        return Jackknife(metric, keep_own=True)
    return metric


def _check_has_mean(spec: str, metric: Any, options: Namespace) -> None:
    if not (options.by or options.every) or "group" in keywords_of(metric):
        raise SettingError("--mean is the mean of groups, so it needs a metric for each --by.")
    if not all(isinstance(own.metric.result(), float | dict) for own in readings(metric)):
        raise SettingError(f"--mean needs numbers, and {spec} is none. Score it in its own run.")


def _in_one_shape(metrics: dict[str, Any]) -> Any:
    """The wrapper that all the metrics have, around a collection of what they have inside."""
    (first, shape), *others = metrics.items()
    for spec, metric in others:
        own, shared = (each.settings | {"metric": type(each)} for each in (metric, shape))
        if own != shared:
            raise SettingError(
                f"{first} and {spec} differ in elementwise() or multi_output(), or in its "
                "settings. Score each in a run of its own."
            )
    members = Collection({spec: metric.metric for spec, metric in metrics.items()})
    return type(shape)(**shape.settings | {"metric": members})
