"""`streammetrics drift`, against SciPy."""

import io
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import streammetrics as sm
from tests.helpers import close
from tests.reports.pages import MARKUP, Page


def customers(size, seed):
    random = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "user_id": random.integers(0, 2**40, size),
            "ts": pd.Timestamp("2026-03-01") + pd.to_timedelta(random.integers(0, 999, size), "m"),
            "note": [f"a remark about {own}" for own in random.random(size)],
            "country": random.choice(["de", "fr", "br"], size, p=[0.6, 0.3, 0.1]),
            "amount": random.lognormal(3, 1, size).round(2),
            "age": random.integers(18, 80, size),
            "plan": random.choice(["free", "pro"], size, p=[0.9, 0.1]),
        }
    )


BEFORE, SAME = customers(6000, 0), customers(4000, 1)
BROKEN = SAME.assign(amount=SAME.amount.mask(SAME.country == "br", SAME.amount * 3))


@pytest.fixture(autouse=True)
def _files(run):
    BEFORE.to_parquet("training.parquet")
    SAME.to_csv("same.csv", index=False)
    BROKEN.to_parquet("today", partition_cols=["country"])


def test_one_countrys_column_fails_the_job(ran, drawn):
    command = "drift training.parquet today/ --by country --fail"
    status, printed, _ = ran(f"{command} --html drift.html --plot drift.png --json")
    found = json.loads(printed)
    (failure,) = found["gate"]["failures"]
    assert (status, failure.startswith("amount in br")) == (3, True)
    assert failure in Page(Path("drift.html").read_text("utf-8")).text
    panels = drawn("drift.png")
    assert [ax.get_title() for ax in panels] == ["amount [br]", "age", "plan"]
    shares = [100 * rows.plan.value_counts(normalize=True) for rows in (BEFORE, BROKEN)]
    assert [bar.get_width() for bar in panels[2].patches] == close([*shares[0], *shares[1]])
    for country, group in found["groups"].items():
        before, now = (rows[rows.country == country] for rows in (BEFORE, BROKEN))
        for column in ("amount", "age"):
            drift, samples = group["drift"][column], (before[column], now[column])
            assert drift["ks"] == close(stats.ks_2samp(*samples).statistic)
            assert drift["wasserstein"] == close(stats.wasserstein_distance(*samples))
    table = pd.read_csv(io.StringIO(ran(f"{command} --csv")[1]))
    assert table[table.drifted][["country", "column"]].to_numpy().tolist() == [["br", "amount"]]


def test_ids_times_and_free_text_are_left_out_and_named(ran, answer):
    found = answer("drift training.parquet same.csv --fail")
    assert list(found["drift"]) == ["amount", "age", "country", "plan"]
    assert found["left_out"] == {"user_id": "ids", "ts": "times", "note": "free text"}
    assert answer("drift same.csv training.parquet")["left_out"] == found["left_out"]
    assert "Left out: user_id (ids)" in ran("drift training.parquet same.csv")[1]


def test_columns_and_their_kinds_can_be_named(answer):
    found = answer("drift training.parquet same.csv --column AMOUNT --categorical age")["drift"]
    assert (len(found), found["age"]["ks"]) == (2, None)


def test_missing_values_and_new_categories_are_reasons(ran, answer):
    changed = SAME.assign(age=SAME.age.mask(SAME.index < 200), plan=SAME.plan.replace("pro", "max"))
    changed.to_csv("changed.csv", index=False)
    found = answer("drift training.parquet changed.csv")["drift"]
    assert (found["age"]["missing"], "missing" in found["age"]["reasons"]) == ([0, 0.05], True)
    assert found["plan"]["unseen"] == close((SAME.plan == "pro").mean())
    assert found["amount"]["reasons"] == []
    assert "New in plan: 'max'." in ran("drift training.parquet changed.csv")[1]


@pytest.mark.parametrize("options", ["", "--categorical rate"])
def test_float32_does_not_drift_from_its_own_decimals(answer, options):
    rows = pd.DataFrame({"rate": [0, 0.1, 0.2, 0.7] * 500}, dtype="float32")
    rows.to_parquet("a.parquet")
    rows.to_csv("b.csv", index=False)
    for files in ("a.parquet b.csv", "b.csv a.parquet"):
        assert answer(f"drift {files} {options}")["drift"]["rate"]["psi"] == 0


