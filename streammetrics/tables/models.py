"""Lets a reader treat one model's predictions and those of a comparison alike, as a list."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from streammetrics.core.accumulator import Accumulator
from streammetrics.core.structure import form_of, readings
from streammetrics.errors import InputError, InputWarning, warn
from streammetrics.forms.models import ModelInputError, ModelsForm
from streammetrics.tables.names import folded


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


def named_like_baseline(accumulator: Accumulator, columns: Sequence[Any]) -> list[str]:
    """The models whose columns have the first model's names, in any letter case."""
    first, names = folded(columns[:1]), zip(models_of(accumulator)[1:], columns[1:], strict=False)
    return [model for model, own in names if folded([own]) == first]


def copies_of_baseline(accumulator: Accumulator, named_alike: Sequence[str]) -> list[str]:
    """Those with the first model's statistics too, since a table may have both `p` and `P`."""
    metrics = defaultdict(list)
    for reading in readings(accumulator) if named_alike else ():
        metrics[reading.path["model"]].append(reading.plain)
    return [model for model in named_alike if metrics[model] == metrics[models_of(accumulator)[0]]]


def compared_with_itself(copies: Sequence[str]) -> str:
    return (
        f"The baseline is compared with itself: {', '.join(map(repr, copies))} was read from the "
        "same column or file. Give each model its own. For a table each, give one --pred and "
        "--id, or call compare()."
    )


def warn_of_copies_of_baseline(copies: Sequence[str]) -> None:
    if copies:
        warn(InputWarning(compared_with_itself(copies)))
