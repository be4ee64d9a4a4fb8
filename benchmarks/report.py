"""Measures the report: its themes, its topics, its false alarms and its page on very many reviews."""

import argparse
import csv
import json
import random
import shutil
import tempfile
import tomllib
from collections import Counter
from datetime import date, timedelta
from pathlib import Path
from statistics import mean

import numpy as np
from measuring import DATA, PROMPTASTE, measure
from playwright.sync_api import sync_playwright

import promptaste
from promptaste.analysis.analysis import Analysis
from promptaste.analysis.options import ReportOptions
from promptaste.grouping.reader import PhraseReader
from promptaste.grouping.topics import group_topics, whole_spellings
from promptaste.reviews.reader import ReviewTable
from promptaste.statistics.comparisons import changes, higher_groups
from promptaste.statistics.costs import estimate_costs
from promptaste.statistics.groups import by_period, by_value

# Sets a filter as a user does, and waits until the next frame is drawn.
SET_FILTER = """async ([name, value]) => {
  const field = document.querySelector(`[name=${name}]`);
  field.value = value;
  field.dispatchEvent(new Event("input", {bubbles: true}));
  await new Promise(done => requestAnimationFrame(() => setTimeout(done)));
}"""


def themes(model, _folder):
    """A labelled complaint is found if a negative opinion overlaps it. The first such opinion gives its theme."""
    pooled = []
    for path in sorted((DATA / "complaints").glob("*.jsonl")):
        reviews = [json.loads(line) for line in path.read_text().splitlines()]
        found = promptaste.analyse(model, [review["text"] for review in reviews]).findings.query("polarity == 'NEG'")
        pairs = [
            (complaint["theme"], overlapping.theme.iloc[0])
            for row, review in enumerate(reviews, start=1)
            for complaint in review["complaints"]
            if len(overlapping := _overlapping(found, row, complaint))
        ]
        named = [label == theme for label, theme in pairs if label != "other"]
        verdicts = [theme == "other" for label, theme in pairs if label == "other"]
        pooled += named
        print(f"{path.stem}: {mean(named):.0%} of {len(named)} themes agree; {sum(verdicts)} of {len(verdicts)} other")
    print(f"Together: {mean(pooled):.0%} of {len(pooled)}")


def _overlapping(found, row, span):
    return found[(found.row == row) & (found.opinion_start < span["end"]) & (found.opinion_end > span["start"])]


def topics(model, _folder):
    """B-cubed: for each aspect, how much of its topic belongs with it, and how much of what belongs is there."""
    encoder = PhraseReader(promptaste.load(model).folder)
    for domain, text in tomllib.loads(Path(__file__).with_name("topics.toml").read_text()).items():
        lines = [dict(entry.rsplit(" ", 1) for entry in line.split(", ")) for line in text.splitlines()]
        label = {aspect: number for number, line in enumerate(lines) for aspect in line}
        counts = Counter({aspect: int(count) for line in lines for aspect, count in line.items()})
        topic = group_topics(counts, {}, encoder, whole_spellings([domain]))
        both, sizes = Counter((label[a], topic[a]) for a in label), Counter(topic.values())
        precision = mean(both[label[a], topic[a]] / sizes[topic[a]] for a in label)
        recall = mean(both[label[a], topic[a]] / len(lines[label[a]]) for a in label)
        f1 = 2 * precision * recall / (precision + recall)
        print(f"{domain}: {len(label)} aspects, precision {precision:.0%}, recall {recall:.0%}, F1 {f1:.0%}")


def electronics():
    return (DATA / "reviews" / "electronics-reviews.txt").read_text().splitlines()[:3000]


def hotels(folder, count, texts=None):
    """Real texts, repeated as needed, with a date, a hotel and a rating that have nothing to do with them."""
    with (DATA / "reviews" / "hotel-reviews.csv").open(newline="") as file:
        real = list(csv.DictReader(file))
    chance = random.Random(0)
    chance.shuffle(real)
    texts = texts or [row["review"] for row in real]
    with (folder / "hotels.csv").open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["id", "date", "hotel", "rating", "review"])
        for number in range(count):
            day, rating = date(2025, 1, 1) + timedelta(chance.randrange(730)), chance.choice([1, 2, 3, 4, 4, 5, 5, 5])
            # A long text that comes again counts once, so each copy gets a number.
            text = texts[number % len(texts)] + (f"\n\n{number}" if number >= len(texts) else "")
            writer.writerow([number, day, chance.choice(real)["hotel"], rating, text])
    return folder / "hotels.csv"


def shuffled(model, folder, reports=300):
    for count in (100, 1000):
        a = Analysis(promptaste.load(model), ReviewTable(hotels(folder, count)), ReportOptions(by=["hotel"]))
        subjects = {subject: a.index.reviews(subject) for subject in a.compared}
        fits = [{problem.subject: subjects[problem.subject] for problem in level} for level in (a.issues, a.problems)]
        chance, flagged = np.random.default_rng(0), []
        for _ in range(reports):
            reviews = [a.reviews[position] for position in chance.permutation(len(a.reviews))]
            ratings = np.array([review.rating for review in reviews])
            costs = [cost for problems in fits for cost in estimate_costs(ratings, problems).values()]
            groups = higher_groups([by_value("hotel", [review.groups[0] for review in reviews])], subjects)
            trends = changes(by_period("date", [review.day for review in reviews]), subjects)
            flagged.append((any(cost.clear for cost in costs), bool(groups), bool(trends)))
        each = ", ".join(f"{name} {x:.1%}" for name, x in zip(("costs", "groups", "trends"), np.mean(flagged, 0)))
        print(f"{count} reviews: something is flagged in {np.any(flagged, 1).mean():.1%} of {reports} ({each})")


def large(model, folder, count=50_000):
    """Times are the CPU time of the page's thread, which other programs do not lengthen."""
    path = folder / "report.html"
    run = measure(PROMPTASTE, "report", model, hotels(folder, count, electronics()), "--by", "hotel", "--out", path)
    size = path.stat().st_size / 1e6
    print(f"{count:,} reviews: {run.cpu_seconds:.0f} s of CPU and {run.megabytes} MB, for a page of {size:.1f} MB")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.set_default_timeout(120_000)
        session = page.context.new_cdp_session(page)
        session.send("Performance.enable")

        def clock():
            return next(
                m["value"] for m in session.send("Performance.getMetrics")["metrics"] if m["name"] == "ThreadTime"
            )

        page.goto(path.as_uri())
        page.wait_for_selector("#browse")
        print(f"It opens in {clock():.2f} s.", *page.locator("header .notice").all_inner_texts())
        page.click("#browse")
        steps = [("text", "th"), ("text", "zebra"), ("text", ""), ("theme", "0"), ("topic", "0"), ("by0", "1")]
        steps += [("since", "3"), ("order", "lowest"), ("by0", ""), ("topic", ""), ("theme", "")]
        marks = [clock()]
        for step in steps:
            page.evaluate(SET_FILTER, step)
            marks.append(clock())
        times = 1000 * np.diff(marks)
        print(f"Filters take {np.median(times):.0f} ms, and at most {max(times):.0f}")


def main():
    parts = {part.__name__: part for part in (themes, topics, shuffled, large)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("--only", choices=parts)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for name, part in parts.items():
            if options.only in (None, name):
                part(options.model, Path(scratch))


if __name__ == "__main__":
    main()
