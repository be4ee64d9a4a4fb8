import re
import shutil
from collections import Counter

import pytest
from made_reviews import planted, write_rows
from playwright.sync_api import sync_playwright

import promptaste
from promptaste.page import evidence, outline

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium on PATH")]
ATTACK = "</script><!--<script>window.attacked=1</script><img src=x onerror=window.attacked=1>{{7*7}}\u2028"
ROWS = planted(240, seed=1)

# Follows each figure, pages to the end, and gives its text, the panel's count and the rows reached.
FOLLOW_ALL = """() => [...document.querySelectorAll("main a[data-reviews]")]
  .map(link => {
    link.dispatchEvent(new MouseEvent("click", {bubbles: true, cancelable: true}));
    for (const more = document.getElementById("more"); !more.hidden;) more.click();
    const rows = new Set([...document.querySelectorAll("#cards li")].map(card => card.dataset.row));
    const shown = link.title || link.textContent;
    return [shown, Number(link.dataset.reviews), document.getElementById("count").firstChild.data, rows.size];
  })"""


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def opened(browser, extractor, tmp_path):
    """Opens a report, and afterwards checks that it raised no error and fetched nothing."""
    address, events, pages = (tmp_path / "report.html").as_uri(), [], []

    def open_report(rows=ROWS, settings=None, **options):
        report = promptaste.analyse(extractor, write_rows(tmp_path / "in.csv", rows), **{"by": "site"} | options)
        report.save(tmp_path / "report.html")
        pages.append(page := browser.new_page(**settings or {}))
        page.on("request", lambda request: request.url == address or events.append(request.url))
        page.on("pageerror", lambda error: events.append(error))
        page.on("console", lambda message: events.append(message.text))
        page.goto(address)
        return page, report

    yield open_report
    for page in pages:
        page.close()
    assert not events


def reached(page):
    while page.is_visible("#more"):
        page.click("#more")
    rows = page.eval_on_selector_all("#cards li", "cards => cards.map(card => Number(card.dataset.row))")
    assert page.inner_text("#count").startswith(f"{len(rows)} review")
    return sorted(rows)


def rows_where(test):
    return [row["id"] for row in ROWS if test(row)]


def rows_of_first_issue(report):
    return sorted(set(report.findings.row[report.findings.issue == report.issues.issue[0]]))


def test_every_figure_leads_to_as_many_reviews(opened):
    page, _ = opened([row | {"site": ""} if row["site"] == "West" else row for row in ROWS])
    figures = page.evaluate(FOLLOW_ALL)
    assert len(figures) > 200
    for shown, stated, counted, cards in figures:
        assert int(counted.split()[0]) == stated == cards, shown
        if count := re.search(r"(\d+)(?: of \d+)? reviews?$|^(\d+)$", shown):
            assert int(count[1] or count[2]) == cards, shown


def test_filters_and_search_reach_the_right_reviews(opened):
    page, _ = opened()
    page.click("#browse")
    page.select_option("[name=theme]", label="Noise")
    assert reached(page) == rows_where(lambda r: re.search("noisy|loud", r["review"]))
    page.select_option("[name=topic]", label="lift")
    page.select_option("[name=by0]", label="South")
    page.select_option("[name=since]", label="Mar 2026")
    page.select_option("[name=until]", label="Oct 2026")
    wanted = rows_where(lambda r: "loud" in r["review"] and r["site"] == "South" and 3 <= r["date"].month <= 10)
    assert reached(page) == wanted != []
    page.reload()
    assert reached(page) == wanted
    page.select_option("[name=topic]", label="carpet")
    assert reached(page) == []

    page.click("#clear")
    page.fill("[name=text]", " WAS FIL")
    page.select_option("[name=rating]", "3")
    assert reached(page) == rows_where(lambda r: "was filthy" in r["review"] and r["rating"] == 3) != []
    card = page.locator("#cards li").first
    row = ROWS[int(card.get_attribute("data-row")) - 1]
    assert card.locator(".text").inner_text() == row["review"]
    assert card.locator(".facts bdi").all_inner_texts()[:3] == ["Rated 3", row["site"], str(row["date"])]
    assert "".join(card.locator(".hit").all_inner_texts()) == "was fil"
    size = int(page.inner_text("#facets button >> nth=1").split()[-1])
    page.click("#facets button >> nth=1")
    assert len(reached(page)) == size


def test_the_keyboard_opens_a_figure_and_comes_back_to_it(opened):
    page, report = opened()
    page.focus(".lead a")
    page.keyboard.press("Enter")
    assert reached(page) == rows_of_first_issue(report)
    page.keyboard.press("Escape")
    assert not page.is_visible("#explorer")
    assert page.evaluate("document.activeElement === document.querySelector('.lead a')")


def test_the_summary_reads_without_the_script(opened):
    page, _ = opened(planted(600), settings={"java_script_enabled": False})
    lead = " ".join(page.inner_text(".lead").split())
    assert re.search(r"Fix first [\w ]+ (filthy|dirty)\. \d+ reviews .* They rate 1\.\d lower", lead)
    assert re.search(r"Most frequent [\w ]+ (expensive|overpriced)", lead)
    assert re.search(r"South has more of .[\w ]+ (noisy|loud)", lead)
    assert re.search(r"was broken rose from [\d.]+% of reviews before Sep 2026", lead)


