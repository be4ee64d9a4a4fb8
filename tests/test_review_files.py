import csv
import io
import json
from datetime import datetime

import pandas as pd
import pytest
from conftest import EXAMPLES, cli
from openpyxl import Workbook

from promptaste import progress
from promptaste.reviews import run as running
from promptaste.reviews.reader import ReviewFile
from promptaste.reviews.writer import write_results
from promptaste.schemas.errors import PromptasteError

HEADER = ["id", "hotel", "Review"]
ROWS = [
    ["007", "Zoë", 'The café was great; "really", it wasn\u2019t\nnoisy.'],
    ["008", "", ""],
    ["009", "B", "The staff was rude."],
]


def delimited(rows, separator=","):
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows(rows)
    return text.getvalue()


def values(path, wanted=()):
    return [list(review.values.values()) for review in ReviewFile(path, wanted)]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("separator", ",;\t|")
@pytest.mark.parametrize("title", [[], [["Reviews, May"], []], [["Export", "", ""], ["From", "today", ""]]])
def test_a_table_as_people_save_it(tmp_path, encoding, separator, title):
    path = tmp_path / "reviews.CSV"
    path.write_bytes(delimited([*title, HEADER, *ROWS], separator).encode(encoding))
    assert values(path) == values(path, ["review "]) == ROWS
    assert ReviewFile(path).text_columns == ["Review"]


def test_invisible_characters_do_not_turn_utf_8_into_another_encoding(tmp_path):
    (tmp_path / "a.txt").write_text("Fine\u200b\0\u2014", encoding="utf-8")
    assert values(tmp_path / "a.txt") == [["Fine\u200b\0\u2014"]]


def test_other_formats(tmp_path):
    frame = pd.DataFrame(ROWS, columns=HEADER)
    frame.to_parquet(tmp_path / "a.parquet")
    frame.to_json(tmp_path / "a.jsonl", orient="records", lines=True)
    (tmp_path / "a.txt").write_bytes(delimited([HEADER, *ROWS], "\t").encode("utf-16"))
    for name in ("a.parquet", "a.jsonl", "a.txt"):
        assert values(tmp_path / name) == ROWS


def test_a_workbook_reads_as_it_shows(tmp_path):
    book = Workbook()
    book.active.append(["Notes"])
    sheet = book.create_sheet("Data")
    for row in (["Export"], [], ["id", "date", "review"], [7, datetime(2026, 3, 1), "Fine."]):
        sheet.append(row)
    sheet["A4"].number_format = sheet["A99"].number_format = "000"
    book.save(tmp_path / "a.xlsx")
    assert values(tmp_path / "a.xlsx") == [["007", "2026-03-01", "Fine."]]


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("a.csv", "review\nGood, cheap food\nBad, very bad\n", [["Good, cheap food"], ["Bad, very bad"]]),
        ("a.tsv", 'id\treview\n1\t"Quiet" room\n2\t"Never again\n', [["1", '"Quiet" room'], ["2", '"Never again']]),
        ("a.txt", "Good, cheap\r\n\r\nBad\u2028bed\r\n", [["Good, cheap"], [""], ["Bad\u2028bed"]]),
        ("a.csv", "review,review,\nFine room,b,c\n", [["Fine room", "b", "c"]]),
    ],
)
def test_loose_files_lose_nothing(tmp_path, name, content, expected):
    (tmp_path / name).write_bytes(content.encode())
    assert values(tmp_path / name, ["review"] * (name != "a.txt")) == expected


@pytest.mark.parametrize(
    ("name", "content", "wanted", "message"),
    [
        ("a.csv", "id,review\n1,Fine", ["body"], "no column 'body'. Columns found: 'id', 'review'"),
        ("a.csv", "liked,disliked\nthe bed was nice,the bar was shut", [], "Cannot tell which.*'liked', 'disliked'"),
        ("a.csv", "1,the bed was nice\n2,the bar was shut", [], "no header row"),
        ("a.csv", 'id,review\n1,"Fine, but\n2,Bad\n', [], "line 2: a quoted cell"),
        ("a.csv", "", [], "is empty"),
        ("a.xlsx", "text", [], "not an xlsx workbook"),
        ("a.parquet", "text", [], "not a whole Parquet file"),
        ("a.jsonl", "[\n{", [], "not JSON Lines"),
        ("a.pdf", "text", [], "must end in one of"),
    ],
)
def test_unclear_files_get_a_message(tmp_path, name, content, wanted, message):
    (tmp_path / name).write_text(content)
    with pytest.raises(PromptasteError, match=message):
        ReviewFile(tmp_path / name, wanted)


