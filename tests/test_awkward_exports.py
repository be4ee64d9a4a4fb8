"""Layouts that were once misread. The development data has each file, and cases.tsv most of their right results."""

import csv
import gzip
import json
import re
from datetime import date
from unittest import mock

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import stand_in
from openpyxl import Workbook

import promptaste
from promptaste.reviews import delimited, unpacking
from promptaste.reviews.dates import parse_dates
from promptaste.reviews.reader import ReviewTable
from promptaste.schemas.errors import PromptasteError

ASPECTS = """
agent ambience car controls delivery driver export graphics housing installer invoices servers slides starters sync team
"""
OPINIONS = {
    ("POS", 0.85): "happy reliable smooth",
    ("NEG", 0.85): "clumsy cons confusing faulty flimsy late poor think ugly unreliable unstable required",
}
REFUSED = {
    "objects-inside-cells.csv": "cells of 'attributes' hold objects",
    "row-per-answer.csv": "a row per answer",
    "two-lists.json": "'positive_reviews', 'critical'",
    "two-sheets.xlsx": "'Jan', 'Feb'",
    "continued-sheet.xlsx": r"'Reviews', 'Reviews \(cont",
    "nan-cell-late.xlsx": "row 2900",
}
OTHER_LANGUAGES = {"short-foreign-answers.csv", "gbk-chinese-headers.csv"}


@pytest.fixture(scope="module")
def wordy(topic_encoder, tmp_path_factory):
    """The stand-in, with these files' words: also those that a real model wrongly finds in them."""
    with mock.patch.multiple(stand_in, ASPECTS=stand_in.ASPECTS + ASPECTS, OPINIONS=stand_in.OPINIONS | OPINIONS):
        return promptaste.load(stand_in.write_model(tmp_path_factory.mktemp("wordy") / "model", topic_encoder))


def faults(report, case):
    def cells(column, show):
        return "|".join("-" if pd.isna(value) else show(value) for value in report.reviews[column])

    def count(word, polarity):
        found = report.findings[report.findings.polarity == polarity]
        pattern = "" if word == "*" else rf"(?i)\b{word}\b"
        return sum(bool(re.search(pattern, f"{f.aspect} {f.opinion}")) for f in found.itertuples())

    read = {
        "reviews": str(len(report.reviews)),
        "text_columns": "|".join(re.findall("'(.*?)'(?:,|$)", report.notices[0].partition("'. ")[0] + "'")),
        "dates": cells("date", "{:%Y-%m-%d}".format),
        "ratings": cells("rating", "{:g}".format),
    }
    yield from (f"{key} {value}" for key, value in read.items() if case[key] and value not in case[key].split(" OR "))
    for word, _, once in (word.partition("=") for word in case["complaint_must"].split("|")):
        if not count(word, "NEG") or (once and count(word, "NEG") > 1):
            yield f"{count(word, 'NEG')} complaints of {word}"
    for key, polarity in (("complaint_never", "NEG"), ("praise_never", "POS")):
        yield from (f"{key} {word}" for word in case[key].split("|") if word and count(word, polarity))


def test_each_case_gives_its_right_result(wordy, shared_data):
    with (shared_data / "exports/cases.tsv").open(encoding="utf-8") as file:
        cases = [c for c in csv.DictReader(file, delimiter="\t") if c["file"] not in {*REFUSED, *OTHER_LANGUAGES}]
    found = {c["file"]: list(faults(promptaste.analyse(wordy, shared_data / "exports" / c["file"]), c)) for c in cases}
    assert len(found) > 20 and {name: wrong for name, wrong in found.items() if wrong} == {}


@pytest.mark.parametrize("name", REFUSED)
def test_a_refusal_names_its_cause(shared_data, name):
    with pytest.raises(PromptasteError, match=REFUSED[name]):
        ReviewTable(shared_data / "exports" / name)


def test_chinese_headers_over_english_reviews(shared_data):
    assert ReviewTable(shared_data / "exports/gbk-chinese-headers.csv").text_columns == ["\u8bc4\u8bba\u5185\u5bb9"]


def test_a_place_s_own_text_is_no_review(shared_data):
    file = ReviewTable(shared_data / "exports/places-with-text.json")
    assert (file.text_columns, [review.repeat for review in file]) == (["reviews.review"], [False] * 6)


def test_dates_that_a_spreadsheet_has_spoilt(shared_data):
    days = parse_dates(ReviewTable(shared_data / "exports/excel-swapped-dates.xlsx").distinct("date"), "date")
    assert {day.month for day in days.values()} == {1, 2, 3, 4, 5, 6} and days["2026-12-01"] == date(2026, 1, 12)
    with pytest.raises(PromptasteError, match="year is missing"):
        parse_dates(ReviewTable(shared_data / "exports/dates-mon-dd.csv").distinct("date"), "date")


