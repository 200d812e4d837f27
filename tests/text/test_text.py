import gzip
import itertools
import json
import math
import random
import tracemalloc
from collections import Counter

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import sacrebleu
from hypothesis import given, settings
from hypothesis import strategies as st
from rouge_score.rouge_scorer import RougeScorer

import streammetrics as sm
from streammetrics.text import sentences
from streammetrics.text._text import lowered
from streammetrics.text.tokenizers import Tokenizer
from tests.helpers import close

PIECES = [
    *["the", "The", "cat", "cats", "running", "extraordinary", "extraordinarily", "3", "14", "_"],
    *["&amp;", "&quot;", "&lt;", "&amp;gt;", "<skipped>", "İ", "ß", "é", "кот", "猫", "😀", "٣"],
    *".,-'!?(/$",
    *" " * 12,
    *"\n\t\r\0\x1c\x85\xa0\u2009\u3000\u200b",
]


def corpora(pieces):
    text = st.lists(st.sampled_from(pieces), max_size=30).map("".join)
    rows = st.lists(st.tuples(st.lists(text, min_size=1, max_size=3), text), min_size=1, max_size=4)
    return rows.map(lambda rows: tuple(map(list, zip(*rows, strict=True))))


def per_corpus(references):
    return [[own[i] if i < len(own) else None for own in references] for i in range(3)]


@settings(max_examples=1000)
@given(
    st.text("1a.,- \n", max_size=12) | st.lists(st.sampled_from(PIECES)).map("".join) | st.text()
)
def test_compiled_tokenizers(text):
    for name in ("13a", "none", "char"):
        expected = sacrebleu.BLEU(tokenize=name).tokenizer(text.rstrip()).split()
        assert Tokenizer(name).split(text) == expected


@given(
    corpora(PIECES),
    st.sampled_from(["13a", "none", "char", "intl", "zh"]),
    st.integers(1, 5),
    st.fixed_dictionaries(
        {
            "lowercase": st.booleans(),
            "effective_order": st.booleans(),
            "smooth_method": st.sampled_from(["exp", "none", "floor", "add-k"]),
        }
    ),
)
def test_bleu_against_sacrebleu(corpus, tokenizer, order, shared_settings):
    references, hypotheses = corpus
    oracle = sacrebleu.BLEU(tokenize=tokenizer, max_ngram_order=order, **shared_settings)
    expected = oracle.corpus_score(hypotheses, per_corpus(references))
    ours = (
        sm.BLEU(tokenizer=tokenizer, max_order=order, **shared_settings).update(*corpus).details()
    )
    assert 100 * ours.score == close(expected.score)
    assert [100 * precision for precision in ours.precisions] == close(expected.precisions)
    assert ours.brevity_penalty == close(expected.bp)
    assert (ours.hypothesis_length, ours.reference_length) == (expected.sys_len, expected.ref_len)


@given(corpora(PIECES), st.integers(0, 2), st.integers(1, 3), st.booleans(), st.booleans())
def test_chrf_against_sacrebleu(corpus, word_order, beta, lowercase, whitespace):
    references, hypotheses = corpus
    chosen = {
        "word_order": word_order,
        "beta": beta,
        "lowercase": lowercase,
        "whitespace": whitespace,
    }
    expected = sacrebleu.CHRF(**chosen).corpus_score(hypotheses, per_corpus(references)).score
    assert 100 * sm.ChrF(**chosen).update(*corpus).result() == close(expected)


def rouges(**chosen):
    return sm.Collection(
        {f"rouge{n}": sm.RougeN(n, **chosen) for n in (1, 2, 3)}
        | {"rougeL": sm.RougeL(**chosen), "rougeLsum": sm.RougeLsum(**chosen)}
    )


def assert_rouge_matches(corpus, tokenizer, stem):
    ours = rouges(tokenizer=tokenizer, stem=stem).update(*corpus)
    scorer = RougeScorer(list(ours), use_stemmer=stem)
    scores = [scorer.score_multi(*row) for row in zip(*corpus, strict=True)]
    for name in ours:
        assert ours[name].details() == close(tuple(np.mean([s[name] for s in scores], axis=0)))


@given(corpora(PIECES), st.booleans())
def test_ascii_rouge_against_rouge_score(corpus, stem):
    assert_rouge_matches(corpus, "ascii", stem)


@given(corpora([piece for piece in PIECES if piece.isascii()]), st.booleans())
def test_unicode_rouge_equals_rouge_score_on_ascii(corpus, stem):
    assert_rouge_matches(corpus, "unicode", stem)


