from datetime import date, timedelta
from itertools import combinations, product

import numpy as np
import pytest
from scipy.stats import binomtest, fisher_exact
from sklearn.linear_model import LinearRegression

from promptaste.analysis.findings import COMPLAINT, Subject
from promptaste.page.charts import TimeAxis
from promptaste.statistics.comparisons import changes, higher_groups, like_for_like, wilson
from promptaste.statistics.costs import estimate_costs
from promptaste.statistics.groups import by_period, by_value, stray_days
from promptaste.statistics.strata import Lengths, stratified_chance


def months(sizes):
    return by_period("date", [date(2026, m, 1) for m, size in enumerate(sizes, start=1) for _ in range(size)])


def test_a_problem_is_not_charged_for_the_one_it_comes_with():
    chance = np.random.default_rng(0)
    harmful = chance.random(2000) < 0.2
    companion = chance.random(2000) < np.where(harmful, 0.8, 0.05)
    ratings = 4.5 - 1.5 * harmful + chance.normal(0, 0.7, 2000)
    oracle = LinearRegression().fit(np.c_[harmful, companion][100:], ratings[100:])
    ratings[:100] = np.nan
    costs = estimate_costs(ratings, {"harmful": np.flatnonzero(harmful), "companion": np.flatnonzero(companion)})
    assert [-cost.drop for cost in costs.values()] == pytest.approx(oracle.coef_)
    assert costs["harmful"].low < 1.5 < costs["harmful"].high and not costs["companion"].clear


def test_a_small_problem_s_cost_is_moved_towards_the_others():
    chance = np.random.default_rng(0)
    has = chance.random((40, 4000)) < np.r_[[0.05] * 10, [0.002] * 30][:, None]
    true = chance.normal(1, 0.2, 40)
    ratings = 5 - true @ has + chance.normal(0, 1.5, 4000)
    plain = -LinearRegression().fit(has.T, ratings).coef_
    costs = estimate_costs(ratings, {number: np.flatnonzero(row) for number, row in enumerate(has)})
    ours, kept = np.array([cost.drop for cost in costs.values()]), list(costs)
    assert np.abs(ours - true[kept]).mean() < 0.6 * np.abs(plain - true)[kept].mean()
    assert np.mean([cost.low < true[number] < cost.high for number, cost in costs.items()]) > 0.85


def test_no_cost_is_given_where_the_ratings_cannot_tell():
    ratings, some = np.arange(100.0) % 5, np.arange(20)
    problems = {"one": some, "its twin": some, "rare": np.array([50, 51]), "plain": np.arange(60, 80)}
    shared = {name: cost.shared_with for name, cost in estimate_costs(ratings, problems).items()}
    assert shared == {"one": ("its twin",), "its twin": ("one",), "plain": ()}
    assert not estimate_costs(np.full(100, 5.0), problems)


@pytest.mark.parametrize("missed", [0, 2])
def test_problems_that_only_come_with_some_of_each_other_have_one_cost(missed):
    chance = np.random.default_rng(0)
    ratings = 4.5 - 3 * (np.arange(400) < 80) + chance.normal(0, 0.3, 400)
    problems = {"a": np.r_[missed:50], "b": np.r_[50:80], "c": np.r_[0:80:2], "d": np.r_[1:80:2], "e": np.r_[70:120]}
    costs = estimate_costs(ratings, problems)
    assert (costs["a"].shared_with, costs["e"].shared_with) == (("b", "c", "d"), ())
    assert costs["d"].clear and costs["d"].of_average == pytest.approx(0.6, abs=0.03)


def test_an_accent_is_one_group_however_it_is_stored():
    assert by_value("site", ["Caf\u00e9", "cafe\u0301"]).sizes.tolist() == [2]


def test_a_group_is_flagged_by_fishers_test_allowing_for_the_others():
    grouping = by_value("site", ["North"] * 30 + [" north"] * 20 + ["South"] * 40 + [""] * 10)
    assert (grouping.titles, grouping.sizes.tolist()) == (["North", "South", "(blank)"], [50, 40, 10])
    (flag,) = higher_groups([grouping], {COMPLAINT: np.r_[0:4, 50:70]})
    assert (flag.first, flag.share, flag.rest) == (1, (20, 40), (4, 50))
    assert flag.p == pytest.approx(2 * fisher_exact([[20, 20], [4, 46]], "greater").pvalue)


@pytest.mark.parametrize(
    ("counts", "kind", "month"),
    [([5, 4, 6, 5, 30, 28], "rose", 4), ([30, 33, 4, 6, 5, 5], "fell", 2), ([5, 4, 40, 6, 5, 5], "peaked", 2)],
)
def test_a_change_is_named_with_its_month(counts, kind, month):
    reviews = np.concatenate([100 * i + np.arange(count) for i, count in enumerate(counts)])
    (flag,) = changes(months([100] * 6), {COMPLAINT: reviews})
    assert (flag.kind, flag.first) == (kind, month)


