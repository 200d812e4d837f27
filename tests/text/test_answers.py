"""Exact match and token F1 against SQuAD's definitions."""

import random
import string
from itertools import groupby

import pytest

import streammetrics as sm
from tests.helpers import close

WORDS = ["The", "a", "an", "Nile", "nile.", "the-end", "«the»", "théa", "1,912", "\t", "\xa0", "?"]


def squad_words(text):
    bare = (character for character in text.lower() if character not in string.punctuation)
    runs = ("".join(run) for _, run in groupby(bare, str.isalnum))
    return "".join(" " if run in ("a", "an", "the") else run for run in runs).split()


def f1(reference, answer):
    if not (reference and answer):
        return reference == answer
    shared = sum(min(reference.count(word), answer.count(word)) for word in set(answer))
    return shared and 2 / (len(answer) / shared + len(reference) / shared)


@pytest.mark.filterwarnings("ignore:Normalizing")  # Some references are only punctuation.
@pytest.mark.parametrize(
    ("normalize", "whole", "words"), [("squad", squad_words, squad_words), (None, str, str.split)]
)
def test_answers_follow_the_definitions(normalize, whole, words):
    chance = random.Random(0)

    def text():
        return " ".join(chance.choices(WORDS, k=chance.randint(0, 4)))

    rows = [([text() for _ in range(chance.randint(1, 3))], text()) for _ in range(500)]
    both = sm.Collection([sm.ExactMatch(normalize=normalize), sm.TokenF1(normalize=normalize)])
    matches = [whole(answer) in map(whole, golds) for golds, answer in rows]
    f1s = [max(f1(words(gold), words(answer)) for gold in golds) for golds, answer in rows]
    expected = {"exact_match": sum(matches) / 500, "token_f1": sum(f1s) / 500}
    assert both.update(*zip(*rows, strict=True)).result() == close(expected)


def test_exact_match_has_the_interval_of_an_accuracy():
    rows = ["x", "y", "z"], ["x", "y", "y"]
    assert sm.ExactMatch().update(*rows).interval() == sm.Accuracy().update(*rows).interval()
