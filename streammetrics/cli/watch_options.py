"""What the options of `streammetrics watch` ask for, checked before a line is read."""

from argparse import Namespace
from typing import Any, NamedTuple

from streammetrics.arrays.times import MICROSECONDS, now
from streammetrics.cli.option_checks import check_needs
from streammetrics.cli.parsing import last_of
from streammetrics.cli.templates import build_template, with_intervals
from streammetrics.core.structure import form_of, keywords_of
from streammetrics.errors import LimitError, SettingError
from streammetrics.extras import import_extra
from streammetrics.forms.form import Form
from streammetrics.forms.shaped import ShapedForm
from streammetrics.history.layout import Layout, checked_name
from streammetrics.reports import require_report_extra
from streammetrics.reports.references import Reference
from streammetrics.tables.listing import storable
from streammetrics.tables.time_text import check_time_format
from streammetrics.tree.side_by_side import MOST_MODELS
from streammetrics.watch.archive import LONGEST_PREFIX, Target, check_step
from streammetrics.watch.field_values import default_label_of
from streammetrics.watch.live import Showing
from streammetrics.watch.monitor import Following
from streammetrics.watch.reading import Fields
from streammetrics.watch.reference import (
    References,
    on_prediction_for,
    profile_for,
    read_references,
)
from streammetrics.wrappers.comparison import Comparison

_NEEDS = [
    ("missing_group", "by"),
    ("mean", "by"),
    ("weight_kind", "weight"),
    ("feature", "reference"),
    ("corrections", "true"),
    ("history", "every"),
    ("every", "history"),
    ("tz", "history"),
]
_WEIGHTED_DRIFT = (
    "Drift is tested on weighted shares, where a few large amounts raise false alarms. Watch for "
    "drift in a run without --weight. If weights are numbers of rows, pass --weight-kind count."
)


class Plan(NamedTuple):
    metric: Any
    fields: Fields
    default_label: Any
    on_prediction: Any
    following: Following
    showing: Showing


def plan_of(options: Namespace) -> Plan:
    _check(options)
    plain, typed_name = build_template(options)
    metric, form = with_intervals(plain, options), form_of(plain)
    if (options.challenger or options.history) and "group" in keywords_of(plain):
        raise SettingError("A fairness metric takes neither --challenger nor --history.")
    fields, references = _fields(form, options), References()
    if options.reference is not None:
        reading = {"missing_group": options.missing_group}
        references = read_references(options.reference, metric, fields, **reading)
    scores, features, has_all_keys = references
    profile = None if features is None else profile_for(features)
    comparison = (
        Comparison(plain, [*fields.pred, *fields.challengers]) if fields.challengers else None
    )
    is_uneven = scores is not None and options.weight and options.weight_kind != "count"
    unlabelled = None if scores is None else on_prediction_for(scores, options.omit_missing)
    showing = Showing(
        fields.by,
        options.confidence,
        of_predictions=scores and Reference(scores, tests_segments=not has_all_keys),
        of_features=features and Reference(features, tests_segments=not has_all_keys),
        typed_name=typed_name,
        with_intervals=options.interval,
        title=options.title,
        cautions=[_WEIGHTED_DRIFT] if is_uneven else [],
    )
    return Plan(
        metric,
        fields._replace(features=list(profile or ())),  # in the profile's order
        default_label_of(form, options.default_label),
        unlabelled,
        Following(comparison, profile, _target(metric, fields, options)),
        showing,
    )


def _target(metric: Any, fields: Fields, options: Namespace) -> Target | None:
    if options.history is None:
        return None
    layout = Layout.of(options.every, options.tz, fields.by)
    if step := round(options.step * MICROSECONDS):
        check_step(layout, step, now())
    columns = {"true": fields.true, "pred": fields.pred, "by": fields.by, "time": [fields.time]}
    columns |= {"weight": [storable(options.weight)] if options.weight else []}
    columns |= {"weight-kind": [options.weight_kind]} if options.weight_kind else {}
    if len(options.entry) > LONGEST_PREFIX:
        raise LimitError(f"--as cannot be over {LONGEST_PREFIX} characters long.")
    name = checked_name("--as", options.entry)
    listed = {option: list(names) for option, names in columns.items()}
    return Target(options.history.absolute(), name, layout, metric, listed)


def _check(options: Namespace) -> None:
    if not options.folder.is_dir():
        raise SettingError(f"{options.folder} is not a folder. Name the one that holds the logs.")
    check_needs(options, _NEEDS, {})
    if options.time_format is not None:
        check_time_format(options.time_format)
    if not options.once:
        for flag in ("json", "csv", "html", "plot"):
            if vars(options)[flag]:
                raise SettingError(f"--{flag} needs --once. Without it, results are served.")
        import_extra("prometheus_client", "prometheus")
        require_report_extra()


def _fields(form: Form, options: Namespace) -> Fields:
    flags = "pred", "true", "by", "key", "challenger", "feature"
    pred, true, by, key, challengers, features = (
        list(map(storable, vars(options)[flag] or [])) for flag in flags
    )
    if not true and not (form.takes_values and options.default_label is None):
        raise SettingError("Name the labels' field with --true.")
    truth, prediction = form.kinds if isinstance(form, ShapedForm) else (None, None)
    if prediction != "vector":
        pred = [last_of("--pred", pred)]
    if true and truth != "vector":
        true = [last_of("--true", true)]
    if set(pred) & set(true):
        raise SettingError("--pred and --true name one field, but they tell a line's kind.")
    if len(challengers) >= MOST_MODELS:
        raise LimitError(f"--challenger cannot name over {MOST_MODELS - 1} fields.")
    if challengers and len(pred) > 1:
        raise SettingError("With --challenger, each model is one field. Log its vector as a list.")
    if len({*challengers} - {*pred, *true}) < len(challengers):
        raise SettingError("Each --challenger needs a field of its own.")
    features = list(dict.fromkeys(features))
    id, time = storable(options.id), storable(options.time)
    return Fields(id, pred, true, time, by, options.weight, key, challengers, features)
