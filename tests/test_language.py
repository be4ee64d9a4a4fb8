"""Other languages, translations, pasted replies and what scrapers do to words."""

import csv

import pytest

from promptaste.reviews.reader import ReviewTable
from promptaste.running.rows import Account, extract_rows
from promptaste.text import identifying
from promptaste.text.english import word_lists
from promptaste.text.identifying import is_foreign, segment
from promptaste.text.language import ENGLISH as ENGLISH_LANGUAGE
from promptaste.text.language import Language
from promptaste.text.screening import screen
from promptaste.text.segmenting import sentence_words
from promptaste.text.words import split_words

GERMAN = "Das Zimmer war sehr schmutzig und das Personal war leider unfreundlich."
ENGLISH = "The room was dirty."


def read(text):
    return [text[start:end] for start, end, language in segment([text]).sentences[0] if language == "en"]


def test_a_result_has_its_sentences_with_their_languages(extractor):
    (result,) = extractor.extract([f"{ENGLISH} {GERMAN}"])
    assert [(result.text[start:end], code) for start, end, code in result.sentences] == [
        (ENGLISH, "en"),
        (GERMAN, "de"),
    ]
    assert "sentences" not in result.model_dump()


def test_splitting_follows_the_language_that_it_is_given():
    other = Language("xx", word_lists() | {"negated_stems": "xx", "abbreviations": "env"})
    counts = [
        list(map(len, sentence_words(["dont env. trois"], language)[0])) for language in (ENGLISH_LANGUAGE, other)
    ]
    assert counts == [[4, 1], [4]]


@pytest.mark.parametrize("rest", ["was rude and we never got a refund.", "took a month.", "to our mail, when it came."])
def test_a_customer_can_speak_of_the_owners_response(rest):
    assert read(f"The heater broke. Response from the owner {rest}")[1:] == [f"Response from the owner {rest}"]


@pytest.mark.parametrize(
    "text",
    [
        f"(Translated by Google) {ENGLISH}\n\n(Original)\nSehr schmutzig",
        f"Sehr schmutzig\n\n(Translated by Google)\n{ENGLISH}",
        f"(Translated by Google) {GERMAN} (Original) {ENGLISH}",
        f"{GERMAN} {ENGLISH}",
        f"{ENGLISH} {GERMAN}",
        f"{ENGLISH}Dear Ann,Thank you for your kind review. Our staff is great.",
        f"{ENGLISH}\nResponse from the owner: Our staff is great.",
        f"{ENGLISH} Response from the owner a year ago Our staff is great.",
        f"{ENGLISH} Response from the owner 2 weeks ago Our staff is great.",
    ],
)
def test_only_the_customers_english_is_read(text):
    assert read(text) == [ENGLISH]


@pytest.mark.parametrize(
    "text",
    [
        "Dear hotel, thank you for taking the time to find our lost bag.",
        "My Dear Wife, who sleeps lightly, hated the bed.",
        "The response from the owner was rude.",
        "Delicious gnocchi al pesto",
        "ok",
        "Wifi down",
    ],
)
def test_english_is_read_whole(text):
    assert read(text) == [text]


def test_other_languages_give_no_findings(extractor):
    texts = [
        GERMAN,
        "Excelente hotel pero el desayuno terrible",
        "Perfect! " + GERMAN,
        "\u65e9\u9910\u5f88\u597d\u5403",
    ]
    assert [(r.status, r.english, r.findings) for r in extractor.extract(texts)] == [("extracted", False, ())] * 4


def test_a_row_is_english_by_a_translation_but_not_by_its_title(extractor, tmp_path):
    rows = [
        "review_title,text,translated_text",
        f"Great hotel,{GERMAN},",
        f"Bad hotel,{GERMAN},The room was very dirty and the staff rude.",
    ]
    (tmp_path / "a.csv").write_text("\n".join(rows))
    rows = extract_rows(extractor, ReviewTable(tmp_path / "a.csv"), Account())
    found = [(row.english, sum(len(result.findings) for result in row.results.values())) for row in rows]
    assert found == [(False, 0), (True, 3)]


def test_plain_english_needs_no_identifier(monkeypatch):
    monkeypatch.setattr(identifying, "_identifier", pytest.fail)
    assert read(f"{ENGLISH} Great view. Hmm.") == [ENGLISH, "Great view.", "Hmm."]


def test_real_english_is_not_lost(shared_data):
    with (shared_data / "reviews" / "hotel-reviews.csv").open(encoding="utf-8", newline="") as file:
        reviews = [row["review"] for row in csv.DictReader(file)][::4]
    sentences = [text[words[0].start : words[-1].end] for text in reviews for words in sentence_words([text])[0]]
    short = [sentence for sentence in sentences if len(sentence.split()) <= 5 and not screen(sentence)]
    for texts in (reviews, short):
        assert sum(map(is_foreign, segment(texts).sentences)) < 0.005 * len(texts)


@pytest.mark.parametrize(
    "apostrophe",
    [
        *("\u2019".encode().decode(wrong) for wrong in ("cp1252", "latin-1", "mac-roman")),
        "\u00d5",
        "&#39;",
        "&amp;#8217;",
        "\\'",
    ],
)
def test_a_garbled_apostrophe_is_one(apostrophe):
    text = "It's bad and wasn't clean".replace("'", apostrophe)
    assert [word.form for word in split_words(text)] == ["It", "'s", "bad", "and", "was", "n't", "clean"]


def test_glued_words_part_and_names_do_not():
    assert read("NothingThe bed was smallGreat view") == ["Nothing", "The bed was small", "Great view"]
    names = "The iPhone WiFi MacBook PowerPoint YouTube LinkedIn McDonald microSD LIMA\u00d5S"
    assert [word.form for word in split_words(names)] == names.split()


@pytest.mark.parametrize(
    ("text", "empty"),
    [
        *((text, True) for text in ("N/A.", "#VALUE!", "[deleted]", "No comments provided", "Nothing really", "12/03")),
        ("The user didn't write a review, and has left just a rating.", True),
        ("The host canceled this reservation 3 days before arrival. This is an automated posting.", True),
        *((text, False) for text in ("No wifi", "Nothing worked", "No complaints", "Value", "No response from staff")),
    ],
)
def test_placeholders(text, empty):
    assert bool(screen(text)) == empty
