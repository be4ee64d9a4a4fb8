"""Each file in exports/ has the layout of a real tool's export, with invented contents."""

import json
from pathlib import Path

import pytest
from conftest import cli

from promptaste.reviews.cells import cell_text
from promptaste.reviews.dates import parse_dates
from promptaste.reviews.reader import ReviewTable
from promptaste.running.rows import Account, extract_rows
from promptaste.schemas.errors import PromptasteError

EXPORTS = Path(__file__).with_name("exports")
FOUR_MONTHS = "2024-01 2024-03 2024-06 2024-09"
BOOKING = "Positive review, Negative review"
USUAL = "staff wifi bathroom shower"
# Rows, counted reviews, text columns, their months, and what they complain of.
READ = {
    "amazon-timestamp.jsonl": (4, 4, "text", FOUR_MONTHS, USUAL),
    "array-renamed.jsonl": (4, 4, "content", "", USUAL),
    "array-renamed.txt": (4, 4, "content", FOUR_MONTHS, USUAL),
    "array.json": (4, 4, "content", FOUR_MONTHS, USUAL),
    "blank-line-between-rows.csv": (4, 4, "comments", FOUR_MONTHS, USUAL),
    "booking-reply-chosen.csv": (4, 4, BOOKING, FOUR_MONTHS, "wifi bathroom staff room"),
    "booking-two-columns.csv": (4, 3, BOOKING, "2024-01 2024-03 2024-09", "wifi lift bathroom"),
    "carriage-returns.xlsx": (2, 2, "review", "", "bathroom wifi bed"),
    "cell-taken-for-header.csv": (4, 4, "Description", FOUR_MONTHS, USUAL),
    "csv-named.xls": (4, 4, "comments", FOUR_MONTHS, USUAL),
    "date-dm.csv": (3, 3, "review", "2026-03", "shower"),
    "date-epoch.csv": (6, 6, "review", "2026-01 2026-02 2026-03 2026-04 2026-06", "shower"),
    "date-weekday.csv": (5, 5, "review", "2026-03", "shower"),
    "dates-float-unix.csv": (4, 4, "review", FOUR_MONTHS, USUAL),
    "dates-named-at.csv": (4, 4, "content", FOUR_MONTHS, USUAL),
    "dates-reviewed-in.csv": (4, 4, "text", FOUR_MONTHS, USUAL),
    "glued-words.csv": (3, 3, "Content", "", "room"),
    "google-translated.csv": (3, 3, "comment", "", "room breakfast"),
    "header-repeated.csv": (4, 4, "comments", FOUR_MONTHS, USUAL),
    "liked-disliked.csv": (3, 3, "liked, disliked", "", "room staff"),
    "lines-in.json": (4, 4, "text", FOUR_MONTHS, USUAL),
    "macroman.csv": (3, 3, "review", "", "room staff"),
    "mojibake-and-entities.csv": (4, 4, "review", "", "room ro\u00adom"),
    "nested.jsonl": (4, 4, "attributes.review", FOUR_MONTHS, USUAL),
    "one-csv.zip": (4, 4, "comments", FOUR_MONTHS, USUAL),
    "other-language-counted.csv": (3, 1, "review", "", "wifi"),
    "placeholders.csv": (10, 1, "review", "", "staff"),
    "pros-cons-beside-text.csv": (3, 3, "review_text, pros, cons", "2024-01 2024-03 2024-06", "bathroom wifi"),
    "qualtrics-topics-chosen.csv": (3, 3, "Q2", "2024-01 2024-03 2024-06", "staff room wifi"),
    "reply-inside-review.csv": (2, 2, "reviews.text", "", "room staff wifi"),
    "reviews.csv.gz": (4, 4, "comments", FOUR_MONTHS, USUAL),
    "same-id-other-locale.csv": (8, 4, "Review Text", FOUR_MONTHS, USUAL),
    "stray-quote.tsv": (4, 4, "review", "", "room"),
    "surveymonkey-two-headers.csv": (4, 4, "What else should we know about your stay?", FOUR_MONTHS, USUAL),
    "trustpilot-business.csv": (4, 4, "Review Content", FOUR_MONTHS, USUAL),
    "url-counts-as-prose.csv": (4, 4, "caption", "", USUAL),
}
REFUSED = {
    "cut-utf8.csv": (None, "line 5"),
    "no-header.csv": (None, "no header"),
    "date-dm.csv": ("month-first", "25/03/2026"),
    "date-yymmdd.csv": (None, "day first or year first"),
    "dates-relative.csv": (None, "relative dates"),
}


@pytest.mark.parametrize("name", READ)
def test_an_export_gives_its_right_result(extractor, name):
    file = ReviewTable(EXPORTS / name)
    rows = list(extract_rows(extractor, file, Account()))
    counted = [row for row in rows if row.status == "extracted" and row.english and not row.review.repeat]
    dates = parse_dates(file.distinct(file.date_column), file.date_column) if file.date_column else {}
    days = (dates.get(cell_text(row.review.values.get(file.date_column))) for row in counted)
    months = " ".join(sorted({f"{day:%Y-%m}" for day in days if day}))
    triplets = [triplet for row in counted for result in row.results.values() for triplet in result.triplets]
    assert [row.review.row for row in rows] == list(range(1, file.row_count + 1))
    assert (len(rows), len(counted), ", ".join(file.text_columns), months) == READ[name][:4]
    assert {triplet.aspect.text for triplet in triplets if triplet.polarity == "NEG"} == set(READ[name][4].split())


@pytest.mark.parametrize("name", REFUSED)
def test_an_export_in_doubt_is_refused(name):
    order, message = REFUSED[name]
    with pytest.raises(PromptasteError, match=message):
        file = ReviewTable(EXPORTS / name)
        parse_dates(file.distinct(file.date_column), file.date_column, order)


def test_a_workbooks_escaped_line_breaks():
    assert (
        next(iter(ReviewTable(EXPORTS / "carriage-returns.xlsx"))).texts["review"].startswith("Friendly staff\r\nDirty")
    )


def test_quotes_show_garbled_apostrophes_mended(model, tmp_path):
    cli("report", model, EXPORTS / "mojibake-and-entities.csv", "--out", tmp_path / "report.html")
    assert "The room wasn't clean." in (tmp_path / "report-tables" / "findings.csv").read_text("utf-8-sig")


def test_a_date_order_that_does_not_fit_stops_the_report(model, tmp_path):
    options = ["--date-order", "month-first", "--out", tmp_path / "report.html"]
    assert "25/03/2026" in cli("report", model, EXPORTS / "date-dm.csv", *options, ok=False).stderr


def test_extract_says_which_columns_it_read(model):
    done = cli("extract", model, EXPORTS / "booking-reply-chosen.csv")
    assert "from 'Positive review', 'Negative review'. Other prose, not read: 'Property reply'." in done.stderr
    assert {t["text_column"] for t in json.loads(done.stdout.splitlines()[0])["triplets"]} == set(BOOKING.split(", "))
