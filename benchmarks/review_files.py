"""Checks a hotel model on real review files: awkward texts, other encodings, and a file ten times the size."""

import argparse
import csv
import json
import tempfile
from collections import Counter
from pathlib import Path

from measuring import DATA, PROMPTASTE, measure
from openpyxl import Workbook

import promptaste
from promptaste.reviews.reader import ReviewTable

HOTELS = DATA / "reviews" / "hotel-reviews.csv"


def awkward(model):
    cases = [json.loads(line) for line in (DATA / "awkward-reviews.jsonl").read_text().splitlines()]
    met = total = 0
    for case, result in zip(cases, promptaste.load(model).extract(case["text"] for case in cases)):
        assert all(s.text == case["text"][s.start : s.end] for t in result.triplets for s in (t.aspect, t.opinion))
        if case["expect"] is not None:
            found = Counter((t.aspect.text, t.opinion.text, t.polarity) for t in result.triplets)
            expected = Counter(tuple(triplet.values()) for triplet in case["expect"])
            passed = expected <= found if expected else not found
            met, total = met + passed, total + 1
            if not passed:
                print(f"  {case['id']}: found {list(found)}")
    print(f"Awkward reviews: offsets hold on all {len(cases)}, and {met} of {total} have their expectations met.")


def save(path, rows, encoding="utf-8", **dialect):
    with path.open("w", encoding=encoding, newline="") as file:
        csv.writer(file, **dialect).writerows(rows)
    return path


def saved_again(model, rows, folder):
    """A result depends only on its text, so the store spares the model from reading each copy."""
    book = Workbook()
    for row in rows:
        book.active.append(row)
    book.save(folder / "book.xlsx")
    copies = [
        save(folder / "semicolons.csv", rows, delimiter=";"),
        save(folder / "windows-1252.csv", rows, "cp1252"),
        save(folder / "utf-16.csv", rows, "utf-16"),
        save(folder / "title.csv", [["Hotel reviews, Chicago"], [], *rows]),
        folder / "book.xlsx",
    ]

    def triplets(path):
        extract(model, path, folder)
        return [json.loads(line)["triplets"] for line in (folder / "out.jsonl").read_text().splitlines()]

    expected = triplets(HOTELS)
    for copy in copies:
        print(f"{copy.name}: {'the same triplets' if triplets(copy) == expected else 'DIFFERENT triplets'}")


def extract(model, path, folder):
    return measure(PROMPTASTE, "extract", model, path, "--out", folder / "out.jsonl", PROMPTASTE_HOME=folder)


def report(model, path, folder):
    run = measure(PROMPTASTE, "report", model, path, "--out", folder / "report.html", PROMPTASTE_HOME=folder)
    print(f"{path.name}: {run.seconds:.0f} s, {run.megabytes} MB. {run.output.splitlines()[0]}", flush=True)
    return run.seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("--times", type=int, default=10, help="the size of the large file; 0 leaves it out")
    options = parser.parse_args()
    awkward(options.model)
    header, *rows = [ReviewTable(HOTELS).columns, *(list(review.values.values()) for review in ReviewTable(HOTELS))]
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        small = report(options.model, HOTELS, folder)
        saved_again(options.model, [header, *rows], folder)
        if options.times:
            # Each copy of a review is a new text, and copies of a sentence never share a shard, so none is spared.
            large = [[*row[:-1], f"{row[-1].rstrip()} {copy}"] for copy in range(options.times + 1) for row in rows]
            size = options.times * len(rows)
            seconds = report(options.model, save(folder / "large.csv", [header, *large[:size]]), folder)
            print(f"{options.times} times the rows took {seconds / small:.1f} times as long.")
            report(
                options.model, save(folder / "one-percent-longer.csv", [header, *large[: size + size // 100]]), folder
            )


if __name__ == "__main__":
    main()