@pytest.mark.parametrize("size", [60, 1000])
def test_chance_alone_is_seldom_flagged(size):
    chance, flagged, reports = np.random.default_rng(size), 0, 60
    for _ in range(reports):
        shares = enumerate(np.geomspace(0.01, 0.5, 12))
        problems = {str(i): np.flatnonzero(chance.random(size) < share) for i, share in shares}
        subjects = {Subject("NEG", name): reviews for name, reviews in problems.items()}
        sites = by_value("site", [str(site) for site in chance.geometric(0.2, size)])
        costs = estimate_costs(chance.choice([1.0, 3, 4, 5], size, p=[0.1, 0.05, 0.15, 0.7]), problems)
        periods = months(chance.multinomial(size, [1 / 12] * 12))
        clear = [cost for cost in costs.values() if cost.clear]
        flagged += bool(clear or higher_groups([sites], subjects) or changes(periods, subjects))
    assert flagged <= 0.1 * reports


def test_empty_months_keep_their_place_and_a_lone_review_draws_no_spike():
    axis = TimeAxis(months([50, 50, 0, 0, 50, 1, 50]))
    chart = axis.shares(np.array([0, 1, 60, 150]))
    assert [[point.period for point in line] for line in chart.lines] == [[0, 1], [4], [6]]
    assert chart.lines[1][0].x - chart.lines[0][0].x == pytest.approx(4 * axis.slot, abs=0.1)
    assert chart.top <= 0.2 and axis.thin == 1


def test_intervals_are_wilsons():
    for count, total in ((0, 5), (3, 20), (20, 20)):
        assert wilson(count, total) == pytest.approx(binomtest(count, total).proportion_ci(method="wilson"), abs=1e-4)


def test_periods_fit_the_range():
    def names(*days):
        return by_period("date", [date.fromisoformat(day) for day in days]).names

    assert names("2026-12-27", "2027-01-04") == ["2026-W52", "2026-W53", "2027-W01"]
    assert names("2025-12-01", "2026-02-01") == ["2025-12", "2026-01", "2026-02"]
    assert names("2020-01-01", "2026-04-01")[-2:] == ["2026-Q1", "2026-Q2"]
    assert names("2010-05-01", "2026-04-01")[:2] == ["2010", "2011"]


def test_strays_are_few_and_far():
    year = [date(2026, 1, 1) + timedelta(day) for day in range(0, 365, 3)]
    odd = {date(1900, 1, 1), date(1970, 1, 1), date(9999, 12, 31)}
    assert stray_days([*year, *odd]) == odd
    assert not stray_days([*year, *(date(year, 6, 1) for year in range(2015, 2026))])
    assert not stray_days([*year, *(date(2019, 1, day) for day in range(1, 30))])


def test_a_blank_group_is_no_baseline():
    grouping = by_value("version", ["8.1"] * 100 + ["8.0"] * 20 + [""] * 200 + ["N/A"] * 100)
    assert not higher_groups([grouping], {COMPLAINT: np.r_[0:50, 100:110]})


@pytest.mark.parametrize("seed", range(8))
def test_the_stratified_chance_is_that_of_every_rearrangement_within_strata(seed):
    has, inside = np.random.default_rng(seed).random((2, 3, 5)) < 0.5
    ways = [
        [own[list(places)].sum() for places in combinations(range(5), side.sum())] for own, side in zip(has, inside)
    ]
    oracle = np.mean([sum(hits) >= (has & inside).sum() for hits in product(*ways)])
    assert stratified_chance(has.ravel(), inside.ravel(), np.arange(3).repeat(5)) == pytest.approx(oracle)


def test_large_counts_in_like_strata_come_near_fishers_test():
    has, inside = np.r_[np.arange(500) < 240, np.arange(500) < 200], np.arange(1000) < 500
    oracle = fisher_exact([[240, 260], [200, 300]], "greater").pvalue
    assert stratified_chance(has, inside, np.arange(1000) % 2) == pytest.approx(oracle, rel=0.05)


@pytest.mark.parametrize(
    ("longer", "rise", "least", "most"), [(3, 1, 0, 2), (1.5, 1, 0, 2), (1, 2.5, 28, 30), (2, 3, 27, 30)]
)
def test_a_rise_is_flagged_if_it_is_not_only_in_length(longer, rise, least, most):
    chance, periods, late, flagged = np.random.default_rng(0), months([100] * 10), np.arange(1000) >= 500, 0
    for _ in range(30):
        sentences = 1 + chance.poisson(chance.gamma(2, np.where(late, longer, 1)))
        counts = chance.binomial(sentences, 0.03 * np.where(late, rise, 1), (4, 1000))
        subjects = {Subject("NEG", str(number)): np.flatnonzero(row) for number, row in enumerate(counts)}
        lengths = Lengths(8 * sentences, 8 * (sentences - counts.sum(0)).clip(min=0))
        flagged += bool(like_for_like(changes(periods, subjects), subjects, lengths)[0])
    assert least <= flagged <= most
