"""Which columns of a table go to which argument of `update`."""

import re
import warnings
from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypedDict, Unpack

from streammetrics.arrays.adapters import Array, LabelledScores, is_from, side_by_side, to_array
from streammetrics.arrays.class_names import is_struct, labels_within, struct_scores
from streammetrics.arrays.coded import Coded
from streammetrics.arrays.columns import read_flat
from streammetrics.arrays.keys import as_coded, read_key_column
from streammetrics.core.accumulator import Accumulator
from streammetrics.core.structure import form_of, has_layer, keywords_of, layers_of, plain_members
from streammetrics.errors import InputError, InputWarning, SettingError
from streammetrics.forms.features import FeatureForm
from streammetrics.forms.form import Form
from streammetrics.forms.models import ModelsForm
from streammetrics.forms.outputs import OutputForm
from streammetrics.forms.plain import find_missing
from streammetrics.forms.queries import QueryForm
from streammetrics.forms.shaped import ShapedForm
from streammetrics.forms.tags import TagForm, require_sentences
from streammetrics.tables.event_times import TimeReader
from streammetrics.tables.models import as_y_pred, model_at_fault, models_of
from streammetrics.tables.names import folded
from streammetrics.tables.nested import MOST_DOTS
from streammetrics.tables.periods import Every, Periods, read_zone
from streammetrics.tables.temporal import as_keys
from streammetrics.tables.time_text import check_time_format
from streammetrics.values.scalars import is_missing, is_unicode, quote
from streammetrics.wrappers.comparison import Comparison
from streammetrics.wrappers.fading import Fading
from streammetrics.wrappers.fairness import Fairness
from streammetrics.wrappers.grouped import Grouped
from streammetrics.wrappers.time_window import TimeWindow

KEY_ARGUMENTS = "group", "key", "query"
JOIN_KEYWORDS = "id", "repeats", "truth", "default_label"

_SEVERAL_MODELS = " For several models, pass {model: column}, or run `streammetrics compare`."


class LineKinds(NamedTuple):
    """The fields that make a JSON line a row of one side of a join, and those of the other."""

    own: list[Any]
    other: list[Any]


