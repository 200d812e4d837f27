"""Advice on sentences, tags and queries."""

import pickle

import jiwer
import pytest
import sacrebleu
from sklearn.metrics import ndcg_score

import streammetrics as sm
from tests.remedies.cases import Case, each, on

SAID = ["we saw the old boat", "it sank at noon", "no one was hurt"]
FIRST = ["we saw the old ship", "it sank by noon", "no one was hurt at all"]
SECOND = ["we saw a boat", "it went down at noon", "nobody was hurt"]
BILOU = ["B-PER", "L-PER", "U-PER", "O", "U-LOC"]
IOBES = ["B-PER", "E-PER", "S-PER", "O", "S-LOC"]
IOB2 = ["B-PER", "I-PER", "B-PER", "O", "B-LOC"]
FOUND = ["B-PER", "I-PER", "O", "O", "B-LOC"]  # two of the three entities, so F is 0.8
RELEVANCE, SCORES = [3, 0, 1, 0], [0.2, 0.9, 0.5, 0.1]
EDITS = jiwer.process_words(FIRST, SAID)


def edits_after_pickling(**settings):
    state = pickle.dumps(sm.WordErrorRate(**settings).update(FIRST, SAID))
    edits = pickle.loads(state).details()
    return edits.substitutions, edits.deletions, edits.insertions, edits.hits


CASES = [
    Case(
        "For references nested per corpus, pass list(zip(*references))",
        on(sm.BLEU(), [FIRST, SECOND], SAID),
        on(sm.BLEU(), list(zip(FIRST, SECOND, strict=True)), SAID),
        sacrebleu.corpus_bleu(SAID, [FIRST, SECOND]).score / 100,
    ),
    Case(
        "Join tokens with spaces",
        on(sm.WordErrorRate(), FIRST, [text.split() for text in SAID]),
        on(sm.WordErrorRate(), FIRST, SAID),
        EDITS.wer,
    ),
    Case(
        "Score the rows with WordErrorRate(store_details=True)",
        edits_after_pickling,
        lambda: edits_after_pickling(store_details=True),
        (EDITS.substitutions, EDITS.deletions, EDITS.insertions, EDITS.hits),
    ),
    Case(
        "For BILOU, write L as E and U as S",
        on(sm.EntityF1(), [BILOU], [FOUND]),
        on(sm.EntityF1(), [IOBES], [FOUND]),
        0.8,
    ),
    Case(
        "Write E as I and S as B",
        on(sm.EntityF1(strict=True), [IOBES], [FOUND]),
        on(sm.EntityF1(strict=True), [IOB2], [FOUND]),
        0.8,
    ),
    Case(
        "[[...]] for one",
        on(sm.NDCG(), RELEVANCE, SCORES),
        on(sm.NDCG(), [RELEVANCE], [SCORES]),
        ndcg_score([RELEVANCE], [SCORES]),
    ),
    Case(
        'If the lists hold item ids, set lists="ids"',
        on(sm.MeanAveragePrecision(), [[3, 7]], [[9, 7, 3]]),
        on(sm.MeanAveragePrecision(lists="ids"), [[3, 7]], [[9, 7, 3]]),
        (1 / 2 + 2 / 3) / 2,
    ),
    Case(
        "If two lists hold item ids, make the truth a set",
        on(sm.MRR(), [["a", "d"]], [["c", "a"]]),
        on(sm.MRR(), [{"a", "d"}], [["c", "a"]]),
        1 / 2,
    ),
    Case(
        "Pass a ranked list or {item: score}",
        on(sm.MRR(), {"a"}, {"a", "b", "c"}),
        on(sm.MRR(), {"a"}, {"a": 0.1, "b": 0.9, "c": 0.5}),
        1 / 3,
    ),
    Case(
        "Keep only its first place",
        on(sm.MRR(), {"a"}, ["b", "a", "c", "a"]),
        on(sm.MRR(), {"a"}, ["b", "a", "c"]),
        1 / 2,
    ),
    Case(
        "Convert them to one kind",
        on(sm.MRR(), {1}, ["2", "1"]),
        on(sm.MRR(), {"1"}, ["2", "1"]),
        1 / 2,
    ),
]


@each(CASES)
def test_the_advice_gives_the_right_value(case):
    assert case.follow() == pytest.approx(case.expected, rel=1e-9)


@each(
    [
        *(
            Case(
                "set normalize=None",
                on(kind(), reference, answer),
                on(kind(normalize=None), reference, answer),
                0,
            )
            for kind in (sm.ExactMatch, sm.TokenF1)
            for reference, answer in [
                ("-5", "5"),
                ("1.5", "15"),
                ("$5", "-$5"),
                ("12", "1/2"),
                (".5", "5"),
                ("A", ""),
                ("+", "-"),
            ]
        ),
        Case(
            "though their numbers differ",
            on(sm.TokenF1(), "-5 C", "5 K"),
            on(sm.TokenF1(normalize=None), "-5 C", "5 K"),
            0,
        ),
        Case(
            "with lists='ids' on the metric if they list items",
            on(sm.MRR(), [7, 3], [5, 3]),
            on(sm.MRR(lists="ids"), [[7, 3]], [[5, 3]]),
            0.5,
        ),
    ]
)
def test_advice_on_answers_and_items(case):
    assert case.follow() == case.expected


@pytest.mark.parametrize(
    ("references", "answer", "score"),
    [
        ("1,000", "$1000.", 1),
        ("COVID-19", "covid19", 1),
        ("2020-01-02", "2020/01/02", 1),
        (["-5", "5."], "5", 1),
        ("-5 degrees", "5 miles", 0),
        ("", "", 1),
    ],
)
def test_harmless_normalizing_is_silent(references, answer, score):
    assert sm.ExactMatch().update([references], [answer]).result() == score
