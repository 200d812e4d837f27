"""The columns that the options name."""

from argparse import Namespace
from dataclasses import replace
from typing import Any

from streammetrics.cli.provenance import Columns
from streammetrics.core.structure import form_of, keywords_of
from streammetrics.forms.shaped import ShapedForm
from streammetrics.tables.columns import Request, request
from streammetrics.tables.listing import storable
from streammetrics.tables.models import as_y_pred


def request_of(template: Any, predictions: list[Any], options: Namespace) -> Request:
    wanted = request(template, **column_keywords(template, predictions, options))
    return replace(wanted, numbers_rows="key" in keywords_of(template) - wanted.arguments.keys())


def column_keywords(template: Any, predictions: list[Any], options: Namespace) -> dict[str, Any]:
    """Those of `evaluate`."""
    alike = "query", "time", "every", "tz", "time_format", "missing_group"
    return {name: vars(options)[name] for name in alike} | {
        "y_true": options.true,
        "y_pred": as_y_pred(template, predictions),
        "sample_weight": options.weight,
        "group": options.by,
        "key": (options.key or options.query) if "key" in keywords_of(template) else None,
    }


def scored_columns(template: Any, options: Namespace) -> Columns:
    given = {
        "true": options.true or [],
        "pred": options.pred or [],
        "weight": [options.weight] if options.weight else [],
        "by": options.by or [],
    }
    if options.every:
        given |= {"time": [options.time], "every": [options.every], "tz": [options.tz or "UTC"]}
        given["time-format"] = [options.time_format] if options.time_format else []
    if options.missing_group is not None:
        given["missing-group"] = [options.missing_group]
    if options.truth:
        given["default-label"] = [] if options.default_label is None else [options.default_label]
    if options.weight_kind:
        given["weight-kind"] = [options.weight_kind]
    if options.query or isinstance(form_of(template), ShapedForm):  # Its rows may be gathered.
        given["query"] = options.query or []
    if "key" in keywords_of(template):
        given["key"] = options.key or []
    return {flag: list(map(storable, names)) for flag, names in given.items()}