@pytest.mark.parametrize("words", ["ab", "abcdefghijkl", [*map(str, range(300))]])
def test_subsequences_across_many_blocks(words):
    chance = random.Random(len(words))

    def text():
        lines = (chance.choices(words, k=chance.choice([1, 63, 64, 65, 200])) for _ in range(2))
        return "\n".join(map(" ".join, lines))

    assert_rouge_matches(([[text()] for _ in range(8)], [text() for _ in range(8)]), "ascii", False)


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("SCHO\u0308N, schön_2", ["schön", "schön", "2"]),
        ("हिन्दी भाषा।", ["हिन्दी", "भाषा"]),
        ("東京タワーへgo", ["東", "京", "タ", "ワ", "ー", "へ", "go"]),
        ("한국어 문장", ["한국어", "문장"]),
        ("می\u200cروم ❤\ufe0f", ["می\u200cروم"]),
    ],
)
def test_unicode_tokens(text, tokens):
    assert Tokenizer("unicode").split(text) == tokens


LETTERS = st.lists(st.sampled_from("abcd"), max_size=12)


@given(LETTERS, LETTERS, st.none() | st.integers(0, 4), st.booleans())
def test_skip_bigrams_by_enumeration(reference, hypothesis, max_gap, unigrams):
    def units(words):
        reach = len(words) if max_gap is None else max_gap + 1
        pairs = [a + b for i, a in enumerate(words) for b in words[i + 1 : i + 1 + reach]]
        return Counter(pairs + words[:-1] * unigrams)

    hits = (units(reference) & units(hypothesis)).total()
    rouge = sm.RougeS(max_gap=max_gap, unigrams=unigrams)
    expected = [hits / max(units(words).total(), 1) for words in (hypothesis, reference)]
    assert rouge.update(" ".join(reference), " ".join(hypothesis)).details()[:2] == close(expected)


def test_error_rates_pool_the_corpus():
    rows = ["we saw  the ship", "go", ""], ["we the shop", "go", "oh"]
    assert sm.WordErrorRate().update(*rows).result() == 3 / 5
    assert sm.CharErrorRate().update(*rows).result() == 8 / 18
    assert math.isnan(sm.WordErrorRate().update("", "oh").result())


def test_bleu_weights():
    rows = "we saw the old ship", "we saw an old ship"
    assert sm.BLEU(weights=[1, 0, 0, 0], smooth_method="none").update(*rows).result() == close(0.8)
    assert sm.BLEU(weights=[0.75, 0.25]).update(*rows).result() == close(0.8**0.75 * 0.5**0.25)
    with pytest.raises(sm.SettingError, match="max_order=3"):
        sm.BLEU(max_order=3, weights=[1, 1])


def test_text_in_any_container():
    references, hypotheses = [["a b", "a c"], ["d", "e"]], ["a c", ""]
    expected = sm.ChrF().update(references, hypotheses)
    for convert in (np.array, pd.Series, pa.array, tuple):
        assert sm.ChrF().update(convert(references), convert(hypotheses)) == expected
    assert sm.ChrF().update(pd.DataFrame(references), hypotheses) == expected


