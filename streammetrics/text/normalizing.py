"""Warns where SQuAD's normalizing of answers removes what tells them apart."""

import re
import string
from collections.abc import Iterable
from typing import Any, NamedTuple

from streammetrics.batch._batch import Batch
from streammetrics.text.cleaning import squad_normalized
from streammetrics.text.sentences import sentences_of
from streammetrics.values.scalars import quote

_NO_PART_OF_A_NUMBER = re.compile(r"\$|(?<=\d),(?=(?:\d\d,)*\d{3}\b)")  # as in $1,000
_NUMBER = re.compile(r"(?:(?<!\w)-)?(?:(?<![\w.])\.)?\d+(?:\.\d+)?")
_DIGIT = re.compile(r"\d")
_MARK = rf"[{re.escape(string.punctuation)}]"
_MARKED_DIGIT = re.compile(rf"{_MARK}\d")  # Only there can a number change.
_NEVER_REMOVED = re.compile(rf"[^anthe\s{re.escape(string.punctuation)}]", re.IGNORECASE)
_REMEDY = "To compare answers as they are, set normalize=None."


class LostInNormalizing(NamedTuple):
    """A `Check` for numbers that become equal, and references that become empty."""

    by_word: bool

    def __call__(self, batch: Batch, y_pred: Any) -> str | bool:
        sentences = sentences_of(batch)
        for references, answer in zip(sentences.references, sentences.hypotheses, strict=True):
            if problem := _emptied(references) or self._confused(references, answer):
                return f"Normalizing {problem}. {_REMEDY}"
        return True

    def _confused(self, references: tuple[str, ...], answer: str) -> str | None:
        if answer in references or not any(map(_MARKED_DIGIT.search, (answer, *references))):
            return None
        if self.by_word:
            return _confused(" ".join(references).split(), answer.split())
        return _confused(references, [answer])


def _emptied(references: Iterable[str]) -> str | None:
    for text in references:
        if not _NEVER_REMOVED.search(text) and text.strip() and not squad_normalized(text):
            return f"leaves nothing of the reference {quote(text)}, so an empty answer matches it"
    return None


def _confused(references: Iterable[str], answers: Iterable[str]) -> str | None:
    alike: dict[str, list[str]] = {}
    for text in dict.fromkeys(filter(_DIGIT.search, references)):
        alike.setdefault(squad_normalized(text), []).append(text)
    for answer in filter(_DIGIT.search, answers):
        matches = alike.get(squad_normalized(answer))
        if matches and _numbers(answer) not in map(_numbers, matches):
            return f"makes {quote(answer)} match {quote(matches[0])}, though their numbers differ"
    return None


def _numbers(text: str) -> list[str]:
    return _NUMBER.findall(_NO_PART_OF_A_NUMBER.sub("", text))
