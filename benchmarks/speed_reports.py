"""Reports on whole reviews through each interface, against extraction alone."""

import csv
import sys
import tempfile
from datetime import date, timedelta
from itertools import islice
from pathlib import Path

from measuring import DATA, PROMPTASTE, measure
from speed_extraction import show

ANALYSE = "import sys, pandas, promptaste; promptaste.analyse(sys.argv[1], pandas.read_csv(sys.argv[2]), by='site')"


def write_reviews(path, count):
    """Hotel reviews with made-up dates, ratings and sites, so that the report runs all its tests."""
    with (DATA / "reviews" / "hotel-reviews.csv").open(newline="") as source, path.open("w", newline="") as file:
        rows, writer = list(csv.DictReader(source)), csv.writer(file)
        writer.writerow(["review", "date", "rating", "site"])
        for i, row in enumerate(islice(rows[:: max(len(rows) // count, 1)], count)):
            writer.writerow([row["review"], date(2024, 1, 1) + timedelta(i % 365), 1 + i % 5, f"site {i % 7}"])


def reports(model, count):
    with tempfile.TemporaryDirectory() as folder:
        reviews, page = Path(folder) / "reviews.csv", Path(folder) / "report.html"
        write_reviews(reviews, count)
        report = [PROMPTASTE, "report", model, reviews, "--by", "site", "--out", page]
        # Each has the store that it shares with others, whose remembered results it then finds.
        commands = {
            "extract": ("first", [PROMPTASTE, "extract", model, reviews, "--out", page.with_suffix(".jsonl")]),
            "report": ("second", report),
            "analyse, on a data frame": ("third", [sys.executable, "-c", ANALYSE, model, reviews]),
            "report again": ("second", report),
        }
        print(f"{count:,} reviews, with start-up:")
        for name, (home, command) in commands.items():
            show(name, measure(*command, PROMPTASTE_HOME=Path(folder) / home))
