"""Pages in Chromium: on a desktop, on a phone and as a PDF."""

import base64
import re
import shutil
import subprocess
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

import streammetrics as sm
from streammetrics.cli.main import main
from tests.reports.chromium import opened_tab
from tests.reports.pages import MARKUP, shops

pytestmark = pytest.mark.slow

PHONE = 360
NAMES = [*(f"shop {number}" for number in range(30)), MARKUP]
CLASSES = [f"a class with a rather long name {number:02}" for number in range(30)]
SHOWN_NAMES = (
    "[...$('table').tBodies[0].rows].filter(r => !r.hidden).map(r => r.cells[0].innerText)"
)


@pytest.fixture(scope="module")
def tab(tmp_path_factory):
    with opened_tab(tmp_path_factory.mktemp("profile")) as tab:
        yield tab


@pytest.fixture
def show(tab, tmp_path):
    """Opens a page, and gives a function that runs a script in it."""

    def show(html, **options):
        (path := tmp_path / "page.html").write_text(html, "utf-8")
        tab.open(path.as_uri(), **options)
        tab.run("$ = s => document.querySelector(s); $$ = s => [...document.querySelectorAll(s)]")
        tab.run("box = s => $(s).getBoundingClientRect(); css = s => getComputedStyle($(s))")
        return tab.run

    return show


@pytest.fixture(scope="module")
def accuracy():
    truth, predicted, group = shops(NAMES, 6200)
    grouped = sm.Grouped(sm.Accuracy()).update(truth, predicted, group=group)
    return grouped.update([1], [1], [0], group="weightless")


@pytest.fixture(scope="module")
def matrix():
    """Each class is right 50 times, and taken for the next one once."""
    predicted = CLASSES * 50 + CLASSES[1:] + CLASSES[:1]
    return sm.ConfusionMatrix().update(CLASSES * 51, predicted).to_html()


def june_rows():
    """The app in Brazil is far worse than the rest, and Spain's web is far better."""
    random, size = np.random.default_rng(0), 36_000
    rows = pd.DataFrame({"y": 1, "country": random.choice(["br", "de", "es"], size)})
    rows["device"] = random.choice(["app", "web"], size)
    rows["ts"] = pd.Timestamp("2026-06-01") + pd.to_timedelta(np.arange(size) * 71, "s")
    chance = (rows.country + rows.device).map({"brapp": 0.5, "esweb": 0.99}).fillna(0.75)
    return rows.assign(p=(random.random(size) < chance).astype(int))


@pytest.fixture(scope="module")
def june(tmp_path_factory):
    folder = tmp_path_factory.mktemp("june")
    june_rows().to_csv(folder / "june.csv")

    def page(every):
        flags = (
            "--true y --pred p -m accuracy --time ts --tz Europe/Berlin --by country --by device"
        )
        paths = [str(folder / "june.csv"), "--html", str(html := folder / "june.html")]
        assert main(["eval", *paths, *flags.split(), "--every", every]) == 0
        return html.read_text("utf-8")

    return {every: page(every) for every in ("day", "week")}


def colour(run, element):
    """Red, green and blue of its background, from 0 to 255."""
    return run(f"""{{
        const pen = new OffscreenCanvas(1, 1).getContext("2d");
        pen.fillStyle = getComputedStyle({element}).backgroundColor;
        pen.fillRect(0, 0, 1, 1);
        [...pen.getImageData(0, 0, 1, 1).data.slice(0, 3)];
    }}""")


def chart(run):
    return ElementTree.fromstring(base64.b64decode(run("$('img').currentSrc").partition(",")[2]))


def printed(tab, tool, *flags):
    program = shutil.which(tool) or pytest.skip("Poppler is not installed")
    return subprocess.check_output([program, *flags], input=tab.pdf())


def test_markup_stays_text_and_only_the_pages_own_style_and_script_apply(show, accuracy):
    run = show(accuracy.to_html(title=MARKUP))
    run("document.body.append(Object.assign(document.createElement('script'), {text: 'ran = 1'}))")
    assert (run("document.title"), run(SHOWN_NAMES)[0], run("window.ran")) == (MARKUP, MARKUP, None)
    assert (run("css('th').position"), run("$('img').naturalWidth > 0")) == ("sticky", True)


