from contextlib import suppress
from datetime import date

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from promptaste.analysis.scales import on_found_scale
from promptaste.reviews.dates import parse_dates
from promptaste.reviews.ratings import parse_ratings
from promptaste.reviews.reader import ReviewTable
from promptaste.schemas.errors import PromptasteError
from promptaste.statistics.groups import by_value

SPELLINGS = [
    *("%Y-%m-%d", "%Y-%m-%dT23:30:00.000-08:00", "%Y/%m/%d 9:05:01 PM GMT+2", "%Y%m%d", "%Y%m%d103000"),
    *("%d/%m/%Y", "%m/%d/%Y 10:00 AM", "%d.%m.%y", "%d-%m-%y", "%a %d/%m/%Y", "10:15 %d/%m/%Y", "%m %d, %Y"),
    *("%d %B %Y", "%b %d, %Y", "%d-%b-%y", "%A, %B %d, %Y at 3:04 pm", "%a %b %d 10:00:00 +0000 %Y"),
    *("%a %b %d %Y 10:00:00 GMT+0100 (Central European Time)", "%a, %d %b %Y 10:00:00 GMT", "%d%b%Y"),
    *("Reviewed in the United States on %B %d, %Y", "Reviewed: %d %B %Y", "Date of experience: %B %d, %Y"),
]


@pytest.mark.parametrize("spelling", SPELLINGS)
@given(days=st.lists(st.dates(date(2013, 1, 1), date(2026, 12, 31)), max_size=3))
def test_a_column_in_any_one_spelling(spelling, days):
    expected = {day.strftime(spelling): day for day in [*days, *(date(2024, 3, n) for n in range(13, 18))]}
    assert parse_dates([*expected, "n/a", "5"], "date", None) == expected


@pytest.mark.parametrize(
    "value",
    [
        "1709294400",
        "1709294400.0",
        "1709294400123",
        "1.7092944E+12",
        "45352",
        "45352,5",
        "March 2024",
        "Mar-24",
        "2024-03",
        "03/2024",
    ],
)
def test_counts_and_months(value):
    assert parse_dates([value], "date", None) == {value: date(2024, 3, 1)}


@given(st.text("0123456789/-.: ,EMar", max_size=30))
def test_no_value_is_a_crash(value):
    with suppress(PromptasteError):
        assert parse_dates([value], "date", None)[value].year >= 1990


def test_what_programs_write_for_no_date():
    values = ["2026-01-05", "1970-01-01", "1899-12-30", "0001-01-01T00:00:00", "9999-12-31", "0", "0000-00-00"]
    assert list(parse_dates(values, "date", None)) == ["2026-01-05"]


@pytest.mark.parametrize(
    ("values", "order", "message"),
    [
        (["Mon 01/02/2026"], None, "could be day first or month first"),
        (["26-01-05", "26-02-10"], None, "could be day first or year first"),
        (["02/03/2026", "25/03/2026"], "month-first", "'25/03/2026' is not month-first"),
        (["03/25/2026", "25/03/2026"], None, "mixes two orders"),
        (["a week ago", "3 months ago"], None, "relative dates"),
        (["3. April 2024", "5 maja 2024", "5 lipca 2024"], None, "cannot be read.*lipca"),
        (["2024-03-02", "2024-15-01", "2024-20-03"], None, "cannot be read.*2024-15-01"),
        (["soon"], None, "holds no dates"),
    ],
)
def test_a_date_is_never_guessed(values, order, message):
    with pytest.raises(PromptasteError, match=message):
        parse_dates(values, "date", order)


def test_a_stated_order_holds_for_numeric_dates_only():
    orders = {"day-first": date(2003, 2, 1), "month-first": date(2003, 1, 2), "year-first": date(2001, 2, 3)}
    for order, day in orders.items():
        assert parse_dates(["01/02/03", "2024-01-02"], "d", order) == {"01/02/03": day, "2024-01-02": date(2024, 1, 2)}


def ratings(tmp_path, *values):
    (tmp_path / "a.tsv").write_text("text\trating\n" + "".join(f"Nice bed\t{v}\n" for v in values), encoding="utf-8")
    return parse_ratings(ReviewTable(tmp_path / "a.tsv").distinct("rating"), "rating")[0]


def test_ratings_as_sites_spell_them(tmp_path):
    fours = [
        "4",
        "4,0",
        "4.00E+00",
        "4/5",
        "4.0 out of 5 stars",
        "Rated 4 out of 5",
        "4 stars",
        "FOUR",
        "4 - Good",
        "4,0 von 5 Sternen",
        *("5-Apr", "04-May", "2024-04-05", "4/5/2024"),  # What spreadsheets make of 4/5.
        "\u2605" * 4 + "\u2606",
    ]
    assert ratings(tmp_path, *fours, "", "n/a", "6 - Cannot say", "nan", "2024-01-02") == dict.fromkeys(fours, 4)
    assert ratings(tmp_path, "4/5", "4/10", "60%") == {"4/5": 4, "4/10": 2, "60%": 3}
    with pytest.raises(PromptasteError, match="no ratings"):
        ratings(tmp_path, "Good")


def test_a_word_s_place_depends_on_its_scale(tmp_path):
    assert ratings(tmp_path, "good", "Bad")["good"] == 1
    assert ratings(tmp_path, "Poor", "Fair", "Good", "Very good", "Excellent")["Good"] == 3
    assert ratings(tmp_path, "Terrible", "Poor", "Average", "Good", "Excellent")["Good"] == 4


def rated(chance, low, high, size=300):
    """Ratings that lean high, and tones that follow them loosely."""
    liking = chance.beta(1.2, 0.6, size)
    return np.round(low + liking * (high - low)), np.round(2 * liking - 1 + chance.normal(0, 0.6, size)).clip(-1, 1)


@pytest.mark.parametrize(("low", "high"), [(1, 5), (0, 5), (0, 10), (1, 10), (1, 6), (1, 7), (0, 100), (-3, 3), (0, 1)])
def test_a_sound_scale_is_left_as_it_is(low, high):
    chance, changed = np.random.default_rng(0), 0
    for _ in range(30):
        numbers, tones = rated(chance, low, high)
        found = on_found_scale(numbers, tones, [by_value("site", list(map(str, chance.geometric(0.2, 300))))], None)
        changed += not np.array_equal(found.values, numbers) or found.scale.best != high
    assert changed <= 1


@pytest.mark.parametrize(("high", "code"), [(5, 0), (5, 6), (5, 9), (5, -1), (10, 0), (10, 11), (10, 99), (100, 999)])
def test_a_code_for_no_answer_is_found(high, code):
    chance, found = np.random.default_rng(0), 0
    for _ in range(30):
        numbers, tones = rated(chance, 1, high, 600)
        numbers[:80] = code
        found += np.array_equal(np.isnan(on_found_scale(numbers, tones, [], None).values), np.arange(600) < 80)
    assert found >= 27
