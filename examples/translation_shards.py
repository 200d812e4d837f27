"""Score a corpus in shards on a pool of workers. Only the small states travel back.

Usage: python translation_shards.py [HYPOTHESES REFERENCE...], with one segment a line in each file.
"""

import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import streammetrics as sm

SHARDS = 3
METRICS = sm.Collection(
    {"BLEU": sm.BLEU(), "chrF": sm.ChrF(), "chrF++": sm.ChrF(word_order=2), "ROUGE-L": sm.RougeL()}
)
SAMPLE = [
    ("The ferry leaves at 6.30 each morning.", "The ferry departs at 6.30 every morning."),
    ("Tickets are sold on the pier.", "Tickets are sold at the pier.", "Buy tickets on the pier."),
    ("In winter, there is no evening crossing.", "There is no evening crossing in winter."),
    ("Dogs travel for free.", "Dogs travel free of charge.", "Dogs ride for free."),
]


def score(segments: list[tuple[str, ...]]) -> sm.Collection:
    references = [segment[1:] for segment in segments]
    return METRICS.empty().update(references, [segment[0] for segment in segments])


def main(paths: list[str]) -> None:
    files = [Path(path).read_text("utf-8-sig").removesuffix("\n").split("\n") for path in paths]
    segments = list(zip(*files, strict=True)) or SAMPLE
    with ProcessPoolExecutor(2) as workers:
        merged = sm.merge(workers.map(score, [segments[i::SHARDS] for i in range(SHARDS)]))
    for name, value in merged.result().items():
        print(f"{name:8}{100 * value:6.2f}")
    print(merged["BLEU"].details().signature)
    print(f"Equal to a single pass: {merged == score(segments)}")


if __name__ == "__main__":
    main(sys.argv[1:])
