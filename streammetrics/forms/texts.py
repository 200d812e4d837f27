"""References and hypotheses as a checked batch: a tuple of strings and a string for each row."""

from contextlib import nullcontext
from typing import Any

from streammetrics.arrays.adapters import object_array, to_column
from streammetrics.batch._batch import (
    LONGEST_TEXT,
    Batch,
    Column,
    is_plain,
    plain_references,
    plain_texts,
)
from streammetrics.errors import InputError, LimitError
from streammetrics.forms.plain import batch_of_columns, unnumbered
from streammetrics.values.scalars import (
    UnusableValueError,
    is_scalar,
    plain_scalar,
    refusal,
)

_SHAPE = (
    "Give one item per sentence: y_true=[[ref 1a, ref 1b], [ref 2a, ref 2b], ...] with "
    "y_pred=[hyp 1, hyp 2, ...]. For references nested per corpus, pass list(zip(*references))."
)


def read_texts(y_true: Any, y_pred: Any, *, omit: bool, one_reference: bool) -> Batch:
    batch = _read_sentences(y_true, y_pred, omit=omit)
    if one_reference:
        _require_one_reference(batch, "but an error rate takes one reference for each sentence.")
    return batch


def read_texts_as_labels(y_true: Any, y_pred: Any, *, omit: bool) -> Batch:
    """For text metrics together with metrics of labels. Each reference is a bare string."""
    batch = _read_sentences(y_true, y_pred, omit=omit)
    _require_one_reference(batch, "but a metric of labels takes one reference for each row.")
    references, hypotheses, weights = batch.arrays()
    truth = object_array([given and given[0] for given in references])
    return Batch.of(Column(truth), Column(hypotheses), weights, batch.single)


def _require_one_reference(batch: Batch, problem: str) -> None:
    references, hypotheses, _ = batch.arrays()
    for row, given in enumerate(references):
        if given is not None and len(given) > 1 and hypotheses[row] is not None:
            raise batch.refusal(row, "y_true", problem)


def _read_sentences(y_true: Any, y_pred: Any, *, omit: bool) -> Batch:
    if single := is_scalar(y_pred):
        y_true, y_pred = [y_true], [y_pred]
    elif is_scalar(y_true):
        raise refusal("y_true", None, y_true, f"but y_pred is a batch. {_SHAPE}")
    else:
        y_true, y_pred = _items("y_true", y_true), _items("y_pred", y_pred)
    if len(y_true) != len(y_pred):
        raise InputError(
            f"has length {len(y_true)}, but y_pred has {len(y_pred)}. {_SHAPE}", "y_true"
        )
    if (batch := plain_texts(y_true, y_pred, single)) is not None:
        return batch
    with unnumbered() if single else nullcontext():
        return _read_rows(y_true, y_pred, omit=omit, single=single)


def _items(argument: str, values: Any) -> list[Any]:
    return values if isinstance(values, list) else list(to_column(argument, values).tolist())


def _read_rows(y_true: list[Any], y_pred: list[Any], *, omit: bool, single: bool) -> Batch:
    truth = object_array([_references(row, item) for row, item in enumerate(y_true)])
    prediction = object_array([one_text("y_pred", row, item) for row, item in enumerate(y_pred)])
    return batch_of_columns(truth, prediction, None, omit=omit, single=single)


def _references(row: int, item: Any) -> tuple[str, ...] | None:
    if (plain := plain_references(item)) is not None:
        return plain
    given = [item] if is_scalar(item) else _items("y_true", item)
    if not given:
        raise refusal("y_true", row, item, "but a sentence needs at least one reference.")
    texts = [_text("y_true", row, text) for text in given]
    # As in sacrebleu, None lets the number of references vary.
    return tuple(text for text in texts if text is not None) or None


def one_text(argument: str, row: int, item: Any) -> str | None:
    """A string, or a list of just one, which is how evaluation harnesses log an answer."""
    for _ in range(2):  # Some log a list of requests, each with a list of answers.
        if is_scalar(item) or len(items := _items(argument, item)) != 1:
            break
        item = items[0]
    return _text(argument, row, item)


def _text(argument: str, row: int, item: Any) -> str | None:
    if is_plain(item):
        return str(item)
    if not is_scalar(item):
        problem = (
            "where a string belongs. Join tokens with spaces, in y_true and y_pred alike. Of "
            f"several answers in a table's column, name one, as in answers.0. {_SHAPE}"
        )
        raise refusal(argument, row, item, problem)
    if isinstance(item, str | bytes) and len(item) > LONGEST_TEXT:
        raise LimitError(f"{argument}[{row}] is longer than {LONGEST_TEXT:,} characters. Split it.")
    try:
        text = plain_scalar(item)
    except UnusableValueError as error:
        raise refusal(argument, row, item, str(error)) from None
    if not isinstance(text, str | None):
        raise refusal(argument, row, item, "which is not text. Pass strings.")
    return text
