"""Measures the report's issues on four real exports: against labels, from run to run, and their time."""

import argparse
import json
import random
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
from measuring import DATA, PROMPTASTE, measure

import promptaste

EXPORTS = ("streaming-app", "hair-dryers", "city-hotel", "airline")
NO_ISSUE = ("none", "verdict", "misc")


def export(name):
    return pd.read_csv(DATA / "issues" / f"{name}.csv")


def complaints_of(report):
    findings = report.findings.query("polarity == 'NEG'")
    return findings.drop_duplicates(["row", "column", "opinion_start", "opinion_end"])


def labelled(model, _folder):
    """docs/issues.md defines the measures."""
    table = pd.DataFrame({name: _scores(model, name) for name in EXPORTS}).T
    table.insert(2, "F1", 2 * table.recall * table.precision / (table.recall + table.precision))
    table.loc["mean"] = table.mean()
    print(table.round(1).to_string())


def _scores(model, name):
    report = promptaste.analyse(model, DATA / "issues" / f"{name}.csv")
    rows = [json.loads(line) for line in (DATA / "issues" / f"{name}.jsonl").read_text().splitlines()]
    findings, pairs, found = complaints_of(report), [], []
    for row in rows:
        own = findings[(findings.row == row["row"]) & (findings.column == row["column"])]
        spans = list(zip(own.opinion_start, own.opinion_end))
        found += [any(a < c["end"] and c["start"] < b for a, b in spans) for c in row["complaints"]]
        for (start, end), issue in zip(spans, own.issue):
            labels = (c["issue"] for c in row["complaints"] if start < c["end"] and c["start"] < end)
            pairs.append((issue, next(labels, "none")))
    in_rows = Counter(i for row in rows for i in dict.fromkeys(c["issue"] for c in row["complaints"]))
    top = [issue for issue, _ in in_rows.most_common() if issue not in NO_ISSUE][:10]
    largest = [Counter(label for own, label in pairs if own == i) for i in report.issues.nlargest(20, "reviews").issue]
    named = {label for c in largest for label, count in c.items() if count >= 2 and 2 * count >= c.total()}
    return {
        "recall": 100 * np.mean(found),
        "precision": 100 * np.mean([label != "none" for _, label in pairs]),
        "grouping": 100 * _b_cubed([(i or n, label) for n, (i, label) in enumerate(pairs) if label not in NO_ISSUE]),
        "named": len(named.intersection(top)),
        "noise": 100 * sum(c["none"] + c["verdict"] for c in largest) / sum(c.total() for c in largest),
        "issues": len(report.issues),
        "with no issue": 100 * (findings.issue == "").mean(),
    }


def _b_cubed(pairs):
    both, groups, labels = Counter(pairs), Counter(g for g, _ in pairs), Counter(label for _, label in pairs)
    precision = np.mean([both[pair] / groups[pair[0]] for pair in pairs])
    recall = np.mean([both[pair] / labels[pair[1]] for pair in pairs])
    return 2 * precision * recall / (precision + recall)


def _two_runs(model, folder, first, second):
    before = promptaste.analyse(model, first)
    before.save(folder / "report.html")
    after = promptaste.analyse(model, second, issues=folder / "report-issues.toml")
    (folder / "report-issues.toml").unlink()
    return before, after


def kept(model, folder):
    """Four fifths of an export, by date, and then all of it."""
    for name in EXPORTS:
        reviews = export(name).sort_values("date", kind="stable")
        before, after = map(complaints_of, _two_runs(model, folder, reviews[: len(reviews) * 4 // 5], reviews))
        both = before.merge(after, on=["row", "column", "opinion_start", "opinion_end"]).query("issue_x != ''")
        print(f"{name}: {(both.issue_x == both.issue_y).mean():.1%} of {len(both):,} complaints keep their issue")


def planted(model, folder):
    """Thirty model-written complaints of one kind, among the last tenth of 3,000 reviews."""
    texts = Path(__file__).with_name("planted.txt").read_text().split("\n\n")
    for name, lines in zip(EXPORTS, texts):
        reviews = export(name).sample(3000, random_state=0).reset_index(drop=True)
        rows = random.Random(0).sample(range(2700, 3000), 30)
        reviews.iloc[rows, 0] = lines.splitlines()
        _, after = _two_runs(model, folder, reviews[:2700], reviews)
        found = complaints_of(after).loc[lambda f: f.index.isin(rows) & (f.column == reviews.columns[0])]  # noqa: B023
        print(
            f"{name}: {found.row.nunique()} gave a finding;", found.groupby("issue").row.nunique().nlargest(4).to_dict()
        )
        print(after.digest.split("## Since")[1].split("\n\n")[1])


def speed(model, folder):
    """Wall time with start-up. The first two have an empty store each, so that they read every text."""
    for name, count in (("streaming-app", 5000), ("city-hotel", 5000)):
        export(name)[:count].to_csv(source := folder / f"{name}.csv", index=False)
        extract = measure(
            PROMPTASTE, "extract", model, source, "--out", folder / "out.jsonl", PROMPTASTE_HOME=folder / "a"
        )
        command = PROMPTASTE, "report", model, source, "--out", folder / f"{name}.html"
        report = measure(*command, PROMPTASTE_HOME=folder / "b")
        with (folder / f"{name}-issues.toml").open("a") as file:
            file.write('\n[[issue]]\nname = "Mine"\nexamples = ["I was charged twice"]\n')
        again = measure(*command, PROMPTASTE_HOME=folder / "b")
        print(
            f"{name}: extract {extract.seconds:.1f} s, report {report.seconds:.1f} s "
            f"({report.seconds / extract.seconds:.2f} times), after an edit {again.seconds:.1f} s"
        )


def large(model, folder):
    """Each review is two short real ones, so that no text repeats. Their clauses do, more than in a real export."""
    reviews = export("streaming-app").dropna(subset="review")
    reviews = reviews[reviews.review.str.len() < 130]
    for count in (5000, 50_000):
        first, second = (
            reviews.sample(count, replace=True, random_state=seed).reset_index(drop=True) for seed in (0, 1)
        )
        first.assign(review=first.review + "\n" + second.review).to_csv(source := folder / "large.csv", index=False)
        out, home = folder / f"{count}.html", folder / str(count)
        run = measure(PROMPTASTE, "report", model, source, "--out", out, PROMPTASTE_HOME=home)
        print(f"{count:,} reviews: {run.seconds:.0f} s and {run.megabytes} MB")


def sample(model, _folder):
    """For a judge who is told nothing of the method: each export's first ten names, with eight findings of each."""
    for name in EXPORTS:
        report = promptaste.analyse(model, DATA / "issues" / f"{name}.csv")
        print(f"# {name}")
        for issue in report.issues.query("kind == 'complaint'")[:10].itertuples():
            own = complaints_of(report).loc[lambda findings: findings.issue == issue.issue]  # noqa: B023
            print(f"## {issue.name}")
            for finding in own.sample(min(8, len(own)), random_state=0).itertuples():
                print(f"- [{finding.opinion}] {finding.quote}")


def main():
    parts = {part.__name__: part for part in (labelled, kept, planted, speed, large, sample)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("--only", choices=parts, nargs="+", default=["labelled", "kept", "planted", "speed", "large"])
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for name in options.only:
            parts[name](options.model, Path(scratch))


if __name__ == "__main__":
    main()