def test_columns_sort_with_undefined_values_last_and_a_third_click_undoes_it(show, accuracy):
    run, values = show(accuracy.to_html()), accuracy.result()
    first, rising = run(SHOWN_NAMES), sorted(values[name] for name in NAMES)
    by_name, up, down, undone = (run(f"$$('th')[{n}].click(); {SHOWN_NAMES}") for n in (0, 2, 2, 2))
    assert [name for name in by_name if name.startswith("shop")] == NAMES[:-1]
    assert [values[name] for name in up[:-1]] == rising
    assert [values[name] for name in down[:-1]] == rising[::-1]
    assert up[-1] == down[-1] == "weightless"
    assert (undone, run("$('[aria-sort]')")) == (first, None)


def test_the_filter_counts_its_rows_or_says_that_none_match(show, accuracy):
    run = show(accuracy.to_html())

    def filtered(text):
        run(f"$('input').value = '{text}'; $('input').dispatchEvent(new Event('input'))")
        return len(run(SHOWN_NAMES)), run("$('output').innerText")

    assert filtered("SHOP 2") == (11, "11 of 32 rows for “SHOP 2”")
    assert filtered("zebra") == (0, "No match for “zebra”")
    assert filtered("") == (32, "")


def test_a_phone_does_not_scroll_sideways(show, accuracy, matrix, june):
    for html in (accuracy.to_html(title=MARKUP), matrix, june["day"]):
        run = show(html, width=PHONE)
        assert run("document.documentElement.scrollWidth") <= PHONE


@pytest.mark.parametrize("width", [1200, PHONE])
def test_a_large_matrix_keeps_legible_names(show, matrix, width):
    run = show(matrix, width=width)
    rows = [
        float(own.get("y")) for own in chart(run).iter() if own.text in CLASSES and own.get("y")
    ]
    assert run("box('img').width") == pytest.approx(run("$('img').naturalWidth"), abs=1)
    assert np.diff(rows[-30:]).min() > 11  # points, for letters of 9
    run("$('.scroll').scrollLeft = 9999")
    assert run("box('td').left") == pytest.approx(run("box('.scroll').left"), abs=2)
    right, wrong, never = (sum(colour(run, f"$$('td')[{at}]")) for at in (1, 2, 3))
    assert right < wrong
    assert never == 0  # which is transparent


def test_print_has_every_column_folded_tables_and_shading(show, tab, matrix, june):
    run = show(june["day"])
    text = printed(tab, "pdftotext", "-", "-").decode()
    for day in range(1, 31):
        assert re.search(rf"(?<!-)06-{day:02}", text)  # in the grid
        assert f"2026-06-{day:02}" in text  # in the folded table
    assert run("[$('details').open, $$('table').length, $('table[hidden]')]") == [False, 3, None]
    red = colour(run, "$('.red4')")
    assert printed(tab, "pdftoppm", "-r", "40", "-").count(bytes(red) * 3) > 10
    show(matrix)
    assert printed(tab, "pdftotext", "-", "-").decode().split().count("50") >= 30


def test_ordinary_names_are_shown_as_they_are_and_blank_ones_differ(show):
    ordinary = ["東京\u3000本店", "São\xa0Paulo", "می\u200cخواهم", "👩\u200d💻"]
    names = [*ordinary, "", " ", "  ", "a", "a ", "a\u202eb"]
    run = show(sm.Grouped(sm.MAE()).update([0] * 10, [1] * 10, group=names).to_html())
    assert set(run(SHOWN_NAMES)) == {*ordinary, "''", "' '", "'  '", "a", "'a '", r"'a\u202eb'"}


