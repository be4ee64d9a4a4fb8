import csv
import gzip
import io
import json
from datetime import datetime
from zipfile import ZIP_DEFLATED, ZipFile

import pandas as pd
import pytest
from conftest import EXAMPLES, cli
from hypothesis import given
from hypothesis import strategies as st
from openpyxl import Workbook

from promptaste import progress
from promptaste.reviews import json_records, unpacking
from promptaste.reviews.reader import ReviewTable
from promptaste.running import rows as running
from promptaste.running.writer import write_results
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
    return [list(review.values.values()) for review in ReviewTable(path, wanted)]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("separator", ",;\t|")
@pytest.mark.parametrize("title", [[], [["Reviews, May"], []], [["Export", "", ""], ["From", "today", ""]]])
def test_a_table_as_people_save_it(tmp_path, encoding, separator, title):
    path = tmp_path / "reviews.CSV"
    path.write_bytes(delimited([*title, HEADER, *ROWS], separator).encode(encoding))
    assert values(path) == values(path, ["review "]) == ROWS
    assert ReviewTable(path).text_columns == ["Review"]


def test_invisible_characters_do_not_turn_utf_8_into_another_encoding(tmp_path):
    (tmp_path / "a.txt").write_text("Fine\u200b\0\u2014", encoding="utf-8")
    assert values(tmp_path / "a.txt") == [["Fine\u200b\0\u2014"]]


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        *(("cp1252", f"We liked the {words}") for words in ("\u201cCAF\u00c9\u201d", "\u201egro\u00df\u201c sign")),
        *(("cp1252", words) for words in ("Chambre \u00e0 coucher", "25\u00b0C for \u00bd an hour", "peque\u00f1a")),
        ("cp1251", "\u041d\u043e\u043c\u0435\u0440 \u0431\u044b\u043b \u0433\u0440\u044f\u0437\u043d\u044b\u0439"),
        ("gbk", "\u623f\u95f4\u5f88\u810f\uff0c\u670d\u52a1\u5458\u6001\u5ea6\u4e0d\u597d"),
    ],
)
@pytest.mark.parametrize("copies", [1, 300])
def test_windows_code_pages(tmp_path, encoding, text, copies):
    (tmp_path / "a.txt").write_bytes(("Plain words\n" * 5000 + f"{text}\n" * copies).encode(encoding))
    assert values(tmp_path / "a.txt")[-1] == [text]


@pytest.mark.parametrize("line", [2, 700, 1001])
@pytest.mark.parametrize("byte", [b"\xe9", b"\xe2\x80", b"\xff\xfe"])
def test_a_bad_byte_is_refused_by_its_line(tmp_path, line, byte):
    lines = [b"review", *["The caf\u00e9 wasn\u2019t clean".encode()] * 1000]
    lines[line - 1] = b"Bad " + byte
    (tmp_path / "a.csv").write_bytes(b"\n".join(lines))
    with pytest.raises(PromptasteError, match=f"line {line}: the byte"):
        ReviewTable(tmp_path / "a.csv")


cells = st.text(st.sampled_from(' ,;"\n\t\u00e9\u2019ab'), max_size=12).map("The bed was nice {}x".format)


@given(st.lists(cells, min_size=1, max_size=6), st.sampled_from(",;\t|"))
def test_what_a_csv_writer_wrote_is_read_back(tmp_path_factory, texts, separator):
    rows = [[str(number), "2026-01-02", text] for number, text in enumerate(texts)]
    path = tmp_path_factory.getbasetemp() / "written.csv"
    path.write_bytes(delimited([["id", "date", "review"], *rows], separator).encode())
    assert values(path) == rows


RECORDS = [dict(zip(HEADER, row)) for row in ROWS]


