"""Rows that are tagged sentences: a tuple of tags for the truth, and one for the prediction."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any, Self, TypeAlias

from streammetrics.arrays.adapters import object_array, to_array
from streammetrics.batch._batch import Batch
from streammetrics.errors import InputError
from streammetrics.forms.form import Form
from streammetrics.forms.plain import batch_of_columns, unnumbered
from streammetrics.values.scalars import (
    UnusableValueError,
    is_missing,
    is_scalar,
    is_unicode,
    plain_scalar,
    quote,
    refusal,
)

Tags: TypeAlias = tuple[str, ...]

LONGEST_TYPE = 1000

_TAG = re.compile(rf"O|[BIES](-.{{1,{LONGEST_TYPE}}})?")
_NOT_A_LIST = (
    'where a list of tags belongs. Give one list for each sentence: [["B-PER", "O"], ["O"]]. '
    "Among files, JSON Lines and Parquet hold lists."
)


@dataclass(frozen=True)
class TagForm(Form):
    """A flat list of tags is one sentence, and a list of lists is a batch."""

    only_iob2: bool = False

    @classmethod
    def shared_by(cls, forms: Sequence[Self]) -> Self:
        return replace(super().shared_by(forms), only_iob2=any(form.only_iob2 for form in forms))

    def read(self, y_true: Any, y_pred: Any, sample_weight: Any = None) -> Batch:
        self.check_weights_allowed(sample_weight)
        y_true, y_pred = _listed("y_true", y_true), _listed("y_pred", y_pred)
        if _is_one_sentence(y_true, y_pred):
            with unnumbered():
                return self._read_rows([y_true], [y_pred], single=True)
        return self._read_rows(y_true, y_pred, single=False)

    def read_value(self, argument: str, value: Any) -> Any:
        tags = self._sentence(argument, None, value)
        if tags is None and not self.omits_missing:
            raise InputError.missing(argument)
        if tags == ():
            raise refusal(argument, None, value, "but an id stands for a sentence. Leave it out.")
        return tags and list(tags)

    def _read_rows(self, y_true: Any, y_pred: Any, *, single: bool) -> Batch:
        if len(y_true) != len(y_pred):
            problem = f"has {len(y_true)} sentences, but y_pred has {len(y_pred)}. Pair them up."
            raise InputError(problem, "y_true")
        truths, predictions = self._sentences("y_true", y_true), self._sentences("y_pred", y_pred)
        for row, (truth, prediction) in enumerate(zip(truths, predictions, strict=True)):
            if truth is not None and prediction is not None and len(truth) != len(prediction):
                problem = (
                    f"has {len(prediction)} tags, but the truth has {len(truth)}. "
                    "Give both one tag for each token."
                )
                raise InputError(problem, "y_pred", row)
        columns = object_array(truths), object_array(predictions)
        return batch_of_columns(*columns, None, omit=self.omits_missing, single=single)

    def _sentences(self, argument: str, rows: Sequence[Any]) -> list[Tags | None]:
        if set(map(type, rows)) <= {list, tuple} and set(map(type, chain(*rows))) <= {str}:
            distinct = list(set(chain(*rows)))
            if is_unicode(distinct) and not any(map(self._problem, distinct)):
                return list(map(tuple, rows))
        return [self._sentence(argument, row, tags) for row, tags in enumerate(rows)]

    def _sentence(self, argument: str, row: int | None, given: Any) -> Tags | None:
        """None if the sentence is missing, or one of its tags is."""
        if is_scalar(given):
            if is_missing(given):
                return None
            raise refusal(argument, row, given, _NOT_A_LIST)
        tags = []
        for position, item in enumerate(_listed(argument, given)):
            try:
                tags.append(self._tag(item))
            except UnusableValueError as error:
                problem = f"has {quote(item)} at position {position}, {error}"
                raise InputError(problem, argument, row) from None
        known = tuple(tag for tag in tags if tag is not None)
        return known if len(known) == len(tags) else None

    def _tag(self, item: Any) -> str | None:
        tag = plain_scalar(item) if is_scalar(item) else item
        if not isinstance(tag, str | None):
            raise UnusableValueError(
                'which is not a tag. Turn ids into strings such as "B-PER", and drop padding.'
            )
        if tag is not None and (problem := self._problem(tag)):
            raise UnusableValueError(problem)
        return tag

    def _problem(self, tag: str) -> str | None:
        if not _TAG.fullmatch(tag):
            return (
                'which is not a tag. Write "O", or B-, I-, E- or S- before a type of at most '
                f"{LONGEST_TYPE:,} characters. For BILOU, write L as E and U as S."
            )
        if self.only_iob2 and tag[0] in "ES":
            return "which is not an IOB2 tag. Write E as I and S as B, or leave strict=True out."
        return None


def require_sentences(argument: str, column: Any) -> None:
    """Refuse a table's column of single tags, which `read` would take for one sentence."""
    for row, cell in enumerate(_listed(argument, column)):
        if is_scalar(cell) and not is_missing(cell):
            raise refusal(argument, row, cell, _NOT_A_LIST)


def _listed(argument: str, values: Any) -> Any:
    if isinstance(values, list | tuple) or is_scalar(values):
        return values
    return to_array(argument, values).tolist()


def _is_one_sentence(y_true: Any, y_pred: Any) -> bool:
    if is_scalar(y_true) or is_scalar(y_pred):
        return True
    items = [*y_true, *y_pred]
    return all(map(is_scalar, items)) and not all(map(is_missing, items))