def test_two_spellings_of_dates_are_not_swapped():
    values = ["2026-01-02", "2026-01-03", "2026-01-04", "05/01/2026", "13/01/2026", "14/01/2026", "15/01/2026"]
    assert {day.month for day in parse_dates(values, "date").values()} == {1}


REVIEWS = [{"text": "The bed was awful."}, {"text": "Lovely staff here."}]


@pytest.mark.parametrize(
    "content",
    [{"reviews": REVIEWS * 300, "archived": REVIEWS}, [{"name": "A", "reviews": REVIEWS, "older": REVIEWS}]],
    ids=["after a long one", "in each place"],
)
def test_a_second_list_is_not_passed_over(tmp_path, content):
    (tmp_path / "a.json").write_text(json.dumps(content))
    with pytest.raises(PromptasteError, match="several lists"):
        ReviewTable(tmp_path / "a.json")


def test_a_sheet_of_notes_is_no_sheet_of_reviews(tmp_path):
    book = Workbook()
    for row in (["id", "review"], [1, "The bed was awful."]):
        book.active.append(row)
    book.create_sheet("Notes").append(["This export was made on Monday by the front office."])
    book.save(tmp_path / "a.xlsx")
    assert ReviewTable(tmp_path / "a.xlsx").row_count == 1


def texts(tmp_path, *cells):
    pd.DataFrame({"review": cells}).to_csv(tmp_path / "a.csv", index=False)
    read = [review.texts["review"] for review in ReviewTable(tmp_path / "a.csv")]
    assert list(map(len, read)) == list(map(len, cells))
    return [" ".join(text.split()) for text in read]


@pytest.mark.parametrize(
    ("cell", "own"),
    [
        ("Bad bar.\n\n-----Original Message-----\nWe are happy to help.", "Bad bar."),
        ("Bad bar.\nFrom: Support\nSent: Monday\nWe are happy to help.", "Bad bar."),
        ("On 3 May 2024, Support wrote:\n> Was it good?\nBad bar.\nSent from my phone", "Bad bar."),
        ("[x] Bad bar [ ] Good bar\n\u2610 Slow \u2611 Quick", "[x] Bad bar \u2611 Quick"),
        ("Pros: cheap. Cons: bad bar", "cheap. bad bar"),
        ("Lovely.\nFood: cold\nService: slow", "Lovely. Food: cold Service: slow"),
        ("On day 2 the manager wrote: sorry. Bad bar.", "On day 2 the manager wrote: sorry. Bad bar."),
    ],
)
def test_only_the_customer_s_words_are_read(tmp_path, cell, own):
    assert texts(tmp_path, "The bed was nice.", cell)[1] == own


def test_what_recurs_through_a_file_is_a_template_s(tmp_path):
    own = [f"The {thing} was fine. The bar was bad." for thing in ("bed", "lift", "pool", "soup", "view", "wifi")]
    notice = "This review was collected as part of a great promotion."
    assert texts(tmp_path, *(f"What went wrong? {text} {notice}" for text in own)) == own
    assert notice in ReviewTable(tmp_path / "a.csv").describe()
    numbered = [f"{notice} Stay {number}." for number in range(8)]
    assert texts(tmp_path, *numbered) == numbered


@pytest.fixture
def small_limits(monkeypatch):
    monkeypatch.setattr(unpacking, "SMALL", 1 << 20)


@pytest.mark.parametrize("cell", [b"a" * (4 << 20), b'"' + b"a b\n" * (1 << 20) + b'"'], ids=["one line", "many"])
def test_a_small_archive_of_a_vast_cell_is_refused(tmp_path, small_limits, cell):
    (tmp_path / "a.csv.gz").write_bytes(gzip.compress(b"review\n" + cell))
    with pytest.raises(PromptasteError, match="times its size"):
        ReviewTable(tmp_path / "a.csv.gz")


@pytest.mark.parametrize(("length", "rows"), [(4 << 20, 1), (10_000, 500)])
def test_a_small_parquet_file_of_vast_texts_is_refused(tmp_path, small_limits, length, rows):
    pq.write_table(pa.table({"review": ["a" * length] * rows}), tmp_path / "a.parquet", compression="zstd")
    with pytest.raises(PromptasteError, match="times its size"):
        ReviewTable(tmp_path / "a.parquet")


def test_an_endless_cell_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(delimited, "MOST_LINES", 10)
    (tmp_path / "a.csv").write_text('id,review\n1,Fine\n2,"a, b\n' + "Bad bar\n" * 20 + '"\n')
    with pytest.raises(PromptasteError, match="line 3"):
        ReviewTable(tmp_path / "a.csv")


def test_an_endless_line_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(unpacking, "LONGEST_LINE", 1000)
    (tmp_path / "a.csv").write_text("review\nFine\n" + "a" * 5000)
    with pytest.raises(PromptasteError, match="line 3"):
        ReviewTable(tmp_path / "a.csv")
