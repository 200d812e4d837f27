"""Every output of a range of results, as text. After a change that is meant, see the diff of
`python -m tests.results.test_pinned`, which writes them again.
"""

import contextlib
import io
import random
import re
import tempfile
from pathlib import Path

import pytest
from prometheus_client import CollectorRegistry, generate_latest

import streammetrics as sm
from streammetrics.cli.main import main
from streammetrics.integrations.prometheus import Collector
from tests.helpers import quietly
from tests.reports.pages import Page

PINNED = Path(__file__).with_name("pinned")
SCORES, LABELS = "rows.csv --true y --pred old", "rows.csv --true kind --pred guess"
COMMANDS = {
    "plain": f"eval {SCORES} -m roc_auc(max_bins=16) -m brier -m recall(threshold=0.5)",
    "intervals": f"eval {SCORES} -m roc_auc -m brier -m calibration_error --by shop --interval",
    "periods": f"eval {SCORES} -m roc_auc --time t --every day --by shop --interval --key user",
    "classes": f"eval {LABELS} -m f1(average=None) -m confusion_matrix --by shop --interval",
    "weights": f"eval {SCORES} -m average_precision --weight w --weight-kind importance --interval",
    "values": "eval rows.csv --pred old -m distribution(max_bins=16) -m mean",
    "fairness": f"eval {SCORES} -m demographic_parity(threshold=0.5) --by shop --interval",
    "outputs": f"eval {SCORES} --true w --pred new -m multi_output(mae,average=None) --interval",
    "text": "eval rows.csv --true kind --pred guess -m exact_match -m wer",
    "models": f"compare {SCORES} --pred new -m roc_auc -m log_loss --by shop --interval",
    "models_by_class": f"compare {LABELS} --pred other -m recall(average=None)",
}


def write_rows():
    draw, lines = random.Random(0).random, ["y,old,new,shop,t,user,w,kind,guess,other"]
    for row in range(400):
        y, shop, kind = int(draw() < 0.3), "ab"[row % 3 == 0], "xyz"[int(3 * draw())]
        old, new = (round(signal * y + (1 - signal) * draw(), 3) for signal in (0.2, 0.35))
        guess, other = (kind if draw() < 0.7 else wrong for wrong in ("x", "w"))
        time, weight = 1_772_323_200 + 400 * row, 1 + int(9 * draw())
        lines.append(f"{y},{old},{new},{shop},{time},{row // 4},{weight},{kind},{guess},{other}")
    Path("rows.csv").write_bytes("\n".join(lines).encode())


def printed(*arguments):
    with contextlib.redirect_stdout(io.StringIO()) as out:
        assert main(arguments) == 0
    return out.getvalue()


def outputs_of(command):
    write_rows()
    arguments = command.split()
    texts = [printed(*arguments, "--save", "state", "--html", "page.html")]
    texts += [printed(*arguments, "--json"), printed(*arguments, "--csv")]
    texts.append(
        Page(
            Path("page.html").read_text("utf-8").partition("</style>")[2].partition("<script")[0]
        ).text
    )
    state, registry = sm.load("state"), CollectorRegistry()
    texts.append("\n".join(map(str, state.records(rows=True, intervals=True, bounds=True))))
    registry.register(Collector(state))
    texts.append(re.sub(r"#.*\n", "", generate_latest(registry).decode()))
    return re.sub(r"\d\.\d{9,}", lambda number: f"{float(number[0]):.8g}", "\n\n".join(texts))


@pytest.mark.parametrize("name", COMMANDS)
def test_outputs_are_as_pinned(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert quietly(outputs_of, COMMANDS[name]) == (PINNED / f"{name}.txt").read_text("utf-8")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        for name, command in COMMANDS.items():
            (PINNED / f"{name}.txt").write_text(quietly(outputs_of, command), "utf-8")
