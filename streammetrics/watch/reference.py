"""The labelled rows that new predictions are compared with."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from streammetrics.core.accumulator import Accumulator
from streammetrics.core.loading import is_state, load
from streammetrics.core.structure import form_of, plain_members
from streammetrics.errors import SettingError
from streammetrics.forms.shaped import ShapedForm
from streammetrics.metrics.confusion import LabelMetric
from streammetrics.metrics.curves import ROCCurve
from streammetrics.metrics.values import Categories, Distribution
from streammetrics.tables.evaluation import evaluate
from streammetrics.watch.reading import Fields
from streammetrics.wrappers.collection import Collection


def read_reference(path: Path, metric: Accumulator, fields: Fields, **reading: Any) -> Accumulator:
    """A saved state as it is, or a table scored to suit `metric`. `reading` is for `evaluate`."""
    if isinstance(form := form_of(metric), ShapedForm) and form.kinds[1] not in ("number", "text"):
        raise SettingError(
            f"--reference compares single predictions, but here each is a {form.kinds[1]}. Watch "
            "one field for drift in a run of its own, with -m distribution."
        )
    if is_state(path):
        state: Accumulator = load(path)
        return state
    template = Collection(list(_members(metric)))
    truth = None if form_of(template).takes_values else fields.true
    groups = list(fields.by) or None
    scored: Accumulator = evaluate(
        path,
        template,
        y_true=truth,
        y_pred=fields.pred,
        group=groups,
        sample_weight=fields.weight,
        **reading,
    )
    return scored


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