@pytest.mark.parametrize(
    ("metric", "arguments", "message"),
    [
        (sm.BLEU(), ([["a", "b", "c"]], ["a", "b", "c"]), r"per sentence: y_true=\[\[ref 1a"),
        (sm.BLEU(), ("a", ["a"]), "per sentence"),
        (sm.BLEU(), ([["a"], []], ["a", "b"]), r"y_true\[1\].*at least one reference"),
        (sm.BLEU(), ([[["a", "b"]]], [["a", "b"]]), "Join tokens"),
        (sm.BLEU(), (np.ones(2), np.ones(2)), "not text"),
        (sm.BLEU(), ("a", None), "y_pred is missing"),
        (sm.BLEU(), ("a", "a", 2), "no weights"),
        (sm.BLEU(), ("a", "a" * 10_000_001), "10,000,000 characters"),
        (sm.WordErrorRate(), (["a", "b"], "a"), "one reference"),
        (sm.CharErrorRate(), (["a", "a" * 300_001], ["a", "b"]), "Row 1 .* 300,000"),
        (sm.RougeL(), ("a " * 50_001, "a"), "50,000"),
        (sm.RougeLsum(), ("a", "a\n" * 5001), "5,001 lines"),
        (sm.RougeS(), ("a " * 20_001, "a"), "max_gap"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refusals(metric, arguments, message):
    with pytest.raises(sm.StreamMetricsError, match=message):
        metric.update(*arguments)
    assert metric == metric.empty()


def test_a_refusal_counts_skipped_rows():
    with pytest.raises(sm.LimitError, match="Row 2 has a text of 50,001 tokens"):
        sm.RougeL(nan_policy="omit").update([None, "a", "a " * 50_001], ["a"] * 3)


def test_nearly_equal_words_do_not_match():
    words = ["a", "a\0", "\0", "\x80", "é", "è", "éa", "èa", "abcdefg", "abcdefgh", "abcdefghi"]
    for truth, answer in itertools.product(words, repeat=2):
        assert sm.TokenF1(normalize=None).update(truth, answer).result() == (truth == answer)


def test_lowered_equals_lower():
    for text in ("", "".join(map(chr, range(128))), "AİΣ"):
        assert lowered(text) == text.lower()


def test_a_long_document_needs_little_memory():
    words = [f"w{i}" for i in range(10_000)]
    tracemalloc.start()
    scores = rouges().update(" ".join(words), " ".join(words[5000:] + words[:5000])).result()
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert (scores["rougeL"], scores["rougeLsum"], scores["rouge1"]) == (0.5, 0.5, 1)
    assert peak < 4_000_000


def test_rouge_members_tokenize_once(monkeypatch):
    made, corpus = [], sentences.Corpus
    monkeypatch.setattr(sentences, "Corpus", lambda *given: made.append(given) or corpus(*given))
    rouges().update(["a b"], ["a c"])
    assert len(made) == 1


def lines(path):
    return gzip.decompress(path.read_bytes()).decode().removesuffix("\n").split("\n")


def in_shards(template, references, hypotheses):
    return sm.merge(template.empty().update(references[i::7], hypotheses[i::7]) for i in range(7))


@pytest.mark.thorough
def test_wmt22(shared):
    folder = shared / "data/translation"
    for case in json.loads((folder / "expected.json").read_text()):
        chosen = {
            name.replace("tokenize", "tokenizer"): value
            for name, value in case["sacrebleu_settings"].items()
        }
        references = list(zip(*(lines(folder / name) for name in case["references"]), strict=True))
        template = (sm.BLEU if case["metric"] == "bleu" else sm.ChrF)(**chosen)
        scored = in_shards(template, references, lines(folder / case["hypotheses"]))
        assert 100 * scored.result() == close(case["sacrebleu"]), case


def test_cnn_daily_mail(shared):
    folder = shared / "data/summaries"
    pairs = list(map(json.loads, lines(folder / "cnndm_pointer_gen_cov.jsonl.gz")))
    corpus = [pair["ref"] for pair in pairs], [pair["hyp"] for pair in pairs]
    perl = {"ROUGE-1": sm.RougeN(1, tokenizer="ascii"), "ROUGE-2": sm.RougeN(2, tokenizer="ascii")}
    perl["ROUGE-L"] = sm.RougeLsum(tokenizer="ascii")
    for gap in (2, 4, None):
        for kind in ("S", "SU"):
            metric = sm.RougeS(max_gap=gap, unigrams=kind == "SU", tokenizer="ascii")
            perl[f"ROUGE-{kind}{gap or '*'}"] = metric
    templates = {
        "rouge_score": rouges(tokenizer="ascii"),
        "rouge_score_stemmed": rouges(tokenizer="ascii", stem=True),
        "rouge_1_5_5": sm.Collection(perl),
    }
    for tool, expected in json.loads((folder / "expected.json").read_text()).items():
        scored = in_shards(templates[tool], *corpus)
        for name, measures in expected.items():
            assert scored[name].details() == close(tuple(measures.values())), (tool, name)


@pytest.mark.parametrize("nan_policy", ["raise", "omit"])
def test_none_varies_the_number_of_references(nan_policy):
    said = ["we saw the old boat", "it sank at noon today"]
    streams = [["we saw the old ship", None], ["we saw an old boat", "it sank at noon"]]
    references = list(zip(*streams, strict=True))
    for cls, oracle in ((sm.BLEU, sacrebleu.corpus_bleu), (sm.ChrF, sacrebleu.corpus_chrf)):
        metric = cls(nan_policy=nan_policy).update(references, said)
        assert metric.result() == close(oracle(said, streams).score / 100)
        assert metric.empty().update(pd.DataFrame(references), said) == metric
        monitor = sm.Monitor(metric.empty(), 60, 60)
        for key in range(2):
            monitor.log_prediction(key, said[key], time=0)
            monitor.log_label(key, list(references[key]))
        assert monitor.snapshot().overall() == metric
    assert sm.WordErrorRate().update([None, "a b"], "a").result() == 0.5
    assert sm.BLEU(nan_policy="omit").update([[None, None]], ["a"]).skipped == 1
    with pytest.raises(sm.InputError, match=r"y_true\[0\] is missing"):
        sm.BLEU().update([[None, None]], ["a"])
