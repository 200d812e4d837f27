"""The labelled rows that new predictions are compared with."""

from collections.abc import Iterator, Sequence
from itertools import takewhile
from pathlib import Path
from typing import Any, NamedTuple

from streammetrics.core.accumulator import Accumulator
from streammetrics.core.loading import is_state, load
from streammetrics.core.structure import form_of, has_layer, has_window, layers_of, plain_members
from streammetrics.errors import InputWarning, LimitError, SettingError, warn
from streammetrics.forms.form import Form
from streammetrics.forms.outputs import OutputForm
from streammetrics.forms.shaped import ShapedForm
from streammetrics.metrics.confusion import LabelMetric
from streammetrics.metrics.curves import ROCCurve
from streammetrics.metrics.values import Categories, Distribution
from streammetrics.tables.column_kinds import Kind, kind_of, named_kind
from streammetrics.tables.evaluation import evaluate
from streammetrics.tables.formats.sources import ReadOptions
from streammetrics.tables.listing import data_files, list_files
from streammetrics.tables.names import find_columns
from streammetrics.tables.nested import has_field
from streammetrics.tables.samples import columns_in, first_values
from streammetrics.values.scalars import quote
from streammetrics.watch.reading import Fields
from streammetrics.wrappers.collection import Collection
from streammetrics.wrappers.comparison import Comparison
from streammetrics.wrappers.fading import Fading
from streammetrics.wrappers.gathering import narrowed
from streammetrics.wrappers.members import members_of, with_members
from streammetrics.wrappers.multi_output import MultiOutput
from streammetrics.wrappers.profile import Profile

MOST_FEATURES = 200
FEATURE_BINS = 1024  # Each feature has a histogram for each group and pane.


class References(NamedTuple):
    of_predictions: Any = None
    of_features: Any = None
    has_all_keys: bool = True  # A table may lack the last of the --by fields.


def read_references(path: Path, metric: Accumulator, fields: Fields, **reading: Any) -> References:
    """A saved state as it is, or a table scored to suit `metric`. `reading` is for `evaluate`."""
    if len(fields.features) > MOST_FEATURES:
        raise LimitError(f"--feature cannot name over {MOST_FEATURES} fields.")
    if (why_not := _why_not_compared(form_of(metric))) and not fields.features:
        raise SettingError(why_not)
    if is_state(path):
        return _of_state(load(path), fields.features)
    with data_files(list_files([path])) as files:
        known = [*fields.features[:1]] or fields.pred
        present = columns_in(files, known, ReadOptions())
        samples = first_values(files, fields.features, ReadOptions())
    by = list(takewhile(lambda name: has_field(name, present), fields.by))
    reading = (reading if by else {}) | {"group": by or None}
    has_scores, has_truth = (
        all(has_field(own, present) for own in names) for names in (fields.pred, fields.true)
    )
    of_predictions = of_features = None
    if not fields.features or (has_scores and not why_not):
        members = list(_members(metric))
        template = Collection(members if has_truth or not fields.features else members[:1])
        truth = None if form_of(template).takes_values else fields.true
        columns: Any = {"y_true": truth, "y_pred": fields.pred, "sample_weight": fields.weight}
        of_predictions = evaluate(path, template, **columns, **reading)
    if fields.features:
        of_features = evaluate(path, _profile_of(samples), **reading)
        if not of_features.count:
            raise SettingError("No row of --reference has a value in every --by field.")
    return References(of_predictions, of_features, len(by) == len(fields.by))


def _why_not_compared(form: Form) -> str | None:
    kind = "vector" if isinstance(form, OutputForm) else "number"
    if isinstance(form, ShapedForm):
        _, kind = form.kinds
    if kind in ("number", "text"):
        return None
    return (
        f"--reference compares single predictions, but here each is a {kind}. Watch one field for "
        "drift with --feature, or in a run of its own with -m distribution."
    )


def _of_state(state: Any, features: Sequence[str]) -> References:
    if has_layer(state, MultiOutput) or has_layer(state, Comparison):
        raise SettingError(
            "--reference has several outputs or models, but a line has one prediction. For "
            "features, save a Profile, as `streammetrics drift --save` does, or name a table."
        )
    profile = layers_of(state)[-1]
    if isinstance(profile, Profile) != bool(features):
        raise SettingError(
            "--feature needs a table or a saved Profile as --reference."
            if features
            else f"--reference is a Profile. Name some of {quote(list(profile))} with --feature."
        )
    if not features:
        return References(state)
    if has_window(state) or has_layer(state, Fading):
        raise SettingError("--reference is a window of profiles. Save its rows, from window().")
    members, names = members_of(profile), list(profile)
    chosen = (names[at] for at in find_columns(features, names, "In --reference, ").values())
    return References(None, narrowed(state, with_members(profile, {n: members[n] for n in chosen})))


def _profile_of(samples: dict[str, list[Any]]) -> Profile:
    for name in (name for name, values in samples.items() if not values):
        raise SettingError(f"--reference has no value of {quote(name)}, and so not its kind.")
    numeric = [name for name, own in samples.items() if named_kind(name, own) is Kind.NUMERIC]
    others = [name for name in samples if name not in numeric]
    for name in (name for name in others if kind_of(name, samples[name]) is not Kind.CATEGORICAL):
        message = (
            f"In --reference, {quote(name)} has values such as {quote(samples[name][0])}, which "
            "are read as categories, but seem too varied to show drift. If they are numbers, save "
            "them without units."
        )
        warn(InputWarning(message))
    return Profile(numeric=numeric, categorical=others, max_bins=FEATURE_BINS)


def profile_for(reference: Accumulator) -> Profile:
    """What to gather of new features, to compare them with the reference."""
    return Profile(**layers_of(reference)[-1].settings | {"max_bins": FEATURE_BINS})


def on_prediction_for(reference: Accumulator, omits_missing: bool) -> Accumulator:
    """What to gather of new predictions, to compare them with the reference."""
    members = plain_members(reference)
    kinds = [type(each) for each in members if isinstance(each, Distribution | Categories)]
    if not kinds and not any(isinstance(each, ROCCurve) for each in members):
        raise SettingError(
            "--reference has nothing to compare predictions with. Name a table of labelled rows, "
            "or a state that was saved with -m distribution, -m categories or -m roc_curve."
        )
    kind = kinds[0] if kinds else Distribution
    return kind(nan_policy="omit") if omits_missing else kind()


def reads_classes(metric: Accumulator) -> bool:
    """Whether predictions are labels, rather than numbers."""
    return any(
        (isinstance(each, LabelMetric) and each.threshold is None)
        or isinstance(each, Categories)
        or getattr(each, "family", None) in ("clustering", "text", "retrieval", "tags")
        for each in plain_members(metric)
    )


def _members(metric: Accumulator) -> Iterator[Any]:
    form = form_of(metric)
    policy: Any = {"nan_policy": "omit"} if form.omits_missing else {}
    if reads_classes(metric):
        yield Categories(**policy)
        return
    yield Distribution(**policy)
    if any(rule.reading in ("binary score", "any score") for rule in form.label_rules):
        shared = {
            name: value
            for each in plain_members(metric)
            for name, value in each.settings.items()
            if name in ("pos_label", "from_logits") and value is not None
        }
        yield ROCCurve(**shared, **policy)
