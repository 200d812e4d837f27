"""Coverage-guided fuzzing: `python -m tests.fuzz {state,text,spec} [libFuzzer's options]`."""

import contextlib
import sys
import tempfile
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["streammetrics"]):
    import streammetrics as sm
    from streammetrics.cli.specs import parse_metric
    from streammetrics.text.tokenizers import Tokenizer

import sacrebleu
from rouge_score.tokenize import tokenize

from tests.freeze import FOLDER
from tests.hostile import load_and_use

MTEVAL = sacrebleu.BLEU().tokenizer
TEXT_METRICS = sm.Collection(
    [sm.BLEU(), sm.ChrF(word_order=2), sm.RougeN(2), sm.RougeL(), sm.RougeLsum(), sm.RougeS()]
)


@atheris.instrument_func
def text(data):
    whole = data.decode(errors="ignore")
    assert Tokenizer("13a").split(whole) == MTEVAL(whole.rstrip()).split()
    assert Tokenizer("ascii").split(whole) == tokenize(whole, None)
    hypothesis, *references = whole.split("|")
    scores = TEXT_METRICS.empty().update(references or whole, hypothesis).result()
    assert all(0 <= score <= 1 + 1e-12 for score in scores.values())


@atheris.instrument_func
def spec(data):
    with contextlib.suppress(sm.SettingError):
        metric = parse_metric(data.decode(errors="surrogateescape"))
        assert sm.from_bytes(metric.to_bytes()) == metric


TARGETS = {
    "state": (load_and_use, [sm.load(path).to_bytes()[28:-4] for path in FOLDER.glob("*/*.sm")]),
    "text": (text, ["It's 3.5, &amp; 1-2.\nit's|it's 3.5\n猫 é|".encode()]),
    "spec": (spec, [b"f_beta(2, average=macro, labels=[-1, 'a'])", b"bleu(weights=[1, .5])"]),
}

if __name__ == "__main__":
    target, seeds = TARGETS[sys.argv[1]]
    with tempfile.TemporaryDirectory() as corpus:
        for number, seed in enumerate(seeds):
            Path(corpus, str(number)).write_bytes(seed)
        atheris.Setup([sys.argv[0], corpus, *sys.argv[2:]], lambda data: target(data) and None)
        atheris.Fuzz()
