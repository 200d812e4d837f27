"""Word and character error rates against jiwer, and TER against sacrebleu."""

import pickle
import random

import jiwer
import msgspec
import pytest
import sacrebleu

import streammetrics as sm
from tests.helpers import close

WORDS = ["we", "We", "saw", "it,", "it", "¿qué?", "—", "a_b", "$5", "猫。", "l'eau", ""]


def sentences(seed, count=60, longest=12):
    chance = random.Random(seed)
    return [" ".join(chance.choices(WORDS, k=chance.randint(0, longest))) for _ in range(count)]


def kinds(found):
    return found.substitutions, found.deletions, found.insertions, found.hits


@pytest.mark.parametrize("lowercase", [False, True])
@pytest.mark.parametrize("strip", [False, True])
@pytest.mark.parametrize("strip_punctuation", [False, True])
def test_error_rates_equal_jiwer(lowercase, strip, strip_punctuation):
    rows = sentences(1) + sentences(2, 2, 300), sentences(3) + sentences(4, 2, 300)
    settings = {"lowercase": lowercase, "strip": strip, "strip_punctuation": strip_punctuation}
    steps = [jiwer.ToLowerCase()] * lowercase + [jiwer.RemovePunctuation()] * strip_punctuation
    steps += [jiwer.Strip()] * strip

    to_words = jiwer.Compose([*steps, jiwer.ReduceToListOfListOfWords()])
    expected = jiwer.process_words(*rows, to_words, to_words)
    words = sm.WordErrorRate(**settings).update(*rows)
    assert (words.result(), words.details()) == (close(expected.wer), kinds(expected))

    to_characters = jiwer.Compose([*steps, jiwer.ReduceToListOfListOfChars()])
    expected = jiwer.process_characters(*rows, to_characters, to_characters)
    characters = sm.CharErrorRate(**settings).update(*rows)
    assert (characters.result(), characters.details()) == (close(expected.cer), kinds(expected))


def test_strip_gives_jiwers_default_character_error_rate():
    rows = sentences(5), sentences(6)
    assert sm.CharErrorRate(strip=True).update(*rows).result() == close(jiwer.cer(*rows))


def test_plain_details_survive_merging_reverting_and_wrappers():
    first, second = ("a b c", "a x c d"), ("a b", "b")
    merged = sm.WordErrorRate().update(*first).merge(sm.WordErrorRate().update(*second)).copy()
    assert merged.details() == (1, 1, 1, 3)
    assert merged.revert(*first).details() == (0, 1, 0, 1)
    window = sm.TimeWindow(sm.Grouped(sm.WordErrorRate()), 20, 10)
    window.update(*first, time=1, group="en").update(*second, time=11, group="en")
    assert window.details() == {"en": (1, 1, 1, 3)}


@pytest.mark.parametrize(
    "restored", [lambda m: sm.from_bytes(m.to_bytes()), lambda m: pickle.loads(pickle.dumps(m))]
)
def test_details_of_stored_rows_are_right_or_refused(restored):
    rows = "a b c", "a x c d"
    plain = sm.WordErrorRate().update(*rows)
    assert msgspec.msgpack.decode(plain.to_bytes()[28:-4])[1][1] == [[2, 3]]
    for partly_known in (
        restored(plain),
        restored(plain).merge(plain),
        restored(plain).update("a b", "").revert(*rows),
    ):
        assert partly_known.result() > 0
        with pytest.raises(sm.SettingError, match=r"WordErrorRate\(store_details=True\)"):
            partly_known.details()
    assert restored(sm.WordErrorRate().update("a", "a")).merge(plain).details() == (1, 0, 1, 3)
    for setting in ("store_details", "lowercase", "strip", "strip_punctuation"):
        assert restored(sm.WordErrorRate(**{setting: True}).update(*rows)).details() == (1, 0, 1, 2)


def test_ter_of_an_empty_hypothesis_and_of_a_moved_phrase():
    assert sm.TER().update("the tide came in at dawn", "").result() == 1
    assert sm.TER().update("the tide came in at dawn", "at dawn the tide came in").result() == 1 / 6


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"case_sensitive": True},
        {"normalized": True},
        {"no_punct": True},
        {"no_punct": True, "asian_support": True},
    ],
)
def test_ter_equals_sacrebleu(settings):
    hypotheses, *references = (sentences(seed, 20, 8) for seed in range(4))
    references[2][::3] = [None] * 7
    expected = sacrebleu.TER(**settings).corpus_score(hypotheses, references).score / 100
    ter = sm.TER(**settings).update(list(zip(*references, strict=True)), hypotheses)
    assert ter.result() == close(expected)


def test_ter_adds_thirds_of_a_word_alike_in_any_order():
    rows = [(["a " * size, "a", "b"], "a c") for size in range(1, 30)]
    forwards, backwards = sm.TER(), sm.TER()
    for row, other in zip(rows, reversed(rows), strict=True):
        forwards.update(*row)
        backwards.update(*other)
    assert forwards == backwards
    assert forwards.result() == close(29 / (493 / 3))


def test_ter_without_reference_words_is_as_in_sacrebleu():
    assert [sm.TER().update("", text).result() for text in ("", "a b")] == [0, 1]


def test_ter_refuses_a_long_text():
    ter = sm.TER()
    with pytest.raises(sm.LimitError, match=r"Row 1 .* 1,001 words"):
        ter.update(["a", "a " * 1001], ["a", "a"])
    assert ter == sm.TER()
