import csv
import shutil
from collections import Counter
from datetime import date
from functools import partial

import pytest
from conftest import cli
from playwright.sync_api import sync_playwright

from promptaste.report.dates import parse_dates, periods
from promptaste.report.embedding import embed
from promptaste.report.topics import group_topics
from promptaste.schemas.errors import PromptasteError

ATTACK = "<script>window.attacked=1</script>"
REVIEWS = f"""id,date,hotel,review
1,2026-01-05,A,The room was dirty. The rooms were awful. The staff was great.
2,2026-02-05,A,The room was terrible. {ATTACK}
2,2026-02-05,A,The room was terrible. {ATTACK}
3,2026-06-05,<img src=http://127.0.0.1:9/x>,{ATTACK} The staff was rude.
4,,B,We left on Monday.
5,2026-06-06,B,
"""


@pytest.fixture
def make_report(model, tmp_path):
    (tmp_path / "in.csv").write_text(REVIEWS)
    return partial(cli, "report", model, tmp_path / "in.csv", "--by", "Hotel", "--out", tmp_path / "report.html")


def table(folder, name, *columns):
    with (folder / "report-tables" / f"{name}.csv").open(encoding="utf-8-sig") as file:
        return [tuple(row[column] for column in columns) for row in csv.DictReader(file)]


def test_tables_count_distinct_reviews_and_follow_the_topic_map(make_report, tmp_path):
    make_report()
    assert table(tmp_path, "complaints", "topic", "reviews", "of_reviews") == [("room", "2", "4"), ("staff", "1", "4")]
    assert ("2026-02", "room", "1", "1") in table(tmp_path, "trend", "value", "topic", "complaints", "of_reviews")
    assert ("A", "(any)", "2", "1") in table(tmp_path, "breakdown", "value", "topic", "complaints", "praise")

    topic_map = tmp_path / "report-topics.csv"
    topic_map.write_bytes("Aspect;Topic;Note\nRoom;Chambre à coucher\nstaff;\nspa;Wellness;new\n".encode("cp1252"))
    make_report()
    assert table(tmp_path, "complaints", "topic", "reviews") == [("Chambre à coucher", "2")]
    assert '"spa","Wellness",0,"new"' in topic_map.read_text()


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium on PATH")
def test_in_a_browser_reviews_stay_text_and_nothing_is_fetched(make_report, tmp_path):
    make_report()
    address, requests = (tmp_path / "report.html").as_uri(), []
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page(bypass_csp=True)
        page.on("request", lambda request: requests.append(request.url))
        page.goto(address, wait_until="networkidle")
        assert f"{ATTACK} The staff was rude." in page.inner_text("#complaints")
        assert "<img src=" in page.inner_text(".breakdown")
        assert "1 of 4 reviews gave no triplet" in page.inner_text("#method")
        assert page.evaluate("window.attacked") is None
        page.set_viewport_size({"width": 360, "height": 700})
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert requests == [address]


def test_topics_join_plurals_and_synonyms_only(model):
    counts = Counter(
        {"room": 90, "wifi": 50, "staff": 40, "rooms": 30, "bathroom": 30, "internet": 20, "pool": 9, "night staff": 1}
    )
    topics = group_topics(counts, {}, partial(embed, model))
    assert {aspect: topic for aspect, topic in topics.items() if aspect != topic} == {
        "rooms": "room",
        "internet": "wifi",
        "night staff": "staff",
    }


@pytest.mark.parametrize(
    "values",
    [
        ["2026-02-01"],
        ["2026-02-01T10:00:00Z"],
        ["1 Feb 2026"],
        ["February 2026"],
        ["01.02.2026", "13.02.2026"],
        ["2/1/26", "2/13/26"],
        ["1769904000"],
        ["46054"],
    ],
)
def test_date_spellings(values):
    assert parse_dates([*values, "5", "soon"], "date", None).keys() == set(values)
    assert parse_dates(values, "date", None)[values[0]] == date(2026, 2, 1)


def test_an_ambiguous_date_is_never_guessed():
    with pytest.raises(PromptasteError, match="--date-order"):
        parse_dates(["01/02/2026"], "date", None)
    assert parse_dates(["01/02/2026"], "date", "day-first") == {"01/02/2026": date(2026, 2, 1)}
    assert periods([date(2020, 1, 1), date(2026, 4, 1)])[1][date(2026, 4, 1)] == "2026-Q2"
