"""Measures false flags on real reviews whose groups and dates are shuffled, and whether a planted rise is found."""

import argparse
import re
from datetime import date, timedelta

import numpy as np
import pandas as pd
from measuring import DATA

import promptaste
from promptaste.analysis.analysis import Analysis
from promptaste.analysis.findings import Subject, lengths_of
from promptaste.analysis.options import ReportOptions
from promptaste.reviews.reader import ReviewTable
from promptaste.statistics.comparisons import changes, higher_groups, like_for_like
from promptaste.statistics.groups import by_period, by_value
from promptaste.statistics.strata import Lengths

EXPORTS = {"hair-dryers": 3000, "streaming-app": 3000, "airline": 800}
PLANTED, PLANTED_WORDS = Subject("NEG", "planted"), 6


class Pool:
    """Each review whole, and cut to its first sentences. They are analysed together, and so share their issues."""

    def __init__(self, extractor, name, sentences):
        texts = pd.read_csv(DATA / "issues" / f"{name}.csv").review.dropna()[: EXPORTS[name]].tolist()
        cut = [" ".join(re.split(r"(?<=[.!?])\s+", text)[:sentences]) for text in texts]
        distinct = list(dict.fromkeys(texts + cut))
        analysis = Analysis(extractor, ReviewTable(pd.DataFrame({"review": distinct})), ReportOptions())
        places = {distinct[review.row - 1]: place for place, review in enumerate(analysis.reviews)}
        self.pairs = np.array([(places[a], places[b]) for a, b in zip(texts, cut) if a in places and b in places])
        self.lengths = lengths_of(analysis.reviews)
        self.has = {s: np.isin(np.arange(len(places)), analysis.index.reviews(s)) for s in analysis.compared}

    def report(self, chance, size, case):
        """Whether the plain shares give a flag, and whether one holds like for like."""
        sites, days = chance.integers(4, size=size), chance.integers(730, size=size)
        is_cut = {"a group is cut": sites == 0, "a period is cut": days >= 365}.get(case, np.zeros(size, bool))
        chosen = self.pairs[chance.choice(len(self.pairs), size, replace=False), is_cut.astype(int)]
        subjects = {subject: np.flatnonzero(has[chosen]) for subject, has in self.has.items()}
        lengths = Lengths(*(words[chosen] for words in self.lengths))
        if case == "a rise is planted":
            planted = chance.random(size) < np.where(days >= 487, 0.1, 0.03)
            subjects[PLANTED] = np.flatnonzero(planted)
            lengths = lengths._replace(whole=lengths.whole + PLANTED_WORDS * planted)
        groups = [by_value("site", list(map(str, sites)))]
        periods = by_period("date", [date(2025, 1, 1) + timedelta(day) for day in days.tolist()])
        higher, moved = higher_groups(groups, subjects), changes(periods, subjects)
        held = like_for_like(higher, subjects, lengths)[0] + like_for_like(moved, subjects, lengths, groups)[0]
        wanted = {PLANTED} if PLANTED in subjects else set(subjects)
        return [any(flag.subject in wanted for flag in flags) for flags in (higher + moved, held)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("--reports", type=int, default=200)
    parser.add_argument("--sentences", type=int, default=1, help="What a cut review keeps.")
    parser.add_argument("--only", choices=EXPORTS)
    options = parser.parse_args()
    for name in [options.only] if options.only else EXPORTS:
        pool = Pool(promptaste.load(options.model), name, options.sentences)
        size = min(1000, len(pool.pairs))
        for case in ("shuffled", "a group is cut", "a period is cut", "a rise is planted"):
            chance = np.random.default_rng(0)
            plain, held = np.mean([pool.report(chance, size, case) for _ in range(options.reports)], 0)
            print(
                f"{name}, {size} reviews, {case}: {held:.1%} of reports have a flag ({plain:.1%} by plain shares)",
                flush=True,
            )


if __name__ == "__main__":
    main()
