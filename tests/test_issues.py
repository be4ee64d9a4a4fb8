"""Issues in reports, their file and the digest. The extractor is the stand-in, and the phrase encoder is real."""

import json
import tomllib

import pytest
import tomlkit
from conftest import cli
from made_reviews import planted, read_table, write_rows
from mock_endpoint import completion, serving

import promptaste
from promptaste.schemas.errors import PromptasteError

DEAD_BATTERIES = [
    "The battery drains in an hour.",
    "My battery drains overnight.",
    "The battery died after lunch.",
    "Its battery life is terrible.",
    "The battery drains so quickly.",
]
COLD_SOUP = ["The soup was cold.", "Our soup came out cold.", "The soup arrived cold."]


def with_texts(rows, texts):
    return rows + [rows[-1] | {"id": rows[-1]["id"] + n, "review": text} for n, text in enumerate(texts, start=1)]


class Folder:
    """Where one report is made again and again."""

    def __init__(self, extractor, path):
        self.extractor, self.path, self.file = extractor, path, path / "report-issues.toml"

    def run(self, rows, **options):
        source = write_rows(self.path / "in.csv", rows)
        self.report = promptaste.analyse(self.extractor, source, issues=self.file, **options)
        self.report.save(self.path / "report.html")
        return self.report

    def issue_of(self, words):
        """The one issue of all the complaints whose quotes have these words."""
        (issue,) = set(self.report.findings.query("polarity == 'NEG' and quote.str.contains(@words)").issue)
        return issue

    def edit(self, issue, **values):
        document = tomlkit.parse(self.file.read_text())
        next(table for table in document["issue"] if table["id"] == issue).update(values)
        self.file.write_text(tomlkit.dumps(document))

    def append(self, text):
        self.file.write_text(f"{self.file.read_text()}\n{text}\n")

    def changes(self):
        return self.report.digest.split("## Since")[1].split("\n\n")[1]


@pytest.fixture
def folder(extractor, tmp_path):
    return Folder(extractor, tmp_path)


@pytest.fixture
def rows():
    return planted(400)


def test_issues_are_named_in_the_reviews_words_and_counted_by_review(model, rows, tmp_path):
    cli("report", model, write_rows(tmp_path / "in.csv", rows), "--by", "site", "--out", tmp_path / "report.html")
    issues, findings = read_table(tmp_path, "issues"), read_table(tmp_path, "findings")
    assert list(issues[0])[:7] == ["issue", "name", "kind", "serious", "theme", "reviews", "of_reviews"]
    assert issues[0]["theme"] == "dirt" and len({issue["name"] for issue in issues}) == len(issues) >= 6
    for issue in issues:
        own = [finding for finding in findings if finding["issue"] == issue["issue"]]
        assert len({finding["row"] for finding in own}) == int(issue["reviews"])
        assert len(issue["name"].split()) <= 8 and any(issue["name"] in f["quote"].lower() for f in own)
    digest = (tmp_path / "report.md").read_text()
    assert issues[0]["name"] in digest.lower() and "Since" not in digest


def test_the_same_reviews_give_the_same_issues_with_or_without_their_file(folder, rows):
    first, again = folder.run(rows), folder.run(rows)
    written = folder.file.read_text()
    folder.file.unlink()
    assert first.findings.equals(again.findings) and first.issues.equals(folder.run(rows).issues)
    assert folder.file.read_text() == written


def test_verdicts_are_no_issue_and_requests_and_dangers_are_listed_apart(folder, rows):
    wishes = ["I wish there was a pool.", "Wish it had a pool.", "We wish you would add a pool."] * 3
    report = folder.run(
        with_texts(rows, ["Terrible, just awful."] * 30 + wishes + ["The plug sparked and caught fire."])
    )
    issues = report.issues.set_index("issue")
    assert folder.issue_of("Terrible") == ""
    assert issues.kind[folder.issue_of("a pool")] == "request"
    assert issues.query("serious").reviews.to_dict() == {folder.issue_of("sparked"): 1}
    assert "sparked" in report.digest.split("## Serious")[1].split("##")[0]
    assert "pool" in report.digest.split("## Asked for")[1].split("##")[0]
    assert any("location" in name for name in report.strengths.name)


