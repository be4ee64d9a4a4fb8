import csv
import html
import shutil

import pandas as pd
import pytest
from conftest import cli
from made_reviews import planted, read_table, write_rows

import promptaste
from promptaste.schemas.errors import PromptasteError

REVIEWS = """id,date,hotel,stars,guest,review
1,2026-01-05,A,2,Ann Private,The room was dirty. The rooms were awful. The staff was great.
2,2026-02-05,a ,1,Bo,The room was terrible.
2,2026-02-05,a ,1,Bo,The room was terrible.
3,2026-06-05,B,3.5,Cy,Q&amp;A <b>aside</b>: the staff wasn&#39;t friendly.<br>It broke in a week.
4,,A,,Di,We left on Monday.
5,2026-06-06,B,4,Ed,
6,2026-06-07,B,1,Flo,"La habitación estaba muy sucia y el hotel terrible, no volveremos nunca más a este lugar."
"""


@pytest.fixture
def report(model, tmp_path):
    def run(*options, text=REVIEWS, model=model, **more):
        (tmp_path / "in.csv").write_text(text, encoding="utf-8")
        return cli("report", model, tmp_path / "in.csv", "--out", tmp_path / "report.html", *options, **more)

    return run


def cells(folder, name, *columns):
    return [tuple(row[column] for column in columns or row) for row in read_table(folder, name)]


def test_tables_count_distinct_reviews(report, tmp_path):
    report("--by", "Hotel")
    assert cells(tmp_path, "complaints", "topic", "reviews", "of_reviews") == [("room", "2", "4"), ("staff", "1", "4")]
    assert ("2026-02", "room", "1", "1") in cells(tmp_path, "trend", "value", "topic", "complaints", "of_reviews")
    assert ("hotel", "A", "(any)", "2", "1", "3") in cells(tmp_path, "breakdown")
    assert ("hotel", "A", "dirt", "1", "3") in cells(tmp_path, "themes")
    assert ("staff", "2", "1", "0", "1", "4") in cells(tmp_path, "topics")


def test_a_row_for_each_review_and_finding(report, tmp_path):
    report("--by", "hotel")
    reviews, findings = read_table(tmp_path, "reviews"), read_table(tmp_path, "findings")
    assert list(reviews[0]) == ["row", "date", "rating", "hotel"]
    assert cells(tmp_path, "reviews") == [
        ("1", "2026-01-05", "2", "A"),
        ("2", "2026-02-05", "1", "A"),
        ("4", "2026-06-05", "3.5", "B"),
        ("5", "", "", "A"),
    ]
    assert (
        " ".join(findings[0]) == "row column polarity aspect opinion opinion_start opinion_end topic theme quote issue"
    )
    assert cells(tmp_path, "findings", "row", "polarity", "aspect", "topic", "theme", "quote")[-2:] == [
        ("4", "NEG", "staff", "staff", "staff", "Q&A aside: the staff wasn't friendly."),
        ("4", "NEG", "", "", "broken", "It broke in a week."),
    ]
    texts = [row["review"] for row in csv.DictReader(REVIEWS.splitlines())]
    for f in findings:
        assert texts[int(f["row"]) - 1][int(f["opinion_start"]) : int(f["opinion_end"])] == f["opinion"]
        assert bool(f["theme"]) == (f["polarity"] == "NEG")


def test_the_terminal_and_the_top_of_the_page_say_what_was_read(report, tmp_path):
    terminal, page = report().stderr, (tmp_path / "report.html").read_text()
    top = page[page.index("<header") : page.index("</header>")].replace("&#39;", "'")
    for said in ("from 'review'", "Dates from 'date'", "Ratings from 'stars'", "left out of every figure: 1 of 5"):
        assert said in terminal and said in top
    assert "Ann Private" not in page and "habitación" not in page


def test_only_a_column_that_was_asked_for_can_stop_the_report(report, tmp_path):
    text = "date,points,review\n01/02/2026,7,The room was dirty.\n"
    assert "There is no trend" in report("--rating-column", "Points", text=text).stderr
    assert cells(tmp_path, "reviews") == [("1", "", "7")]
    assert "--date-order" in report("--date-column", "date", text=text, ok=False).stderr
    assert "holds no ratings" in report("--rating-column", "review", text=text, ok=False).stderr


@pytest.mark.parametrize(("outlier", "kept"), [("1970-01-01", ""), ("2016-03-02", "2016-03-02")])
def test_one_outlying_date_leaves_a_monthly_trend(report, tmp_path, outlier, kept):
    days = ["2026-01-05", "2026-02-10", "2026-03-15", "2026-04-20", "2026-06-20", outlier]
    done = report(text="id,date,review\n" + "".join(f"{i},{d},The shower was dirty.\n" for i, d in enumerate(days)))
    assert sorted({row["value"] for row in read_table(tmp_path, "trend")}) == [day[:7] for day in days[:5]]
    assert [row["date"] for row in read_table(tmp_path, "reviews")] == [*days[:5], kept]
    assert "left out of the trend: 1." in done.stderr


@pytest.mark.parametrize("text", ["We left on Monday.", "", "Terrible hotel."])
def test_a_report_with_nothing_to_fix(report, tmp_path, text):
    report("--by", "site", text=f"date,rating,site,review\n2026-01-05,5,A,{text}\n")
    assert "Fix first" not in (tmp_path / "report.html").read_text()
    assert not read_table(tmp_path, "problems")