def test_one_line_per_row_and_every_row_accounted_for(model, tmp_path):
    rows = [
        ["01", "ok", "The room was great.", "No Negative"],
        ["02", "", "No Positive", ""],
        [],
        ["04", "", "x" * 100_001, ""],
        ["05", "", "a", "b", "stray"],
        ["06", "", "The room was great.", "The staff was rude."],
    ]
    source = tmp_path / "in.csv"
    source.write_text(delimited([["id", "status", "liked", "disliked"], *rows]))
    columns = ["--text-column", "liked", "--text-column", "disliked"]
    done = cli("extract", model, source, *columns, "--out", tmp_path / "out.jsonl")
    lines = [json.loads(line) for line in (tmp_path / "out.jsonl").read_text().splitlines()]
    assert [(line["id"], line["status"], [t["text_column"] for t in line["triplets"]]) for line in lines] == [
        ("01", "extracted", ["liked"]),
        ("02", "empty", []),
        ("", "empty", []),
        ("04", "skipped", []),
        ("05", "skipped", []),
        ("06", "extracted", ["liked", "disliked"]),
    ]
    assert lines[0]["input_status"] == "ok"
    assert "6 rows read = 2 extracted + 2 empty + 2 skipped" in done.stderr
    piped = cli("extract", model, "-", "--stdin-format", "csv", *columns, input=source.read_text())
    assert piped.stdout == (tmp_path / "out.jsonl").read_text()
    assert "it is the input" in cli("extract", model, source, *columns, "--out", source, ok=False).stderr


def test_tables_have_a_row_per_triplet_and_run_no_formula(extractor, tmp_path):
    source = tmp_path / "in.jsonl"
    source.write_text(
        json.dumps({"id": "007", "=x": "-5", "note": " @SUM(A1)", "text": "=1+1 \ud83d The staff was rude."})
    )
    for name in ("out.csv", "out.parquet"):
        write_results(extractor, ReviewFile(source), tmp_path / name)
    (row,) = csv.DictReader((tmp_path / "out.csv").read_text("utf-8-sig").splitlines())
    assert (row["id"], row["'=x"], row["note"], row["text"][:2], row["aspect"]) == (
        "007",
        "-5",
        "' @SUM(A1)",
        "'=",
        "staff",
    )
    (row,) = pd.read_parquet(tmp_path / "out.parquet").to_dict("records")
    assert (row["id"], row["text"][row["aspect_start"] : row["aspect_end"]]) == ("007", "staff")


def test_only_new_rows_are_computed_after_a_stop_or_a_longer_export(extractor, tmp_path, home, monkeypatch):
    monkeypatch.setattr(running, "SHARD_ROWS", 10)
    out = tmp_path / "out.jsonl"
    out.write_text("earlier")

    def interrupt(_description, done, _total):
        if done == 20:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt), progress.watched_by(interrupt):
        write_results(extractor, ReviewFile(EXAMPLES), out)
    assert [path.read_text() for path in tmp_path.glob("*out.jsonl*")] == ["earlier"]
    assert write_results(extractor, ReviewFile(EXAMPLES), out).computed == 16

    longer = tmp_path / "longer.csv"
    longer.write_text(EXAMPLES.read_text().replace("Never again", "Avoid") + "0037,2026-07-01,Airport,Nice pool.\n")
    assert write_results(extractor, ReviewFile(longer), out).computed == 2
    remembered = out.read_text()
    next(home.glob("extractions/*")).write_text("damaged" * 100)
    assert write_results(extractor, ReviewFile(longer), out).computed == 37
    assert out.read_text() == remembered


@pytest.mark.slow
def test_the_flow_writes_what_the_command_does(model, tmp_path):
    from promptaste import flows

    assert [flows.extract(model, EXAMPLES, tmp_path / "flow.jsonl").computed for _ in range(2)] == [36, 0]
    assert (tmp_path / "flow.jsonl").read_text() == cli("extract", model, EXAMPLES, home=tmp_path / "other").stdout
