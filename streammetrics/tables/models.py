"""Lets a reader treat one model's predictions and those of a comparison alike, as a list."""

from collections.abc import Sequence
from typing import Any

from streammetrics.core.accumulator import Accumulator
from streammetrics.core.structure import form_of
from streammetrics.errors import InputError
from streammetrics.inputs.models import ModelInputError, ModelsForm


def models_of(accumulator: Accumulator) -> tuple[str, ...]:
    """The names of the models that it compares, if any."""
    form = form_of(accumulator)
    return tuple(form.models) if isinstance(form, ModelsForm) else ()


def as_y_pred(accumulator: Accumulator, predictions: Sequence[Any]) -> Any:
    """Each model's predictions, in order, as `update` takes them."""
    models = models_of(accumulator)
    return dict(zip(models, predictions, strict=True)) if models else predictions[0]


def bare_problem(error: InputError) -> str:
    """What is wrong, without the model's name, for a message that names its column or file."""
    return error.bare_problem if isinstance(error, ModelInputError) else error.problem


def model_at_fault(accumulator: Accumulator, error: InputError) -> int:
    """The position of the model whose predictions were refused, or else 0."""
    return models_of(accumulator).index(error.model) if isinstance(error, ModelInputError) else 0
