"""Warns where SQuAD's normalizing of answers removes what tells them apart."""

import re
import string
from collections.abc import Iterable
from typing import Any, NamedTuple

from streammetrics.batch._batch import Batch
from streammetrics.errors import InputWarning, warn
from streammetrics.text.cleaning import squad_normalized
from streammetrics.text.sentences import sentences_of
from streammetrics.values.scalars import quote

_NO_PART_OF_A_NUMBER = re.compile(r"\$|(?<=\d),(?=(?:\d\d,)*\d{3}\b)")  # as in $1,000
_NUMBER = re.compile(r"(?:(?<!\w)-)?(?:(?<![\w.])\.)?\d+(?:\.\d+)?")
_DIGIT = re.compile(r"\d")
_NEVER_REMOVED = re.compile(rf"[^anthe\s{re.escape(string.punctuation)}]", re.IGNORECASE)
_REMEDY = "To compare answers as they are, set normalize=None."


class LostInNormalizing(NamedTuple):
    """A `Check` for numbers that become equal, and references that become empty."""

    by_word: bool

    def __call__(self, batch: Batch, y_pred: Any) -> bool:
        sentences = sentences_of(batch)
        for references, answer in zip(sentences.references, sentences.hypotheses, strict=True):
            if problem := _emptied(references) or self._confused(references, answer):
                warn(InputWarning(f"Normalizing {problem}. {_REMEDY}"))
                return False
        return True

    def _confused(self, references: tuple[str, ...], answer: str) -> str | None:
        if answer in references or not _DIGIT.search(answer):
            return None
        if not self.by_word:
            return _confused(references, answer)
        words = " ".join(references).split()
        found = (_confused(words, word) for word in answer.split() if _DIGIT.search(word))
        return next(filter(None, found), None)


def _emptied(references: Iterable[str]) -> str | None:
    for text in references:
        if not _NEVER_REMOVED.search(text) and text.strip() and not squad_normalized(text):
            return f"leaves nothing of the reference {quote(text)}, so an empty answer matches it"
    return None


def _confused(references: Iterable[str], answer: str) -> str | None:
    normalized = squad_normalized(answer)
    matches = [text for text in references if squad_normalized(text) == normalized]
    if not matches or _numbers(answer) in map(_numbers, matches):
        return None
    return f"makes {quote(answer)} match {quote(matches[0])}, though their numbers differ"


def _numbers(text: str) -> list[str]:
    return _NUMBER.findall(_NO_PART_OF_A_NUMBER.sub("", text))
