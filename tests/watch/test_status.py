"""What the served page, the series and `/healthz` say."""

import json
import re
import shutil
import time
from contextlib import closing
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest

from streammetrics.cli.arguments import parse
from streammetrics.cli.watch import watcher_for
from streammetrics.cli.watch_options import plan_of
from streammetrics.reports import charts, wording
from streammetrics.watch import exposition, watcher
from streammetrics.watch.pages import pages_of
from tests.reports.pages import MARKUP, Page
from tests.watch.conftest import START, append, command_with
from tests.watch.test_followers import FEATURES, ROWS, TRAINING, log


def recent(rows):
    return rows.assign(t=rows.t - rows.t.max() + time.time() - START - 10)


class Served:
    def __init__(self, *flags):
        TRAINING.to_parquet("training.parquet")
        options = parse([*command_with(flags), "-m", "roc_auc", "--by", "g", *flags])
        options.own_metrics = {}
        self.watcher = watcher_for(plan := plan_of(options), options)
        self.pages = pages_of(self.watcher, plan.showing)
        with closing(self.watcher.folder):
            self.watcher.run(lambda: False, save_every=60, once=True)

    def get(self, path):
        return self.pages[path]("").content.decode()

    @property
    def status(self):
        with patch.object(charts, "_image", return_value=""):  # Drawing takes most of the time.
            html = self.get("/")
        return Page(html[html.index("<section") : html.index("</section>")]).text


def test_a_healthy_page_says_so_first_and_has_the_counters_last():
    log(recent(ROWS))
    served = Served(*FEATURES, "--reference", "training.parquet", "--challenger", "q")
    assert served.status.startswith("Status All is well. now 20")
    assert "The window is 1h long, moves by 1m." in served.status
    html = served.get("/")
    names = (
        "Status",
        "Results",
        "Drift of features",
        "Drift of predictions",
        "Challengers",
        "Counters",
    )
    places = [html.index(f"<h2>{name}</h2>") for name in names]
    assert places == sorted(places)
    assert served.get("/healthz") == "ok\n"


LATE = ROWS.id >= 2400


@pytest.mark.parametrize(
    ("rows", "words"),
    [
        (ROWS.assign(y=ROWS.y.mask(LATE & (ROWS.id % 3 > 0))), "Label coverage is falling"),
        (
            ROWS.assign(amount=ROWS.amount * 100),
            "amount has drifted in all rows (distribution, tails)",
        ),
        (ROWS.assign(device=ROWS.device.mask(LATE)), "missing went from 0.0% to 20.0%"),
        (ROWS.assign(p=ROWS.p**4), "Predictions have drifted"),
        (ROWS.assign(y=ROWS.y.mask(LATE & (ROWS.g == "br"), 1 - ROWS.y)), "became worse in br"),
        (ROWS.assign(p=ROWS.p.astype(object).mask(ROWS.id == 7, MARKUP)), "Bad lines: 1 since"),
    ],
)
def test_each_problem_is_named(rows, words):
    log(recent(rows))
    status = Served(*FEATURES, "--reference", "training.parquet").status
    assert (words in status, "All is well" in status) == (True, False)


def test_old_logs_are_stale_but_the_watcher_is_healthy():
    log(ROWS)
    served = Served()
    assert "The data is stale" in served.status
    assert served.pages["/healthz"]("").status == 200


def test_slow_labels_and_a_burst_of_orders_are_no_fall_of_coverage():
    times = np.r_[np.arange(0, 3000, 1.0), np.arange(3000, 3500, 0.1)]
    now = time.time() - START - 3510
    append("a.jsonl", *({"id": n, "p": 0.5, "g": "a", "t": now + t} for n, t in enumerate(times)))
    append(
        "b.jsonl", *({"id": n, "y": 1, "t": now + t + 600} for n, t in enumerate(times) if t < 2900)
    )
    assert "All is well" in Served().status


HOUR = 3600


def traffic(hours, label_of, rate=lambda hours_ago: 1, size=8000):
    """Logs predictions up to now, and the labels that have come. `label_of` gives two columns."""
    random, now = np.random.default_rng(0), time.time() - START - 10
    ago = np.sort(random.uniform(0, hours, size))[::-1]
    ago = ago[random.random(size) < rate(ago)]
    rows = pd.DataFrame({"ago": ago, "g": random.choice(list("abc"), len(ago))})
    rows["y"] = (random.random(len(ago)) < 0.3) * 1
    rows["p"] = random.normal(3 * rows.y).round(1)
    rows["delay"] = label_of(rows, random)
    rows = rows.reset_index(names="id").assign(t=now - HOUR * ago)
    labels = rows.assign(t=rows.t + HOUR * rows.delay)[rows.delay < rows.ago].sort_values("t")
    append("a.jsonl", *rows[["id", "g", "p", "t"]].to_dict("records"))
    append("b.jsonl", *labels[["id", "y", "t"]].to_dict("records"))


def test_late_labels_do_not_hide_that_predictions_have_stopped():
    traffic(48, lambda rows, random: random.uniform(0, 48, len(rows)), lambda ago: ago > 12)
    status = Served("--length", "6h", "--step", "10m", "--timeout", "3d").status
    assert "Labels come, but the last prediction is over 11h" in status


@pytest.mark.thorough
@pytest.mark.parametrize("hours", [3, 12, 40])
def test_stopped_chargebacks_stay_a_problem(hours):
    def delay(rows, random):
        delays = random.uniform(0, 20, len(rows))
        return np.where((rows.y == 1) & (rows.ago - delays > hours), delays, np.inf)

    traffic(72, delay)
    flags = "--length 6h --step 10m --timeout 24h --default-label 0"
    assert re.search("coverage is falling|has the default label", Served(*flags.split()).status)