def test_a_topic_that_only_draws_verdicts_is_not_listed_as_a_fault(extractor):
    report = promptaste.analyse(extractor, ["The hotel was terrible.", "The carpet was filthy."])
    page = html.unescape(report._repr_html_())
    listed = page[page.index('id="complaints"') : page.index('id="praise"')]
    assert "carpet" in listed and "hotel" not in listed


def test_the_topic_map_is_followed(report, tmp_path):
    topic_map = tmp_path / "report-topics.csv"
    topic_map.write_bytes("Aspect;Topic;Note\nRoom;Chambre à coucher\nstaff;\nspa;Wellness;new\n".encode("cp1252"))
    report()
    assert cells(tmp_path, "complaints", "topic", "reviews") == [("Chambre à coucher", "2")]
    assert '"spa","Wellness",0,"new"' in topic_map.read_text()


def test_rewriting_the_topic_map_loses_nothing_that_was_typed(report, tmp_path):
    typed = [
        ["Agreed with ops on 3 May", "", "", ""],
        ["aspect", "topic", "mentions", "note"],
        ["Wi-Fi", "Internet", "0", "call ISP"],
        ["wi-fi", "Internet", "lots", "second note", "a cell too many"],
        ["", "Parking", "", "TODO add aspects"],
        ["room", "room", "2", "=SUM(A1)"],
    ]
    shared, link = tmp_path / "shared.csv", tmp_path / "link.csv"
    shared.write_text("".join(",".join(row) + "\n" for row in typed))
    link.symlink_to(shared)
    for _ in range(2):
        report("--topic-map", link)
        rows = list(csv.reader(shared.read_text(encoding="utf-8-sig").splitlines()))
        assert rows == [*typed, ["rooms", "room", "1", ""], ["staff", "staff", "2", ""]]
    assert link.is_symlink()


@pytest.mark.parametrize("content", ["name,price\nsoup,4\n", 'aspect,topic\nroom,"x\n', "aspect,topic\nbed,a\nBed,b\n"])
def test_a_file_that_is_no_topic_map_is_left_alone(report, tmp_path, content):
    (tmp_path / "map.csv").write_text(content)
    assert "map.csv" in report("--topic-map", tmp_path / "map.csv", ok=False).stderr
    assert (tmp_path / "map.csv").read_text() == content


def test_a_truncated_encoder_is_refused_before_the_work(report, model, tmp_path, home):
    damaged = shutil.copytree(model, tmp_path / "damaged")
    (damaged / "topics.onnx").write_bytes((model / "topics.onnx").read_bytes()[:1000])
    assert "damaged topics.onnx" in report(model=damaged, ok=False).stderr
    assert not list(home.rglob("*.sqlite"))


def test_users_themes_replace_the_built_in_ones(report, tmp_path):
    themes = tmp_path / "themes.toml"
    themes.write_text('Housekeeping = ["the bathroom was dirty", "stained carpet"]\nbroken = []\n')
    report("--themes", themes, text="review\nThe room was filthy.\nThe lift was broken.\nThe waiter was rude.\n")
    assert cells(tmp_path, "findings", "theme") == [("Housekeeping",), ("broken",), ("other",)]
    for wrong in ('damp = "wet"', "damp = [", ""):
        themes.write_text(wrong)
        assert "themes.toml must" in report("--themes", themes, ok=False).stderr


def test_planted_effects_are_named(model, tmp_path):
    cli(
        "report",
        model,
        write_rows(tmp_path / "in.csv", planted(600)),
        "--by",
        "site",
        "--out",
        tmp_path / "report.html",
    )
    first = read_table(tmp_path, "problems")[0]
    assert first["theme"] == "dirt" and float(first["rating_drop"]) == pytest.approx(1.6, abs=0.2)
    flags = cells(tmp_path, "flags", "value", "kind", "theme")
    assert [flag for flag in flags if flag[2]] == [("South", "higher", "noise"), ("2026-09", "rose", "broken")]


def test_analyse_gives_a_data_frame_the_tables_of_its_file(extractor, tmp_path):
    path = write_rows(tmp_path / "in.csv", planted(60))
    frame = pd.read_csv(path, parse_dates=["date"]).set_index("id", drop=False).rename(index="r{}".format)
    of_file, of_frame = (promptaste.analyse(extractor, source, by="site") for source in (path, frame))
    for name in ("reviews", "findings", "problems", "trend", "breakdown"):
        pd.testing.assert_frame_equal(getattr(of_frame, name).reset_index(drop=True), getattr(of_file, name))
    joined = of_frame.findings.join(frame)
    assert len(joined) and all(row.opinion in row.review for row in joined.itertuples())
    assert not list(tmp_path.glob("report*"))
    of_frame.save(tmp_path / "report.html")
    assert len(read_table(tmp_path, "findings")) == len(of_frame.findings)


def test_analyse_takes_texts_and_refuses_the_rest(model):
    report = promptaste.analyse(model, ["The bed was dirty \ud83d.", None], themes={"grime": ["dirty bed"]})
    assert report.problems["theme"].tolist() == ["grime"]
    with pytest.raises(PromptasteError, match="the DataFrame has no column 'city'"):
        promptaste.analyse(model, pd.DataFrame({"review": ["Great pool."]}), by="city")
    with pytest.raises(PromptasteError, match="not dict"):
        promptaste.analyse(model, {})


def test_a_notebook_shows_results_as_marked_text(extractor):
    shown = extractor.extract(["<script>x</script> The room was dirty.", *["Fine."] * 60])._repr_html_()
    assert "&lt;script&gt;" in shown and "<script" not in shown
    assert ">room</span>" in shown and ">dirty</span>" in shown and "11 more" in shown
