"""The page in Chromium. A second page frames it narrowly, uses it and says what it saw."""

import json
import shutil
import subprocess

import pytest

import streammetrics as sm
from tests.reports import chromium
from tests.reports.pages import MARKUP, Page, shops

pytestmark = pytest.mark.slow

FLAGS = [*chromium.FLAGS, "--allow-file-access-from-files"]  # so that the frame can be read
FRAME = """<!doctype html><meta charset="utf-8"><body><script>
function look(frame) {
  const page = frame.contentDocument, table = page.querySelector("table");
  const names = () => Array.from(table.tBodies[0].rows)
    .filter((row) => !row.hidden).map((row) => row.cells[0].textContent);
  const sorted = (column) => (table.tHead.rows[0].cells[column].click(), names());
  const seen = {first: names(), byName: sorted(0), up: sorted(2), down: sorted(2)};
  const filter = page.querySelector("input");
  filter.value = "SHOP 7";
  filter.dispatchEvent(new Event("input"));
  const intruder = page.createElement("script");
  intruder.textContent = "document.title = 'ran'";
  page.body.append(intruder);
  Object.assign(seen, {
    filtered: names(),
    title: page.title,
    images: Array.from(page.images, (image) => image.naturalWidth > 0),
    isStyled: getComputedStyle(table.tHead.rows[0].cells[0]).position === "sticky",
    overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
  });
  document.body.textContent = JSON.stringify(seen);
}
</script><iframe src="report.html" width="360" onload="look(this)"></iframe>"""
NAMES = [*(f"shop {number}" for number in range(30)), MARKUP]


@pytest.fixture(scope="module")
def accuracy():
    truth, predicted, group = shops(NAMES, 6200)
    grouped = sm.Grouped(sm.Accuracy()).update(truth, predicted, group=group)
    return grouped.update([1], [1], [0], group="weightless")


@pytest.fixture(scope="module")
def seen(accuracy, tmp_path_factory):
    chromium = shutil.which("chromium") or pytest.skip("chromium is not installed")
    folder = tmp_path_factory.mktemp("browser")
    accuracy.to_html(folder / "report.html", title=MARKUP)
    (frame := folder / "frame.html").write_text(FRAME, "utf-8")
    command = [chromium, *FLAGS, f"--user-data-dir={folder / 'user'}", "--dump-dom", frame.as_uri()]
    shown = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=120, check=True)
    return json.loads(Page(shown.stdout).text)


def test_markup_stays_text_and_other_scripts_do_not_run(seen):
    assert (seen["title"], seen["first"][0]) == (MARKUP, MARKUP)


def test_the_policy_allows_the_style_and_the_charts(seen):
    assert (seen["isStyled"], seen["images"]) == (True, [True])


def test_columns_sort_with_undefined_values_last(seen, accuracy):
    assert [name for name in seen["byName"] if name.startswith("shop")] == NAMES[:-1]
    values = accuracy.result()
    rising = sorted(values[name] for name in NAMES)
    assert [values[name] for name in seen["up"][:-1]] == rising
    assert [values[name] for name in seen["down"][:-1]] == rising[::-1]
    assert seen["up"][-1] == seen["down"][-1] == "weightless"


def test_rows_can_be_filtered(seen):
    assert seen["filtered"] == ["shop 7"]


def test_a_narrow_screen_does_not_scroll_sideways(seen):
    assert seen["overflow"] == 0