def test_a_comparison_leads_with_its_verdict_and_tells_its_models_apart(show):
    models = [f"runs/2026-06-01/gradient_boosting_with_all_features_v{n}" for n in (1, 2, 3)]
    truth, old, group = shops(["a", "b", "c"])
    scores = dict(zip(models, [old, old | (np.arange(3000) % 2), old[::-1]], strict=True))
    comparison = sm.Grouped(sm.Comparison(sm.Collection([sm.Accuracy(), sm.MAE()]), models))
    run = show(comparison.update(truth, scores, group=group).to_html())
    assert run("$$('section:first-of-type .finding').map(own => own.innerText)") == [
        f"{models[1]} is better than {models[0]} in accuracy and mae.",
        f"No difference was shown between {models[2]} and {models[0]}.",
    ]
    assert run("box('.finding').bottom") < 400
    assert {text[-3:] for text in chart(run).itertext() if text.startswith("runs")} == {
        "_v2",
        "_v3",
    }
    row = run("$$('section')[2].querySelector('tbody tr').innerText")
    assert re.findall("harder|better|worse", row)[:3] == ["harder", "harder", "better"]


def test_a_page_names_its_periods_files_and_columns(show, june):
    header = show(june["week"])("$('header').innerText")
    assert "5 weeks, from 2026-06-01 to the week of 2026-06-29" in header
    assert re.search("june.csv · true y · pred p · by country; device .* tz Europe/Berlin", header)
    texts = " ".join(chart(show(june["day"])).itertext())
    assert "from 2026-06-01" in texts
    assert "Jul" not in texts


def test_a_year_has_no_comma(show):
    page = sm.Categories().update([2026]).to_html(facts={"season": 2026})
    page += sm.ClassificationReport().update([2026], [2026]).to_html()
    text = show(page)("document.body.innerText")
    assert (text.count("2026") >= 3, "2,026" in text) == (True, False)


@pytest.mark.parametrize("width", [1200, PHONE])
def test_a_history_opens_on_its_latest_days_with_all_keys_in_view(show, june, width):
    run = show(june["day"], width=width)
    assert run("box('img').right") < width
    assert run("box('img').width / $('img').naturalWidth") > 0.8
    grid = run("box('.periods .scroll').toJSON()")
    assert run("$('.periods td').innerText") == "br, app"
    assert run("box('.periods td').left") == pytest.approx(grid["left"], abs=2)
    assert run("box('.periods td:last-child').right") <= grid["right"]


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_worse_cells_are_red_and_better_ones_blue_in_either_scheme(show, june, scheme):
    run = show(june["day"], scheme=scheme)
    rows = "$$('.periods tr').find(row => row.innerText.startsWith('{}')).cells[1]"
    worse, better = (colour(run, rows.format(name)) for name in ("br, app", "es, web"))
    assert worse[0] > worse[2] + 30
    assert better[2] > better[0] + 30
    ink = np.mean(list(map(int, re.findall(r"\d+", run("css('body').color")))))
    paper = np.mean(colour(run, "document.body"))
    assert (paper - ink if scheme == "light" else ink - paper) > 180


def test_bounds_are_shown_only_beside_an_interval_of_their_own_size(show):
    random = np.random.default_rng(0)
    scores = random.normal(truth := random.random(20_000) < 0.4)
    fine, coarse = (sm.ROCAUC(max_bins=bins).update(truth, scores) for bins in (8192, 256))
    assert fine.bounds()[0] < fine.bounds()[1]
    assert "bounds" not in show(fine.to_html())("$('.cards').innerText")
    assert "bounds" in show(coarse.to_html())("$('.cards').innerText")


def test_untested_segments_name_the_flag_that_tests_them(show, tmp_path):
    june_rows().to_csv(table := tmp_path / "june.csv")
    command = [
        "eval",
        str(table),
        *["--true", "y", "--pred", "p", "-m", "mae", "--by", "country", "--html"],
    ]
    for flags, said in [([], "score the rows with --interval"), (["--interval"], "1 of 3 tested")]:
        assert main([*command, str(page := tmp_path / "june.html"), *flags]) == 0
        assert said in show(page.read_text("utf-8"))("document.body.innerText")