@pytest.mark.parametrize(("rating", "praised", "is_issue"), [(5, 30, False), (1, 30, True), (5, 0, True)])
def test_a_false_alarm_is_told_by_its_ratings_and_its_words(folder, rows, rating, praised, is_issue):
    rows[-1]["rating"] = rating
    rows = with_texts(rows, ["The wifi was slow."] * 12)
    folder.run(
        rows + [rows[-1] | {"id": 999 + n, "rating": 5, "review": "The wifi was not slow."} for n in range(praised)]
    )
    assert bool(folder.issue_of("wifi")) == is_issue


def test_five_reviews_declare_nothing(extractor):
    report = promptaste.analyse(extractor, [f"Room {number} was dirty." for number in range(5)])
    assert report.issues.empty and "Too few reviews" in report.digest
    assert "Fix first" not in report.digest + report._repr_html_()


def test_the_digest_says_what_is_new_rising_and_gone(folder, rows):
    earlier = with_texts(rows, COLD_SOUP * 20)
    before = folder.run(earlier).findings.issue.tolist()
    more = [row["review"] for row in planted(100, seed=1)] + DEAD_BATTERIES * 4 + ["The staff were rude."] * 30
    for _ in range(2):  # A run after an edit still compares with the earlier export.
        after = folder.run(with_texts(earlier, more))
        assert after.findings.issue.tolist()[: len(before)] == before
        new, rising, gone = folder.changes().lower().splitlines()
        assert new.startswith("- new") and "battery" in new and "of 150 reviews" in new
        assert rising.startswith("- rising") and "rude" in rising
        assert gone.startswith("- gone") and "soup" in gone


@pytest.mark.parametrize("export", [lambda old, new: new + old, lambda old, new: old[300:] + new, lambda old, new: new])
def test_more_of_the_same_changes_nothing_however_the_export_grew(folder, export):
    rows = sorted(planted(800), key=lambda row: row["date"])
    steady = [row | {"review": row["review"].replace("The shower was broken.", "")} for row in rows]
    folder.run(steady[:500])
    folder.run(export(steady[:500], steady[500:]))
    assert "no issue is new, rising beyond chance, or gone" in folder.changes()


def test_renaming_merging_and_hiding_hold_in_later_runs(folder, rows):
    folder.run(rows)
    rude, tiny, shower, parking = map(folder.issue_of, ("rude", "tiny", "shower", "parking"))
    folder.edit(rude, name="Train the night shift", note="Ask on Monday")
    folder.edit(tiny, merge_into=shower)
    folder.edit(parking, hide=True)
    folder.append("# Agreed in May")
    for export in (rows, planted(900)):
        report = folder.run(export)
        assert report.issues.set_index("issue").name[rude] == "Train the night shift"
        assert folder.issue_of("tiny|shower") == shower and folder.issue_of("parking") == ""
        assert parking not in set(report.issues.issue) and "hides" in " ".join(report.notices)
    assert all(typed in folder.file.read_text() for typed in ("# Agreed in May", "Ask on Monday"))


def test_saving_follows_the_issue_file_beside_the_page(folder, rows):
    folder.run(rows)
    folder.edit(rude := folder.issue_of("rude"), name="Mine")
    promptaste.analyse(folder.extractor, folder.path / "in.csv").save(folder.path / "report.html")
    assert {row["issue"]: row["name"] for row in read_table(folder.path, "issues")}[rude] == "Mine"


def test_an_own_issue_takes_only_what_is_like_it_and_a_clause_can_be_put_out(folder, rows):
    rows = with_texts(rows, ["The wifi was slow.", "The internet is so slow.", "The waiter was slow.", *COLD_SOUP * 4])
    folder.run(rows)
    folder.edit(soup := folder.issue_of("soup"), **{"not": ["the soup arrived cold"]})
    folder.append('[[issue]]\nname = "Slow internet"\nexamples = ["the wifi is slow", "slow internet connection"]')
    report = folder.run(rows)
    assert report.issues.set_index("name").reviews["Slow internet"] == 2
    assert folder.issue_of("arrived cold") != soup
    assert tomllib.loads(folder.file.read_text())["issue"][-1]["id"] == folder.issue_of("wifi")


