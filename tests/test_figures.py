"""Ordinary files whose headlines are easy to get wrong."""

import html
import re

import pandas as pd
import pytest
from conftest import cli
from made_reviews import read_table

import promptaste
from promptaste.text.personal import masked


@pytest.fixture
def figures(extractor, shared_data):
    return lambda name, **options: promptaste.analyse(extractor, shared_data / f"figures/{name}.csv", **options)


def page_of(report):
    return " ".join(
        re.sub("<[^>]*>", "", html.unescape(html.unescape(report._repr_html_().partition("srcdoc")[2]))).split()
    )


def test_nothing_is_an_answer(figures):
    report = figures("dislikes-nothing", by="hotel")
    assert (len(report.reviews), report.reviews.rating.mean()) == (200, 4)
    noise = report.themes.query("theme == 'noise'")
    assert sorted(zip(noise.value, noise.complaints, noise.of_reviews)) == [("Harbour", 20, 100), ("Old Town", 30, 100)]
    assert set(report.flags.value) == {"Old Town"}


@pytest.mark.parametrize(
    ("name", "by", "said"),
    [
        ("length-example", "source", "of reviews in Web, against"),
        ("length-periods", (), "the median review went from 4 words to"),
    ],
)
def test_longer_reviews_raise_no_flag(figures, name, by, said):
    report = figures(name, by=by)
    assert report.flags.empty and said in page_of(report)


def test_a_new_branch_is_no_trend(figures):
    report = figures("new-branch", by="hotel")
    assert set(zip(report.flags.value, report.flags.kind)) == {("Airport", "higher")}
    assert "the mix of hotel changed" in page_of(report)


def test_a_review_on_twelve_sites_counts_once(figures):
    report = figures("syndicated", by="hotel")
    assert len(report.reviews) == 201 and report.flags.empty and report.problems.theme[0] != "dirt"


def test_problems_that_only_come_together_cost_together(extractor, shared_data):
    rows = pd.read_csv(shared_data / "figures/always-together.csv")
    report = promptaste.analyse(
        extractor, rows.replace("unfriendly", "rude", regex=True)
    )  # A word that the stand-in knows.
    pair = report.problems[:2]
    assert sorted(zip(pair.theme, pair.shared_with)) == [("dirt", "staff"), ("staff", "dirt")]
    assert pair.cost.tolist() == pytest.approx([0.7, 0.7], abs=0.05) and "together with" in report.digest
    assert report.issues.theme[0] != "price" and report.issues.cost[0] == pytest.approx(0.7, abs=0.05)


@pytest.mark.parametrize("by", ["source", ()])
def test_two_scales_are_brought_together(figures, by):
    report = figures("mixed-scales", by=by)
    assert report.reviews.rating.equals(figures("mixed-scales-control").reviews.rating)
    assert "Booking out of 10" in report.digest


def test_two_scales_that_no_column_parts_are_not_used(extractor, shared_data):
    report = promptaste.analyse(extractor, pd.read_csv(shared_data / "figures/mixed-scales.csv").drop(columns="source"))
    assert report.reviews.rating.isna().all() and "two scales" in report.digest


@pytest.mark.parametrize(
    ("name", "mean", "said"),
    [
        ("control", 4.03, "a scale of 1 to 5"),
        ("percent-and-5", 4.03, "out of 5 and 100"),
        ("99", 4.03, "codes for no answer (99)"),
        ("0-for-none", 4.07, "codes for no answer (0)"),
        ("minus2-to-2", 1.03, "a scale of -2 to 2"),
        ("thumbs", 0.57, "a scale of -1 to 1"),
        ("reversed", 4.03, "1 seems to be the best"),
    ],
)
def test_the_scale_is_worked_out(figures, name, mean, said):
    report = figures(f"rating-{name}")
    assert report.reviews.rating.mean() == pytest.approx(mean, abs=0.01) and said in " ".join(report.notices)
    assert (report.problems.theme[0], report.problems.beyond_chance[0]) == ("dirt", True)


def test_a_stated_scale_overrides(figures):
    assert figures("rating-0-for-none", rating_scale="0..5").reviews.rating.mean() == pytest.approx(3.05, abs=0.01)
    assert figures("rating-control", rating_scale="5..1").reviews.rating.mean() == pytest.approx(1.97, abs=0.01)
    assert figures("rating-control", rating_scale="2..5").reviews.rating.isna().sum() == 19