def test_large_amounts_are_no_times_and_a_vanished_column_is_named(answer):
    amounts = np.random.default_rng(0).uniform(1.1e9, 2e9, 6000)
    BEFORE.assign(cap=amounts, seen_at=amounts).to_parquet("a.parquet")
    BEFORE.assign(cap=amounts, seen_at=amounts).drop(columns="age").to_parquet("b.parquet")
    found = answer("drift a.parquet b.parquet --fail")
    assert ("cap" in found["drift"], found["left_out"]["seen_at"]) == (True, "times")
    assert found["gate"]["cautions"][0].endswith("not tested: age.")


def test_a_spreadsheets_export_gives_the_same_answer(answer):
    text = SAME.rename(columns=str.upper).to_csv(index=False, sep=";", decimal=",")
    Path("export.csv").write_text(f"\ufeffMarch\n\n{text};;;;;;\n")
    clean = answer("drift training.parquet same.csv")
    assert answer("drift training.parquet export.csv") == clean


def test_saved_states_stand_for_their_tables(answer, refusal):
    expected = answer("drift training.parquet today --by country --save today.sm")
    answer("drift today training.parquet --by country --save training.sm")
    for inputs in ("training.sm today", "training.parquet today.sm", "training.sm today.sm"):
        found = answer(f"drift {inputs} --by country")
        assert (found["drift"], found["groups"]) == (expected["drift"], expected["groups"])
    assert "not saved with this --by" in refusal("drift training.sm today --by plan")
    sm.MAE().save("mae.sm")
    assert "mae.sm" in refusal("drift mae.sm today")


def test_many_small_unchanged_groups_do_not_fail_the_job(ran):
    for name, seed in (("a", 2), ("b", 3)):
        rows = customers(12_000, seed).assign(shop=np.arange(12_000) % 300)
        rows.to_parquet(f"{name}.parquet")
    status, printed, _ = ran("drift a.parquet b.parquet --by shop --fail")
    assert (status, "chance may explain" in printed) == (0, True)


def test_no_rows_do_not_pass(ran):
    SAME[:0].to_csv("empty.csv", index=False)
    status, printed, _ = ran("drift training.parquet empty.csv --fail")
    assert (status, "One side has no rows" in printed) == (3, True)


def test_a_columns_name_stays_text_on_the_page(answer):
    for name, rows in (("a", BEFORE), ("b", SAME.assign(age=SAME.age + 30))):
        rows.rename(columns={"age": MARKUP}).to_parquet(f"{name}.parquet")
    answer("drift a.parquet b.parquet --html page.html")
    page = Page(Path("page.html").read_text("utf-8"))
    assert (MARKUP in page.text, "b" in page.tags) == (True, False)


def test_text_among_numbers_is_named_and_may_be_a_category(answer, refusal):
    Path("a.csv").write_text("size\n1\n2\n2\n1\n")
    Path("b.csv").write_text("size\n1\nXL\n")
    message = refusal("drift a.csv b.csv")
    assert ("b.csv, row 3, column 'size'" in message, "--categorical" in message) == (True, True)
    assert answer("drift a.csv b.csv --categorical size")["drift"]["size"]["unseen"] == 0.5


def test_lines_that_each_have_a_key_of_their_own_are_refused(refusal):
    Path("keyed.jsonl").write_text("".join(f'{{"id{n}": 1}}\n' for n in range(10_001)))
    assert "over 10,000 columns" in refusal("drift keyed.jsonl keyed.jsonl")


@pytest.mark.parametrize("named", ["", "--column region"])
def test_a_text_column_that_is_all_na_has_that_category(answer, named):
    now = pd.DataFrame({"region": ["NA"] * 30 + ["EU"] * 10})
    now.to_json("now.jsonl", orient="records", lines=True)
    now[:30].to_parquet("before.parquet")
    found = answer(f"drift before.parquet now.jsonl {named}")["drift"]["region"]
    assert found["unseen"] == (now.region != "NA").mean()