def test_a_name_that_the_program_wrote_follows_the_reviews_and_its_id_stays(folder, rows):
    folder.run(with_texts(rows, ["The soup that we ordered was cold."] * 6))
    soup = folder.issue_of("soup")
    report = folder.run(with_texts(rows, ["The soup that we ordered was cold."] * 6 + ["The soup was cold."] * 60))
    assert report.issues.set_index("issue").name[soup].endswith("soup was cold")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("[[issue]\n", "line 1"),
        ('[[issue]]\nname = "a"\nhid = true\n', "hid"),
        ('[[issue]]\nname = "a"\nmerge_into = "nothing"\n', "nothing"),
        ('[[issue]]\nid = "a"\nname = "a"\n[[issue]]\nid = "a"\nname = "b"\n', "two issues"),
        (
            '[[issue]]\nid = "a"\nname = "a"\nmerge_into = "b"\n[[issue]]\nid = "b"\nname = "b"\nmerge_into = "a"',
            "merge",
        ),
        ("format = 99\n", "newer"),
    ],
)
def test_a_wrong_issue_file_is_refused_and_left_alone(folder, rows, content, message):
    folder.file.write_text(content)
    with pytest.raises(PromptasteError, match=message):
        folder.run(rows)
    assert folder.file.read_text() == content


def test_a_file_of_the_user_s_is_not_replaced_by_the_digest(folder, rows):
    (notes := folder.path / "report.md").write_text("My notes")
    with pytest.raises(PromptasteError, match="in the way"):
        folder.run(rows)
    assert notes.read_text() == "My notes"


def test_users_text_stays_text_in_the_digest(folder, rows):
    folder.run(rows)
    folder.edit(folder.issue_of("filthy"), name="@channel [a](https://example.org) <b>")
    digest = folder.run(rows).digest
    assert "channel" in digest and not any(part in digest for part in ("@channel", "[a]", "https://", "<b>"))


def naming(body):
    """A model that calls each group by its first clause, splits off what drains, and merges parking and shower."""
    asked = json.loads(body["messages"][-1]["content"])
    if isinstance(asked, dict):
        issues = [{"same": [int(n) for n, name in asked.items() if "parking" in name or "shower" in name]}]
    else:
        issues = []
        for group in asked:
            apart = [int(n) for n, clause in group["clauses"].items() if "drains" in clause]
            rest = [int(n) for n in group["clauses"] if int(n) not in apart]
            issues += [{"group": group["group"], "name": "Drains", "clauses": apart}] if apart else []
            issues += [
                {"group": group["group"], "name": f"Fix {group['clauses'][str(n)]}", "clauses": rest} for n in rest[:1]
            ]
    return {"body": completion(json.dumps({"issues": issues}))}


def test_a_namer_names_splits_and_merges_from_examples_alone(folder, rows):
    rows = with_texts(rows, [*DEAD_BATTERIES, "The battery died fast.", "My battery died early."] * 3)
    with serving() as server:
        server.habit = naming
        (settings := folder.path / "namer.toml").write_text(f'url = "{server.url}"\nmodel = "mock"\n')
        folder.run(rows)
        assert not server.seen and folder.issue_of("battery")
        folder.edit(rude := folder.issue_of("rude"), name="Mine")
        names = folder.run(rows, namer=settings).issues.set_index("issue").name
        requests = len(server.seen)
        assert 1 < requests <= 20 and "Monday" not in json.dumps(server.seen)
        assert names[rude] == "Mine" and names[folder.issue_of("parking|shower")].startswith("Fix ")
        assert names[folder.issue_of("drains")] == "Drains" != names[folder.issue_of("died")]
        assert folder.run(rows, namer=settings).issues.set_index("issue").name.equals(names)
        assert len(server.seen) == requests


def test_a_namer_s_nonsense_leaves_the_issues_as_they_were(folder, rows):
    names = folder.run(rows).issues.name
    with serving() as server:
        server.habit = lambda body: {"body": completion('{"issues": [{"group": 1, "name": "", "clauses": []}, 7]}')}
        (settings := folder.path / "namer.toml").write_text(f'url = "{server.url}"\nmodel = "mock"\n')
        assert folder.run(rows, namer=settings).issues.name.equals(names) and server.seen
