"""Reviews with planted effects, in words that the stand-in model knows."""

import csv
import random
from datetime import date, timedelta

# Each theme's sentences, its usual share of the reviews, and the points by which it lowers their rating.
PROBLEMS = {
    "dirt": (["The carpet was filthy.", "The sheets were dirty."], 0.15, 1.6),
    "noise": (["The room was noisy.", "The lift was loud."], 0.08, 0.5),
    "price": (["The parking was expensive.", "The wine was overpriced."], 0.35, 0.1),
    "staff": (["The staff were rude."], 0.03, 2.0),
    "size": (["The bathroom was tiny."], 0.12, 0.0),
    "broken": (["The shower was broken."], 0.05, 0.4),
}
OTHERS = ["The location was great.", "The breakfast was excellent.", "We left on Monday.", "The coffee was okay."]


def planted(count, seed=0):
    """Dirt costs most, though price is commoner and staff worse. South is noisy, and faults rise from September."""
    chance, rows = random.Random(seed), []
    for number in range(1, count + 1):
        day = date(2026, 1, 1) + timedelta(chance.randrange(365))
        site = chance.choice(["North", "South", "East", "West"])
        raised = {"noise": 0.4 * (site == "South"), "broken": 0.3 * (day.month >= 9)}
        found = [theme for theme, (_, share, _) in PROBLEMS.items() if chance.random() < share + raised.get(theme, 0)]
        rating = 4.7 - sum(PROBLEMS[theme][2] for theme in found) + chance.gauss(0, 0.5)
        text = " ".join([chance.choice(OTHERS), *(chance.choice(PROBLEMS[theme][0]) for theme in found)])
        rows.append({"id": number, "date": day, "site": site, "rating": min(5, max(1, round(rating))), "review": text})
    return rows


def write_rows(path, rows):
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(rows)
    return path


def read_table(folder, name):
    with (folder / "report-tables" / f"{name}.csv").open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))