@pytest.mark.parametrize("name", ["a.json", "a.jsonl", "a.txt", "a.json.gz"])
@pytest.mark.parametrize("block", [7, 1 << 20])
@pytest.mark.parametrize(
    "text",
    [
        json.dumps(RECORDS),
        json.dumps(RECORDS, indent=2, ensure_ascii=False),
        json.dumps([RECORDS[:2], RECORDS[2:]]),
        json.dumps({"total": 12345, "reviews": RECORDS, "similar": [{"text": "A very nice hotel"}]}),
        json.dumps({"tags": ["a", "b"], "page": {"list": RECORDS, "mean": float("nan")}}, indent=1),
    ],
    ids=["array", "indented", "pages", "key", "deep key"],
)
def test_json_in_any_shape(tmp_path, monkeypatch, name, block, text):
    monkeypatch.setattr(json_records, "BLOCK", block)
    (tmp_path / name).write_bytes(gzip.compress(text.encode()) if name.endswith(".gz") else text.encode())
    assert values(tmp_path / name) == ROWS


@pytest.mark.parametrize(
    ("content", "texts"),
    [
        ("Guest comments\nGood, cheap food\nBad, very bad\n", ["Good, cheap food", "Bad, very bad"]),
        ("Kind,Words\nComplaint,The bed was bad.\nFeedback,Nice bar\n", ["The bed was bad.", "Nice bar"]),
        ("Hotel,The Grand\nFilter,All that have a comment in them\nId,Text\n1,Bad bar\n", ["Bad bar"]),
        ("Guest,,Review,\nName,Country,Date,Text\nAnn,UK,2024-01-15,Bad bar\n", ["Bad bar"]),
        ("What did you think?\nOpen-Ended Response\nBad bar\n", ["Bad bar"]),
        ("V1,Q1\nResponseID,What went wrong?\nR_1,Bad bar\n", ["Bad bar"]),
        ("Q1,Q2\nHow was it?,What could we improve?\nGood,Bad bar\n", ["Bad bar"]),
        ("0,1\n5,Bad bar\n", ["Bad bar"]),
        ('{"description": "Bad bar", "comments": [{"body": "We will look into it."}]}\n' * 2, ["Bad bar"] * 2),
    ],
)
def test_the_reviews_are_told_from_what_is_around_them(tmp_path, content, texts):
    (tmp_path / "a.csv").write_text(content)
    assert [text for review in ReviewTable(tmp_path / "a.csv") for text in review.texts.values()] == texts


def test_objects_one_after_another(tmp_path):
    (tmp_path / "a.json").write_text("\n".join(json.dumps(record, indent=2) for record in RECORDS))
    assert values(tmp_path / "a.json") == ROWS


def test_places_that_list_their_reviews(tmp_path):
    places = [
        {"name": "A", "rating": 4.5, "reviews": [{"text": "The bed was nice", "rating": 5}, {"text": "Bad bar"}]},
        {"name": "B", "rating": 3.0, "reviews": []},
    ]
    (tmp_path / "a.json").write_text(json.dumps(places))
    file = ReviewTable(tmp_path / "a.json")
    assert (file.text_columns, file.rating_column) == (["reviews.text"], "reviews.rating")
    assert values(file.source) == [["A", 4.5, "The bed was nice", 5], ["A", 4.5, "Bad bar"]]


def test_nested_fields_are_read_by_dotted_name_and_carried_whole(extractor, tmp_path):
    record = {
        "a": {"review": "The staff was rude.", "x": [float("inf")]},
        "y": float("-inf"),
        "cons": ["Bad bar", "No tea"],
    }
    pd.DataFrame([record]).to_parquet(tmp_path / "a.parquet")
    file = ReviewTable(tmp_path / "a.parquet")
    assert next(iter(file)).texts == {"a.review": "The staff was rude.", "cons": "Bad bar\nNo tea"}
    write_results(extractor, file, tmp_path / "out.jsonl")
    line = json.loads((tmp_path / "out.jsonl").read_text(), parse_constant=pytest.fail)
    assert (line["a"], line["y"]) == ({"review": "The staff was rude.", "x": [None]}, None)