@pytest.mark.thorough
@pytest.mark.parametrize("hours_since_peak", [0, 6, 12, 21])
def test_a_daily_rhythm_is_no_fall_of_coverage(hours_since_peak):
    def rate(ago):
        return 0.55 + 0.45 * np.cos((ago - hours_since_peak) / 24 * 2 * np.pi)

    traffic(48, lambda rows, random: random.uniform(6, 10, len(rows)), rate)
    assert "All is well" in Served("--length", "24h", "--step", "1h").status


@pytest.mark.thorough
@pytest.mark.parametrize("broken", [[], ["b"]])
def test_young_rows_that_lack_corrections_are_no_worsening(broken):
    def delay(rows, random):
        rows.loc[rows.g.isin(broken) & (rows.ago < 7), "p"] *= -1
        return np.where(rows.y == 1, random.exponential(6, len(rows)), np.inf)

    traffic(26, delay, size=12_000)
    flags = "--length 24h --step 1h --timeout 1h --default-label 0 --corrections 3d"
    status = Served(*flags.split(), "-m", "average_precision").status
    assert sorted(set(re.findall(r"became worse in (\w)", status))) == broken


def test_a_loss_is_a_problem_for_one_window(monkeypatch):
    log(recent(ROWS))
    append(
        "a.jsonl", *({"id": -n, "p": 0.5, "g": "a", "t": time.time() - START} for n in (1, 2, 3))
    )
    served, now = Served("--max-pending", "2"), time.time()
    assert "dropped since the start" in served.status
    monkeypatch.setattr(time, "time", lambda: now + HOUR + 1)
    assert "dropped" not in served.status


def test_a_challenger_that_is_never_logged_is_a_problem():
    log(recent(ROWS))
    assert "has a score of every challenger" in Served("--challenger", "typo").status


def test_it_is_unhealthy_while_it_cannot_save_or_read():
    log(ROWS)
    served = Served()
    Path("state").unlink()
    Path("state").mkdir()
    served.watcher.tally.counts.lines += 1
    served.watcher._try_to_save()
    assert (served.pages["/healthz"]("").status, "cannot save" in served.status) == (503, True)
    Path("state").rmdir()
    served.watcher._try_to_save()
    assert served.pages["/healthz"]("").status == 200
    shutil.rmtree("logs")
    assert served.pages["/healthz"]("").status == 503


def test_each_prediction_and_label_is_in_one_counter():
    log(ROWS.assign(y=ROWS.y.where(ROWS.y == 1)))
    append("a.jsonl", {"id": 2500, "y": 1 - int(ROWS.y[2500]), "t": 1500})
    flags = "--default-label", "0", "--timeout", "2m", "--corrections", "1h"
    rows = Page(Served(*flags).get("/")).table("name", "value", "meaning")
    counts = {name: int(value.replace(",", "")) for name, value, _ in rows}
    assert counts["joined"] + counts["defaulted"] + counts["pending predictions"] == len(ROWS)
    assert (counts["never labelled"], counts["corrections"], counts["duplicate labels"]) == (
        0,
        1,
        0,
    )


def test_results_json_and_the_series_agree_with_once(once):
    log(recent(ROWS.assign(amount=ROWS.amount * 100, g=ROWS.g.replace("br", "new"))))
    flags = *FEATURES, "--reference", "training.parquet", "--challenger", "q"
    served = Served(*flags)
    found, text = json.loads(served.get("/results.json")), served.get("/metrics")
    assert found == once(*flags, "--by", "g", metric="roc_auc").result
    psi, gain = found["features"]["groups"]["de"]["drift"]["amount"]["psi"], found["comparison"]
    low = gain["differences"]["q"]["roc_auc"]["low"]
    assert f'streammetrics_feature_drift_psi{{feature="amount",group="de"}} {psi}' in text
    assert f'streammetrics_overall_difference_low{{metric="roc_auc",model="q"}} {low}' in text
    assert 'streammetrics_drift_rolled_up{group="new"} 1.0' in text
    assert text.count("\nstreammetrics_overall_value{") == 1


def test_past_the_limit_on_series_groups_that_drifted_keep_theirs(monkeypatch):
    monkeypatch.setattr(exposition, "MOST_FEATURE_SAMPLES", 3)
    log(recent(ROWS.assign(amount=ROWS.amount.mask(ROWS.g == "br", 0))[(ROWS.g == "de") | LATE]))
    text = Served(*FEATURES, "--reference", "training.parquet").get("/metrics")
    assert ('"amount",group="br"' in text, '"amount",group="de"' in text) == (True, False)
    assert "streammetrics_feature_drift_omitted_groups 1.0" in text


@pytest.mark.parametrize(
    ("seconds", "text"),
    [(0, "0s"), (0.5, "500ms"), (90, "1m 30s"), (3600, "1h"), (3601, "1h"), (694_800, "8d 1h")],
)
def test_durations_are_printed_as_they_are_typed(seconds, text):
    assert wording.duration(seconds) == text


@pytest.mark.parametrize(("silence", "rows"), [(0, 60), (1800, 30), (3600, 0)])
def test_the_window_moves_on_while_the_service_is_silent(monkeypatch, silence, rows):
    first = -START % 60
    append(
        "a.jsonl", *({"id": n, "p": 0.5, "y": 1, "g": "a", "t": first + 60 * n} for n in range(60))
    )
    served, now = Served(), watcher.now
    monkeypatch.setattr(watcher, "now", lambda: now() + silence * 10**6)
    assert json.loads(served.get("/results.json"))["count"] == rows