@dataclass(frozen=True)
class Request:
    """An empty accumulator, and the names of the columns for each of its arguments.

    In a comparison, each model's predictions are an argument of their own, such as `y_pred['old']`.
    """

    template: Any
    arguments: dict[str, tuple[Any, ...]]
    numbers_rows: bool = False  # whether a file's rows get their `key` from `RowKeys`
    times: TimeReader = field(default_factory=TimeReader)
    periods: Periods | None = None  # which make the first key of each group
    missing_group: str | None = None
    lines: LineKinds | None = None

    @property
    def names(self) -> list[Any]:
        return list(dict.fromkeys(name for names in self.arguments.values() for name in names))

    @property
    def form(self) -> Form:
        """What a row is for one model."""
        form = form_of(self.template)
        return form.of_one_model if isinstance(form, ModelsForm) else form

    @property
    def predictions(self) -> list[str]:
        """The arguments that hold predictions, one for each model."""
        return list(map(_prediction_of, models_of(self.template))) or ["y_pred"]

    @property
    def gathered(self) -> list[str]:
        """The arguments whose rows `query` can gather into lists."""
        if isinstance(form := self.form, ShapedForm):
            truth, prediction = (kind == "list" for kind in form.kinds)
            return ["y_true"] * truth + self.predictions * prediction
        return ["y_true", *self.predictions] if isinstance(form, QueryForm) else []

    def at_fault(self, error: InputError) -> str | None:
        """The argument that an error is about, if its values come from columns."""
        if error.argument in ("y_pred", "values"):
            return self.predictions[model_at_fault(self.template, error)]
        return error.argument if error.argument in self.arguments else None

    def describe(self, argument: str) -> str:
        if argument == "y_pred" and isinstance(self.form, FeatureForm):
            return "the value"  # Its errors name the column.
        return f"column {', '.join(map(quote, self.arguments[argument]))}"

    def values(self, columns: Mapping[str, Sequence[Any]]) -> dict[str, Any]:
        """Each argument's values, given its columns."""
        values = {argument: self._joined(argument, columns) for argument in self.arguments}
        if self.periods:
            periods = self.periods.of(values["time"])
            find_missing({"time": periods}, omit=self.form.omits_missing)
            others = values.get("group", ())
            keys = (periods, *others) if isinstance(others, tuple) else (periods, others)
            values["group"] = keys if len(keys) > 1 else periods
        return values

    def taken(self, values: Mapping[str, Any]) -> dict[str, Any]:
        """The same values, without times that only served to find the periods."""
        unused = {"time"} - keywords_of(self.template) if self.periods else ()
        return {argument: own for argument, own in values.items() if argument not in unused}

    def for_update(self, values: Mapping[str, Any]) -> dict[str, Any]:
        """The values that are taken, with all predictions in `y_pred`."""
        others = self.taken(values)
        if "y_true" in others:
            others["y_true"] = self.form.as_batch(others["y_true"])
        predictions = [self.form.as_batch(others.pop(argument)) for argument in self.predictions]
        return others | {"y_pred": as_y_pred(self.template, predictions)}

    def _joined(self, argument: str, columns: Mapping[str, Sequence[Any]]) -> Any:
        own = columns[argument]
        if argument == "group" and self.missing_group is not None:
            own = [_with_missing_named(column, self.missing_group) for column in own]
        elif argument in KEY_ARGUMENTS:
            own = list(map(as_keys, own))
        elif argument == "time":
            own = list(map(self.times.read, own))
        elif argument in ("y_true", *self.predictions) and isinstance(self.form, TagForm):
            require_sentences(argument, own[0])
        if argument == "y_pred" and isinstance(self.form, FeatureForm):
            return dict(zip(self.form.columns, own, strict=True))
        if len(own) == 1 and not self._is_one_output(argument, own[0]):
            takes_scores = self.form.takes_plain_rows and not self.form.takes_values
            if argument in self.predictions and takes_scores and is_struct(own[0]):
                is_text = read_flat("y_true", columns["y_true"][0]).dtype == object
                return struct_scores(own[0], self.form.classes, is_text=is_text)
            return own[0]
        if argument in KEY_ARGUMENTS:
            return tuple(own)
        matrix = side_by_side([to_array(argument, column) for column in own], len(own[0]))
        if isinstance(self.form, OutputForm):  # Predictions go with the truths, in order.
            truths = self.arguments.get("y_true", ())
            return LabelledScores(
                matrix, truths if len(truths) == len(own) else self.arguments[argument]
            )
        if argument == "y_true" or self.form.takes_values or isinstance(self.form, ShapedForm):
            return matrix
        labels = self._column_labels(argument, read_flat("y_true", columns["y_true"][0]))
        return matrix if labels is None else LabelledScores(matrix, labels)

    def _is_one_output(self, argument: str, column: Any) -> bool:
        """Whether a column of `MultiOutput`'s values has one in a row, not a list or a dict."""
        form = self.form
        if not (argument == "y_pred" and isinstance(form, OutputForm) and form.takes_values):
            return False
        cells = to_array(argument, column)
        is_flat = cells.dtype != object or all(isinstance(c, str) or c is None for c in cells)
        return cells.ndim == 1 and is_flat and not all(map(is_missing, cells))

    def _column_labels(self, prediction: str, truth: Array) -> Sequence[Any] | None:
        """The label of each score column, or None if the columns go by position."""
        names = self.arguments[prediction]
        declared = next(filter(None, (rules.labels for rules in self.form.label_rules)), None)
        if declared:
            for spell in (str, folded):
                by_name = {spell(label): label for label in declared}
                if len(by_name) == len(names) and by_name.keys() == set(map(spell, names)):
                    return [by_name[spell(name)] for name in names]
            return labels_within(names, declared)
        is_text = truth.dtype == object and any(isinstance(label, str) for label in truth)
        return names if is_text or all(re.fullmatch(r"-?\d+", str(n)) for n in names) else None