def test_archives(tmp_path, monkeypatch):
    data = delimited([HEADER, *ROWS]).encode("utf-16")
    (tmp_path / "a.csv.gz").write_bytes(gzip.compress(data))
    (tmp_path / "cut.csv.gz").write_bytes(gzip.compress(data)[:-20])
    for name, members in {"one.zip": ["in/a.csv", "__MACOSX/in/._a.csv"], "two.zip": ["a.csv", "b.csv"]}.items():
        with ZipFile(tmp_path / name, "w", ZIP_DEFLATED) as archive:
            for member in members:
                archive.writestr(member, data)
    assert values(tmp_path / "a.csv.gz") == values(tmp_path / "one.zip") == ROWS
    monkeypatch.setattr(unpacking, "MAX_BYTES", len(data) - 1)
    for name, message in {
        "a.csv.gz": "holds over",
        "one.zip": "holds over",
        "two.zip": "one file",
        "cut.csv.gz": "unpack",
    }.items():
        with pytest.raises(PromptasteError, match=message):
            ReviewTable(tmp_path / name)


def test_a_survey_with_questions_over_several_columns(tmp_path):
    rows = [
        ["Respondent ID", "Please rate", "", "", "Anything else?"],
        ["", "Room", "Staff", "Comments", "Open-Ended Response"],
        ["1", "Good", "Poor", "The staff was rude", "The bar was too noisy"],
    ]
    (tmp_path / "a.csv").write_text(delimited(rows))
    file = ReviewTable(tmp_path / "a.csv")
    assert (file.row_count, file.text_columns) == (1, ["Please rate - Comments", "Anything else?"])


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
    hidden = book.create_sheet("Old")
    hidden.sheet_state = "hidden"
    for row in (["review"], ["The bed was awful."]):
        hidden.append(row)
    book.save(tmp_path / "a.xlsx")
    book.save(tmp_path / "a.xls")
    assert values(tmp_path / "a.xlsx") == values(tmp_path / "a.xls") == [["007", "2026-03-01", "Fine."]]


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("a.csv", "review\nGood, cheap food\nBad, very bad\n", [["Good, cheap food"], ["Bad, very bad"]]),
        ("a.tsv", 'id\treview\n1\t"Quiet" room\n2\t"Never again\n', [["1", '"Quiet" room'], ["2", '"Never again']]),
        (
            "a.csv",
            'id,review\n1,"Bad\n2,Fine\n3,A 20"\n4,"a, b"\n',
            [["1", '"Bad'], ["2", "Fine"], ["3", 'A 20"'], ["4", "a, b"]],
        ),
        ("a.csv", 'id,review\n1,"Nice bed\nBad, bad bar"\n', [["1", "Nice bed\nBad, bad bar"]]),
        ("a.csv", 'id,review\n1,"Quiet" room\n2,"a, b"\n', [["1", '"Quiet" room'], ["2", "a, b"]]),
        ("a.csv", "id,review\n1,Nice\n\ufeffreview,id\nBad,2\n", [["1", "Nice"], ["2", "Bad"]]),
        ("a.csv", "review\nNice\n\nBad\n", [["Nice"], [""], ["Bad"]]),
        ("a.csv", "review\r\r\nNice\r\r\nBad\r\r\n", [["Nice"], ["Bad"]]),
        (
            "a.csv",
            "Hotel,The Grand\nFilter,All that have a comment in them\nid,review\n1,Bad bar\n",
            [["1", "Bad bar"]],
        ),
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
        ("a.csv", "one,two\nthe bed was nice,the bar was bad", [], "Cannot tell which.*'one', 'two'"),
        ("a.csv", "The bed was nice.\nBad bar", [], "no header row"),
        ("a.csv", "Ann,Great hotel\nBo,The bar was shut.", [], "no header row"),
        ("a.csv", 'id,review\n1,"He said "no"\nand left"\n2,Bad\n', [], "line 2: a quoted cell"),
        ("a.xls", "<html><table>", [], "HTML or XML.*save it as"),
        ("a.zip", "text", [], "not a whole zip"),
        ("a.json", '{"text": {"0": "The bed was nice", "1": "Bad bar"}}', [], "no list of reviews"),
        ("a.json", '{"a": [{"x": "The bed was nice"}], "b": [{"x": "Bad bar"}]}', [], "several lists.*'a', 'b'"),
        ("a.json", '[{"text": "Nice bed"},\n{"text": "Bad', [], "line 2: this is not JSON"),
        ("a.json", "[[1, 2], [3, 4]]", [], "no JSON object"),
        ("a.json", "[" * 100_000, [], "not JSON"),
        ("a.jsonl", '{"a": {"text": "Nice bed"}}', ["a"], "no column 'a'. Columns found: 'a.text'"),
        ("a.csv", "1,the bed was nice\n2,the bar was shut", [], "no header row"),
        ("a.csv", 'id,review\n1,"Fine, but\n2,Bad\n', [], "line 2: a quoted cell"),
        ("a.csv", "", [], "is empty"),
        ("a.xlsx", "text", [], "not an xlsx workbook"),
        ("a.parquet", "text", [], "not a whole Parquet file"),
        ("a.jsonl", "[\n{", [], "line 2: this is not JSON"),
        ("a.pdf", "text", [], "must end in one of"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_unclear_files_get_a_message(tmp_path, name, content, wanted, message):
    (tmp_path / name).write_text(content)
    with pytest.raises(PromptasteError, match=message):
        ReviewTable(tmp_path / name, wanted)


def test_one_line_per_row_and_every_row_accounted_for(model, tmp_path):
    rows = [
        ["01", "ok", "The room was great.", "No Negative"],
        ["02", "", "No Positive", ""],
        ["", "", "", ""],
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
        write_results(extractor, ReviewTable(source), tmp_path / name)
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
    monkeypatch.setattr(running, "ROW_CHARACTERS", running.BATCHES_AT_ONCE * extractor.runtime.characters_at_once // 10)
    out = tmp_path / "out.jsonl"
    out.write_text("earlier")

    def interrupt(_description, done, _total):
        if done == 20:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt), progress.watched_by(interrupt):
        write_results(extractor, ReviewTable(EXAMPLES), out)
    assert [path.read_text() for path in tmp_path.glob("*out.jsonl*")] == ["earlier"]
    assert write_results(extractor, ReviewTable(EXAMPLES), out).computed == 16

    longer = tmp_path / "longer.csv"
    longer.write_text(EXAMPLES.read_text().replace("Never again", "Avoid") + "0037,2026-07-01,Airport,Nice pool.\n")
    assert write_results(extractor, ReviewTable(longer), out).computed == 2
    remembered = out.read_text()
    next(home.glob("extractions/*")).write_text("damaged" * 100)
    assert write_results(extractor, ReviewTable(longer), out).computed == 37
    assert out.read_text() == remembered


@pytest.mark.slow
def test_the_flow_writes_what_the_command_does(model, tmp_path):
    from promptaste import flows

    assert [flows.extract(model, EXAMPLES, tmp_path / "flow.jsonl").computed for _ in range(2)] == [36, 0]
    assert (tmp_path / "flow.jsonl").read_text() == cli("extract", model, EXAMPLES, home=tmp_path / "other").stdout


@pytest.mark.slow
def test_the_flow_passes_over_the_file_no_more_often_for_more_shards(model, tmp_path, home, monkeypatch):
    from promptaste import flows
    from promptaste.tasks import extraction

    passes, lines = [], unpacking.Content.lines
    monkeypatch.setattr(unpacking.Content, "lines", lambda *arguments: passes.append(1) or lines(*arguments))
    counts = []
    for rows, threshold in ((100, 0.5), (9, 0.6)):
        monkeypatch.setattr(extraction, "ROWS_PER_SHARD", rows)
        assert flows.extract(model, EXAMPLES, tmp_path / "flow.jsonl", threshold=threshold).computed == 36
        counts.append(len(passes))
    assert counts[1] == 2 * counts[0]
    assert len(list(home.glob("artifacts/extraction/*"))) == 1 + 4 and not list(home.glob("artifacts/shard/*"))
