"""What is done to a text before it is compared."""

import re
import string
import unicodedata
from typing import NamedTuple

_ASCII_PUNCTUATION = re.compile(f"[{re.escape(string.punctuation)}]")
_ARTICLES = re.compile(r"\b(?:an?|the)\b")
_MAYBE_PUNCTUATION = re.compile(r"[^\w\s]|_")


def squad_normalized(text: str) -> str:
    """In lower case, without ASCII punctuation and English articles, and with single spaces."""
    return " ".join(_ARTICLES.sub(" ", _ASCII_PUNCTUATION.sub("", text.lower())).split())


class Cleaning(NamedTuple):
    """The settings of an error rate."""

    lowercase: bool
    strip_punctuation: bool
    strip: bool

    def apply(self, text: str) -> str:
        if self.lowercase:
            text = text.lower()
        if self.strip_punctuation:
            text = _MAYBE_PUNCTUATION.sub(_unless_punctuation, text)
        return text.strip() if self.strip else text


def _unless_punctuation(match: re.Match[str]) -> str:
    return "" if unicodedata.category(match[0]).startswith("P") else match[0]