@pytest.mark.parametrize("bypass_csp", [True, False])
def test_hostile_text_stays_text(opened, tmp_path, bypass_csp):
    text = f"😀 {ATTACK} The staff wasn&#39;t <b>there</b>.<br>😀 The room was dirty."
    (tmp_path / "map.csv").write_text(f"aspect,topic\nroom,{ATTACK}x\n", encoding="utf-8")
    rows = [{"id": i, "date": "2026-01-05", f"by{ATTACK}x": ATTACK + "x", "review": f"{text} {i}"} for i in range(24)]
    (issues := tmp_path / "issues.toml").write_text(f"[[issue]]\nname = '{ATTACK}x'\nexamples = ['the room was dirty']")
    options = {
        "issues": issues,
        "title": ATTACK,
        "themes": {ATTACK: ["the room was dirty"]},
        "topic_map": tmp_path / "map.csv",
    }
    page, _ = opened(rows, {"bypass_csp": bypass_csp}, by=f"by{ATTACK}x", text_columns="review", **options)
    for section in ("h1", ".lead", "#issues", "#problems", "#by0", "#trend", "#complaints"):
        assert ATTACK in page.text_content(section)
    page.click(".lead a")
    assert page.text_content("#cards .text") == f"😀 {ATTACK} The staff wasn't there.\n😀 The room was dirty. 0"
    assert page.locator("#cards li").first.locator("mark").all_inner_texts() == ["room", "dirty"]
    page.fill("[name=text]", "<img src=x")
    assert len(reached(page)) == 24
    assert page.evaluate("[window.attacked, document.images.length, document.scripts.length]") == [None, 0, 2]


def test_a_phone_keeps_the_row_names_and_dark_mode_is_dark(opened):
    page, _ = opened(settings={"viewport": {"width": 340, "height": 700}, "color_scheme": "dark"})
    assert page.evaluate("document.documentElement.scrollWidth") <= 340
    table = page.locator(".scroll", has=page.locator(".wide")).first
    assert table.evaluate("table => { table.scrollLeft = 9999; return table.scrollLeft }") > 0
    assert 0 <= table.locator("tbody th").first.bounding_box()["x"] < 40
    colours = page.evaluate("['backgroundColor', 'color'].map(name => getComputedStyle(document.body)[name])")
    background, ink = (int(re.findall(r"\d+", colour)[1]) for colour in colours)
    assert background < 40 and ink > 200


def test_a_pdf_has_every_column(opened, tmp_path):
    from pypdf import PdfReader

    nouns = "bar bed cafe desk keyboard lift menu parking pizza pool screen sheets spa towels view wine".split()  # noqa: SIM905
    themes = {f"Trouble{noun}": [f"the {noun} was dirty"] for noun in nouns}
    rows = [row | {"review": f"The {nouns[row['id'] % 16]} was dirty."} for row in ROWS]
    page, report = opened(rows, themes=themes)
    assert len(report.problems) > outline.TABLE_WIDTH
    page.pdf(path=tmp_path / "report.pdf", format="A4")
    printed = "".join(sheet.extract_text() for sheet in PdfReader(tmp_path / "report.pdf").pages)
    printed = re.sub(r"\s", "", printed[printed.index("By site") :]).lower()
    for part in page.locator("#by0 thead th, #by0 tbody tr").all_text_contents():
        assert re.sub(r"\s", "", part).lower() in printed
    page.emulate_media(media="print")
    page.set_viewport_size({"width": 703, "height": 1000})  # A4 less its margins.
    assert page.evaluate("[...document.querySelectorAll('html, td')].every(e => e.scrollWidth <= e.clientWidth)")


def test_groups_too_small_to_list_are_still_counted(opened, monkeypatch):
    monkeypatch.setattr(outline, "LISTED_GROUPS", 2)
    page, _ = opened()
    small = [site for site, _ in Counter(row["site"] for row in ROWS).most_common()[2:]]
    page.locator("tr", has_text="2 smaller groups").first.locator("a").first.click()
    assert reached(page) == rows_where(lambda r: r["site"] in small)


@pytest.mark.parametrize("room", [24_000, 8_000])
def test_past_what_fits_counts_stay_exact(opened, monkeypatch, room):
    monkeypatch.setattr(evidence, "ROOM", room)
    page, report = opened()
    assert len(page.text_content("#data").encode()) <= room + 30
    assert "The evidence is a sample" in page.inner_text("header")
    page.click(".lead a")
    dirt = rows_of_first_issue(report)
    assert page.inner_text("#count").startswith(f"{len(dirt)} reviews")
    assert f"holds the text of {page.locator('#cards li').count()} of them" in page.inner_text("#sample")
    page.select_option("[name=by0]", label="South")
    in_south = sum(ROWS[row - 1]["site"] == "South" for row in dirt)
    assert (f"{in_south} reviews of 240" if room == 24_000 else "in the sample") in page.inner_text("#count")
    page.fill("[name=text]", "carpet")
    assert "in the sample" in page.inner_text("#count")


def test_a_notebook_shows_the_working_page(opened):
    page, report = opened()
    page.goto("about:blank")
    page.set_content(report._repr_html_())
    frame = page.frame_locator("iframe")
    frame.locator(".tiles a").first.click()
    assert frame.locator("#count").inner_text().startswith("240 reviews")