class ColumnKeywords(TypedDict, total=False):
    """Those of every `evaluate`, beside `y_pred` and `group`, on which its type depends."""

    y_true: Any
    sample_weight: Any
    time: Any
    key: Any
    query: Any
    every: Every | None
    tz: str | None
    time_format: str | None
    missing_group: str | None


def request(
    metric: Accumulator, *, y_pred: Any, group: Any = None, **keywords: Unpack[ColumnKeywords]
) -> Request:
    """Checks the names of columns, and adds the wrappers that the other arguments call for."""
    if not isinstance(metric, Accumulator):
        raise SettingError(f"metric is {quote(metric)}, but it must be an accumulator, like F1().")
    named: dict[str, Any] = {**keywords, "group": group}
    for name in (name for name in JOIN_KEYWORDS if named.get(name) is not None):
        raise SettingError(
            f"{name}= is for streammetrics.evaluate, on one machine. On a cluster, join and drop "
            "repeats first: with merge() and drop_duplicates() in Dask, or join() and "
            "dropDuplicates() in Spark. Then pass the id as key= for any intervals."
        )
    if unknown := keywords.keys() - {*ColumnKeywords.__annotations__, *JOIN_KEYWORDS}:
        raise TypeError(f"evaluate() got an unexpected keyword argument {min(unknown)!r}")
    every, tz, time_format, missing_group = map(
        named.get, ["every", "tz", "time_format", "missing_group"]
    )
    optional = "sample_weight", "group", "time", "key", "query"
    given = {argument: named[argument] for argument in optional if named.get(argument) is not None}
    form, arguments = Request(metric, {}).form, {}
    if isinstance(form, FeatureForm):
        if y_pred is not None:
            raise SettingError("A Profile names its own columns. Leave out y_pred.")
        y_pred = form.columns
    if isinstance(y_pred, Mapping) and not models_of(metric):
        metric = _compared(metric.empty(), list(y_pred))
    truth: dict[str, Any] = {} if form.takes_values else {"y_true": keywords.get("y_true")}
    if not truth and keywords.get("y_true") is not None:
        _warn_of_unused_truth(metric)
    required = truth | _predictions(metric, y_pred)
    for argument, value in (required | given).items():
        arguments[argument] = column_names(argument, value, _takes_one_column(form, argument))
    _check_queries(Request(metric, arguments))
    _check_grouping(arguments, every, tz, time_format, missing_group)
    template = _fitted(metric.empty(), set(arguments), has_periods=every is not None)
    periods, zone = None, read_zone("UTC" if tz is None else tz)
    if every is not None:
        max_groups = max(getattr(layer, "max_groups", 0) for layer in layers_of(template))
        periods = Periods(every, zone, max_groups)
    times = TimeReader(time_format, zone)
    return Request(template, arguments, times=times, periods=periods, missing_group=missing_group)


def column_names(argument: str, value: Any, takes_one: bool = False) -> tuple[Any, ...]:
    is_listed = isinstance(value, list | tuple) or is_from(value, "pandas", "Index")
    names = tuple(value) if is_listed else (value,)
    several = len(names) > 1 and takes_one
    if several or not names or not all(isinstance(name, str | int) for name in names):
        hint = _SEVERAL_MODELS if several and argument == "y_pred" else ""
        raise SettingError(f"{argument} is {quote(value)}, but it must name a column.{hint}")
    if any(str(name).count(".") > MOST_DOTS for name in names):
        raise SettingError(f"{argument} has a name with over {MOST_DOTS} dots. Flatten it.")
    return names


def _warn_of_unused_truth(metric: Accumulator) -> None:
    """A ready-made score may be taken for a comparison with the truth. A plain mean is not."""
    from streammetrics.metrics.custom import SumMetric  # Most jobs never load it.

    if any(isinstance(member, SumMetric) for member in plain_members(metric)):
        warnings.warn(
            "y_true (--true) is ignored, since the metric reads only y_pred (--pred). Leave it "
            "out, or choose a metric that compares the two.",
            InputWarning,
            stacklevel=4,
        )


def _takes_one_column(form: Form, argument: str) -> bool:
    if not argument.startswith("y_"):
        return argument in ("sample_weight", "time")
    if isinstance(form, ShapedForm):
        return form.kinds[argument != "y_true"] in ("number", "text")
    return form.takes_values and not isinstance(form, OutputForm | FeatureForm)


