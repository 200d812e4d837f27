"""The columns that the options name."""

from argparse import Namespace
from dataclasses import replace
from typing import Any

from streammetrics.cli.names import storable
from streammetrics.cli.provenance import Columns
from streammetrics.core.structure import keywords_of
from streammetrics.tables.columns import Request, request
from streammetrics.tables.models import as_y_pred


def request_of(template: Any, predictions: list[Any], options: Namespace) -> Request:
    has_buckets = "key" in keywords_of(template)
    key = (options.key or options.query) if has_buckets else None
    wanted = request(
        template,
        y_true=options.true,
        y_pred=as_y_pred(template, predictions),
        sample_weight=options.weight,
        group=options.by,
        key=key,
        query=options.query,
    )
    return replace(wanted, numbers_rows=has_buckets and not key)


def scored_columns(wanted: Request, options: Namespace) -> Columns:
    given = {
        "true": options.true or [],
        "pred": options.pred,
        "weight": [options.weight] if options.weight else [],
        "by": options.by or [],
    }
    if options.query:
        given["query"] = options.query
    if "key" in keywords_of(wanted.template):
        given["key"] = options.key or []
    return {flag: list(map(storable, names)) for flag, names in given.items()}
