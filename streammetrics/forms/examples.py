"""Made-up rows of a form, for checking the laws."""

import random
from collections.abc import Callable, Iterator
from functools import partial
from itertools import product
from typing import Any

from streammetrics.forms.elements import ElementForm
from streammetrics.forms.features import FeatureForm
from streammetrics.forms.form import Form
from streammetrics.forms.models import ModelsForm
from streammetrics.forms.outputs import OutputForm
from streammetrics.forms.queries import QueryForm
from streammetrics.forms.shaped import Kind, ShapedForm
from streammetrics.forms.tags import TagForm

_ROWS = 40
_WIDTHS = None, *range(1, 10), 100  # None lets the lengths of lists vary.
_WORDS = ["we", "saw", "the", "old", "ship"]
_TAGS = ["O", "B-PER", "I-PER", "B-LOC"]


def example_rows(form: Form, chance: random.Random) -> Iterator[dict[str, list[Any]]]:
    """The arguments of a batch, the most varied first. A metric may refuse some values."""

    if form.takes_objects:
        return
    if isinstance(form, ModelsForm):
        draws = (example_rows(form.of_one_model, chance) for _ in form.models)
        for by_model in zip(*draws, strict=True):
            predictions = zip(*(rows["y_pred"] for rows in by_model), strict=True)
            paired = [dict(zip(form.models, row, strict=True)) for row in predictions]
            yield by_model[0] | {"y_pred": paired}
        return

    def column(draw: Callable[[], object]) -> list[Any]:
        return [draw() for _ in range(_ROWS)]

    for truth, prediction in _ways_to_draw(form, chance):
        rows = {"y_true": column(truth), "y_pred": column(prediction)}
        if isinstance(form, OutputForm):
            outputs = form.outputs or range(3)
            rows = {
                name: [{output: draw() for output in outputs} for _ in range(_ROWS)]
                for name, draw in (("y_true", truth), ("y_pred", prediction))
            }
        if isinstance(form, FeatureForm):
            rows["y_pred"] = [{name: prediction() for name in form.columns} for _ in range(_ROWS)]
        if form.takes_values:
            del rows["y_true"]
        if form.takes_weights:
            rows["sample_weight"] = column(
                lambda: chance.choice([0, 1, 3 * chance.random() + 0.01])
            )
        yield rows


def _ways_to_draw(form: Form, chance: random.Random) -> Iterator[tuple[Callable[[], Any], ...]]:
    if isinstance(form, TagForm):
        yield (lambda: chance.choices(_TAGS, k=4),) * 2
        return
    if isinstance(form, QueryForm):
        yield (lambda: {word: chance.randint(0, 3) for word in chance.sample(_WORDS, 4)},) * 2
        return
    if isinstance(form, ShapedForm):
        for width, number in product(_WIDTHS, _ways_to_draw_a_number(chance)):
            yield tuple(partial(_of_kind, kind, width, number, chance) for kind in form.kinds)
        return
    if form.is_text:
        yield (partial(_sentence, chance),) * 2
        return
    if form.truth == "number":
        yield (lambda: chance.uniform(1, 9),) * 2
    for labels in _label_sets(form):

        def label(labels: list[Any] = labels) -> Any:
            return chance.choice(labels)

        def class_scores(labels: list[Any] = labels) -> dict[Any, float]:
            return {each: chance.random() for each in labels}

        if isinstance(form, ElementForm) and form.class_axis is not None:
            yield label, partial(_vector, chance, len(labels))
        if form.prediction in ("scores", "number"):
            yield label, chance.random
            yield label, class_scores
        yield label, label
    if form.prediction == "number":
        yield from ((number, number) for number in _ways_to_draw_a_number(chance))


def _ways_to_draw_a_number(chance: random.Random) -> list[Callable[[], float]]:
    return [
        partial(chance.uniform, 1, 9),
        chance.random,
        partial(chance.uniform, -9, 0),
        partial(chance.randint, 0, 1),
    ]


def _of_kind(
    kind: Kind | None, width: int | None, number: Callable[[], float], chance: random.Random
) -> Any:
    """Vectors ascend, as the ends of an interval do."""
    if kind == "text":
        return _sentence(chance)
    if kind == "vector":
        return sorted(number() for _ in range(width or 2))
    return [number() for _ in range(width or chance.randint(1, 9))] if kind == "list" else number()


def _sentence(chance: random.Random) -> str:
    return " ".join(chance.choices(_WORDS, k=chance.randint(1, 9)))


def _vector(chance: random.Random, width: int) -> list[float]:
    return [chance.random() for _ in range(width)]


def _label_sets(form: Form) -> list[list[Any]]:
    declared = form.declared_labels
    if not declared and isinstance(form, ElementForm) and form.background is not None:
        declared = [form.background]
    if len(declared) == 1:
        declared.append("other" if isinstance(declared[0], str) else declared[0] ^ 1)
    return [*([declared] if declared else []), [0, 1, 2], [0, 1]]