def _check_grouping(
    arguments: Container[str], every: Any, tz: Any, time_format: Any, missing_group: Any
) -> None:
    if every is not None and "time" not in arguments:
        raise SettingError("every (--every) needs a column of times. Name it with time= (--time).")
    if tz is not None and every is None:
        raise SettingError("tz (--tz) is the zone of calendar periods. Pass every= (--every) too.")
    if time_format is not None:
        if "time" not in arguments:
            raise SettingError(
                "time_format (--time-format) needs a column of times. Name it with time= (--time)."
            )
        check_time_format(time_format)
    if missing_group is not None:
        if "group" not in arguments:
            raise SettingError(
                "missing_group (--missing-group) needs groups. Name a column with group= (--by)."
            )
        if not (isinstance(missing_group, str) and is_unicode([missing_group])):
            raise SettingError(
                f"missing_group (--missing-group) is {quote(missing_group)}, but it must be text."
            )


def _fitted(metric: Accumulator, given: set[str], *, has_periods: bool) -> Accumulator:
    """The metric, in a `Grouped` if it needs one to take the arguments that are given."""
    keywords = keywords_of(metric)
    if has_periods:
        if has_layer(metric, Fairness):
            raise SettingError(
                "every (--every) would make a fairness metric compare periods as if they were "
                "groups. Leave it out, and score each period's rows apart."
            )
        given = given | {"group"}
    elif "time" in given - keywords:
        raise SettingError(
            "time names a column, but only a TimeWindow or Fading takes one. "
            'To group by its days, pass every="day" (--every day).'
        )
    if "key" in given - keywords:
        raise SettingError("key names a column, but only a Jackknife or Comparison takes one.")
    for keyword in keywords & {"group", "time"} - given:
        raise SettingError(f"{keyword} must name a column, since {metric!r} needs one.")
    return Grouped(metric) if "group" in given - keywords else metric


def _with_missing_named(column: Any, name: str) -> Coded:
    """Numbers become text too, since the keys of one column must be of one kind in every batch."""
    keys = as_coded(read_key_column("group", column))
    return Coded(keys.codes, [name if key is None else str(key) for key in keys.values])


def _compared(metric: Any, models: list[Any]) -> Accumulator:
    """A comparison goes inside groups, time windows and fading."""
    if isinstance(metric, Grouped | TimeWindow | Fading):
        settings: dict[str, Any] = metric.settings | {"metric": _compared(metric.metric, models)}
        return type(metric)(**settings)
    return Comparison(metric, models)


def _prediction_of(model: str) -> str:
    return f"y_pred[{model!r}]"


def _predictions(metric: Accumulator, y_pred: Any) -> dict[str, Any]:
    if not (models := models_of(metric)):
        return {"y_pred": y_pred}
    if not isinstance(y_pred, Mapping) or y_pred.keys() != set(models):
        raise SettingError(
            f"y_pred is {quote(y_pred)}, but the metric compares {quote(list(models))}. "
            "Pass {model: column} with just those models."
        )
    return {_prediction_of(model): y_pred[model] for model in models}


def _check_queries(wanted: Request) -> None:
    form, arguments = wanted.form, wanted.arguments
    if "query" in arguments and not wanted.gathered:
        raise SettingError(
            "query names a column, but only a metric of lists, such as NDCG or PassAtK, takes one."
        )
    if not isinstance(form, QueryForm):
        if "query" in arguments and any(len(arguments[own]) > 1 for own in wanted.gathered):
            raise SettingError("query gathers one column into each list, but several are named.")
        return
    if any(len(arguments[argument]) > 1 for argument in ("y_true", *wanted.predictions)):
        raise SettingError("y_true and y_pred must each name one column for a retrieval metric.")
    if "query" in arguments and (form.needs_ids or form.lists == "ids"):
        raise SettingError(
            'Rows that query gathers have no item ids. Leave out ties="trec" and lists="ids", '
            "or give each query one row of {item: value} dicts."
        )
