"""Tokenizers: a preparation in Python, then one of the scanner's rules."""

import functools
import string
import unicodedata
from collections.abc import Callable
from typing import NamedTuple

from streammetrics.errors import MissingExtraError
from streammetrics.extras import import_extra
from streammetrics.text._text import lowered, split
from streammetrics.text.cleaning import squad_normalized

BLEU_TOKENIZERS = (
    *("13a", "none", "char"),
    *("intl", "zh", "ja-mecab", "ko-mecab", "spm", "flores101", "flores200", "spBLEU-1K"),
)
ROUGE_TOKENIZERS = ("unicode", "ascii")

# In the order in which mteval-v13a applies them.
_MARKUP = {"<skipped>": "", "-\n": "", "&quot;": '"', "&amp;": "&", "&lt;": "<", "&gt;": ">"}


class Tokenizer(NamedTuple):
    name: str
    lowercase: bool = False
    stem: bool = False

    def steps(self) -> tuple[str, Callable[[str], str]]:
        """The scanner's rules, and what to do to a text before it is scanned."""
        if self.name in ROUGE_TOKENIZERS:
            lower = _lower_and_compose if self.name == "unicode" else lowered
            if self.stem:
                return "words", lambda text: _stemmed(lower(text), self.name)
            return self.name, lower
        rules, prepare = _OWN.get(self.name) or ("words", _from_sacrebleu(self.name))
        return rules, (lambda text: prepare(lowered(text))) if self.lowercase else prepare

    def split(self, text: str) -> list[str]:
        rules, prepare = self.steps()
        return split(prepare(text), rules)


def _lower_and_compose(text: str) -> str:
    return unicodedata.normalize("NFC", lowered(text))


def _without_markup(text: str) -> str:
    if "&" in text or "<" in text or "\n" in text:
        text = text.rstrip()
        for markup, plain in _MARKUP.items():
            text = text.replace(markup, plain)
    return text


def _with_punctuation_apart(text: str) -> str:
    """chrF++ splits one mark off each word: the last character, or failing that the first."""

    def parts(word: str) -> str:
        if word[-1] in string.punctuation:
            return f"{word[:-1]} {word[-1]}"
        return f"{word[0]} {word[1:]}" if word[0] in string.punctuation else word

    return " ".join(map(parts, text.split()))


_OWN: dict[str, tuple[str, Callable[[str], str]]] = {
    "13a": ("13a", _without_markup),
    "none": ("words", str),
    "char": ("characters", str),
    "char and space": ("characters and spaces", str),
    "chrf++": ("words", _with_punctuation_apart),
    "squad": ("words", squad_normalized),
}


@functools.cache
def _from_sacrebleu(name: str) -> Callable[[str], str]:
    try:
        tokenize = import_extra("sacrebleu", "text").BLEU(tokenize=name).tokenizer
    except (RuntimeError, ImportError) as error:
        raise MissingExtraError(f"The tokenizer {name!r} is not available. {error}") from error
    return lambda text: tokenize(text.rstrip())


@functools.cache
def _stemmer() -> Callable[[str], str]:
    porter = import_extra("nltk.stem.porter", "text").PorterStemmer()
    return functools.lru_cache(2**16)(lambda word: porter.stem(word) if len(word) > 3 else word)


def _stemmed(text: str, rules: str) -> str:
    stem = _stemmer()
    return "\n".join(" ".join(map(stem, split(line, rules))) for line in text.split("\n"))