def test_what_could_we_improve_gets_no_praise(figures):
    report = figures("improve")
    assert report.findings.polarity.tolist() == ["NEG"] * 20 and set(report.issues.kind) == {"request"}
    assert "20 reviews ask" in page_of(report)


def test_a_bare_thing_under_disliked_is_a_complaint(figures):
    report = figures("bare-nouns")
    assert (report.issues.name[0], report.issues.theme[0], report.complaints.topic[0]) == (
        "parking",
        "other",
        "parking",
    )
    assert report.findings.query("polarity == 'NEG'").row.nunique() == 100


def test_liking_nothing_is_no_finding(figures):
    report = figures("liked-nothing")
    assert len(report.reviews) == 12 and set(report.findings.column) == {"disliked"} and report.problems.empty


def test_rows_that_are_left_out_are_counted_at_the_top(extractor):
    report = promptaste.analyse(extractor, pd.DataFrame({"cons": ["", "Not sure", "N/A", "None so far", "Bad bar"]}))
    assert len(report.reviews) == 2 and "left out of every figure: 3." in report.digest


SECRETS = ("bloggs", "7700", "900123", "4111", "secret")


@pytest.mark.parametrize("options", [[], ["--keep-personal"]])
def test_personal_details_are_masked_in_all_that_is_written(model, shared_data, tmp_path, options):
    rows = pd.read_csv(shared_data / "figures/pii.csv")
    pd.concat([rows.assign(id=rows.id + f"-{n}", review=f"{n} " + rows.review) for n in range(10)]).to_csv(
        tmp_path / "in.csv"
    )
    cli("report", model, tmp_path / "in.csv", "--by", "email", "--out", tmp_path / "out/report.html", *options)
    written = "".join(path.read_text() for path in (tmp_path / "out").rglob("*.*"))
    assert [word for word in SECRETS if word in written] == (list(SECRETS) if options else [])
    assert len({row["email"] for row in read_table(tmp_path / "out", "reviews")}) == 5
    assert "jo.bloggs@example.com" in cli("extract", model, tmp_path / "in.csv").stdout


@pytest.mark.parametrize(
    "secret",
    [
        *("a.b+c@mail.example.co.uk", "jo [at] example [dot] com", "jo&#64;example.com", "+44 (0)20 7946 0958"),
        *(
            "(555) 010-4477",
            "555.010.4477",
            "06 12 34 56 78",
            "030/1234567",
            "4111-1111-1111-1111",
            "3782 822463 10005",
        ),
    ],
)
def test_what_is_masked(secret):
    assert masked(f"On 2024-01-15 {secret}, twice.") == f"On 2024-01-15 {'*' * len(secret)}, twice."


@pytest.mark.parametrize(
    "text",
    [
        *("2024-01-15 10:40:07", "15.01.2024 - 20.01.2024", "8.123.0 build 9 50795", "in 2019 2020 2021", "@room"),
        *("1,250,000.50", "10000-20000", "seasons 1 2 3 4 5 6 7 8 9 10", "order 44712345", "19.99 - 24.99 - 30"),
    ],
)
def test_what_is_not_masked(text):
    assert masked(text) == text


def test_a_short_number_is_masked_if_it_is_one_to_call():
    assert masked("Call me on 555-0123 about 555-0124") == "Call me on ******** about 555-0124"


@pytest.mark.parametrize(
    ("option", "message"),
    [
        (["--column-role", "review"], "a column and its role"),
        (["--column-role", "review=bad"], "one of open, likes"),
        (["--column-role", "rating=likes"], "not read as text"),
        (["--rating-scale", "5"], "as in 1..5"),
    ],
)
def test_a_wrong_option_is_explained(model, tmp_path, option, message):
    (tmp_path / "in.csv").write_text("rating,review\n2,Bad bar\n")
    assert message in cli("report", model, tmp_path / "in.csv", "--out", tmp_path / "r.html", *option, ok=False).stderr


def test_a_role_is_printed_and_can_be_overridden(model, tmp_path):
    (tmp_path / "in.csv").write_text("review\nparking\n")
    done = cli(
        "report", model, tmp_path / "in.csv", "--out", tmp_path / "report.html", "--column-role", "Review=dislikes"
    )
    assert "'review' is dislikes" in done.stderr and read_table(tmp_path, "findings")[0]["polarity"] == "NEG"
