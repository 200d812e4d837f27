"""Rows that have a prediction from each of several models."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from streammetrics.arrays.adapters import frame_columns, to_array, with_own_labels
from streammetrics.batch._batch import Batch
from streammetrics.errors import InputError
from streammetrics.forms.form import Form
from streammetrics.values.scalars import is_missing, is_scalar, quote, refusal


class ModelInputError(InputError):
    """One model's predictions were refused."""

    model: str
    bare_problem: str  # without the model's name

    def at(self, row: int | None) -> "ModelInputError":
        error = super().at(row)
        error.model, error.bare_problem = self.model, self.bare_problem
        return error


def of_model(model: str, error: InputError) -> InputError:
    """The same error, naming the model if it is about predictions."""
    if error.argument != "y_pred":
        return error
    named = ModelInputError(f"of {quote(model)} {error.problem}", error.argument, error.row)
    named.model, named.bare_problem, named.remedy = model, error.problem, error.remedy
    return named


@contextmanager
def _naming(model: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise of_model(model, error) from None


@dataclass(frozen=True, kw_only=True)
class ModelsForm(Form):
    """The batch that it reads is the first model's. The others' are in its `others`."""

    models: tuple[str, ...]
    of_one_model: Form = field(repr=False)

    def read(self, y_true: Any, y_pred: Any, sample_weight: Any = None) -> Batch:
        batches = []
        for model, predictions in self._by_model(y_pred, is_scalar(y_true)).items():
            with _naming(model):
                batches.append(self.of_one_model.read(y_true, predictions, sample_weight))
        for model, batch in zip(self.models, batches, strict=True):
            if batch.size != batches[0].size:
                problem = f"has another number of rows than that of {quote(self.models[0])}."
                raise of_model(model, InputError(problem, "y_pred"))
        first, *others = self.of_one_model.skipped_alike(batches)
        first.others = tuple(others)
        return first

    @property
    def takes_objects(self) -> bool:
        return self.of_one_model.takes_objects

    def as_batch(self, values: Any) -> Any:
        if not isinstance(values, Mapping):
            return values
        return {model: self.of_one_model.as_batch(own) for model, own in values.items()}

    def one_row(self, entry: Any) -> Any:
        one_row = self.of_one_model.one_row
        if isinstance(entry, Mapping) and entry.keys() == set(self.models):
            return {model: one_row(prediction) for model, prediction in entry.items()}
        return one_row(entry)

    def truths_for(self, prediction: Any) -> Iterator[Any]:
        for own in prediction.values() if isinstance(prediction, Mapping) else [prediction]:
            yield from () if own is None else self.of_one_model.truths_for(own)

    def read_value(self, argument: str, value: Any) -> Any:
        if argument == "y_true":
            return self.of_one_model.read_value(argument, value)
        if not isinstance(value := with_own_labels(value), Mapping):
            raise refusal(argument, None, value, self._expected)
        plain = {}
        for model, prediction in self._by_model(value, is_one_row=True).items():
            with _naming(model):
                plain[model] = self.of_one_model.read_value(argument, prediction)
        return plain

    @property
    def _expected(self) -> str:
        return f"but it must be a dict with the predictions of each of {quote(list(self.models))}."

    def _by_model(self, y_pred: Any, is_one_row: bool) -> dict[str, Any]:
        """From a dict, a frame with a column for each model, or a list of one dict a row."""
        y_pred = with_own_labels(y_pred) if is_one_row else y_pred
        if not isinstance(y_pred, Mapping):
            if (columns := frame_columns(y_pred)) is None:
                return self._from_rows(y_pred)
            y_pred = self.as_batch(dict(columns))
        self._check_names(y_pred, None, may_lack=is_one_row and self.omits_missing)
        return {model: y_pred.get(model) for model in self.models}

    def _from_rows(self, y_pred: Any) -> dict[str, Any]:
        if is_scalar(y_pred):
            if self.omits_missing and is_missing(y_pred):
                return dict.fromkeys(self.models)
            raise refusal("y_pred", None, y_pred, self._expected)
        rows = to_array("y_pred", y_pred).tolist()
        for number, row in enumerate(rows):
            if isinstance(row, Mapping):
                self._check_names(row, number, may_lack=True)
            elif is_scalar(row) and is_missing(row):
                rows[number] = {}
            else:
                raise refusal("y_pred", number, row, self._expected)
        return dict(self.as_batch({own: [row.get(own) for row in rows] for own in self.models}))

    def _check_names(self, given: Mapping[Any, Any], row: int | None, may_lack: bool) -> None:
        unknown = any(name not in self.models for name in given)
        if unknown or (len(given) < len(self.models) and not may_lack):
            raise InputError(f"has the keys {quote(list(given))}, {self._expected}", "y_pred", row)
