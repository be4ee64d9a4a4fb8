import json
import os
import shutil
import subprocess
import sys
from itertools import count, islice

import pandas as pd
import pytest
import spacy
from hypothesis import given
from hypothesis import strategies as st
from labelled import labels

import promptaste
from promptaste.schemas.errors import PromptasteError
from promptaste.text.segmenting import sentence_words

PIECES = [
    "The room was great",
    " rude staff",
    ".",
    " ",
    "\n",
    "\0",
    "\ud83d",
    "\U0001f60d",
    "<mask>",
    "[SEP]",
    "<br />",
    "n\u2019t",
    "\u0130\u00df",
]
ANY_TEXT = st.lists(st.sampled_from(PIECES) | st.text(st.characters(), max_size=8), max_size=12).map("".join)


def assert_offsets(result, text):
    assert result.text == text
    for span in (*(t.aspect for t in result.triplets), *(f.opinion for f in result.findings)):
        assert span.text == text[span.start : span.end] == span.text.strip() != ""


@given(st.lists(ANY_TEXT, max_size=4))
def test_offsets_hold_and_no_text_affects_another(extractor, texts):
    results = extractor.extract(texts, threshold=0.02)
    assert len(results) == len(texts)
    for text, result in zip(texts, results):
        assert_offsets(result, text)
        assert [result] == extractor.extract([text], threshold=0.02)


def test_awkward_reviews_keep_their_offsets(extractor, shared_data):
    texts = [json.loads(line)["text"] for line in (shared_data / "awkward-reviews.jsonl").read_text().splitlines()]
    results = extractor.extract(texts)
    assert sum(len(result.findings) for result in results) > 15
    for text, result in zip(texts, results, strict=True):
        assert_offsets(result, text)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("It wasn\u2019t clean &amp; I\u2019m off!!!", ["It was n't clean & I 'm off !"]),
        ("It didn t work and I m off to size m", ["It did n't work and I 'm off to size m"]),
        ("Nice.<br /><b>Bad</b> wi-fi\U0001f922here.Bye", ["Nice .", "Bad wi-fi here .", "Bye"]),
        ("Dr. Li paid $3.50... too much", ["Dr . Li paid $ 3.50 . too much"]),
        ("Breakfast took 20 min. The coffee was cold.", ["Breakfast took 20 min .", "The coffee was cold ."]),
        ("It is a 5 min. walk to Main St. The bar shut.", ["It is a 5 min . walk to Main St .", "The bar shut ."]),
        ("the bed was\nsoft\nCold pool\n\nrude staff", ["the bed was soft", "Cold pool", "rude staff"]),
    ],
)
def test_sentences(text, expected):
    assert [" ".join(word.form for word in sentence) for sentence in sentence_words([text])[0]] == expected


def test_the_end_of_a_long_unpunctuated_run_is_read(extractor):
    (result,) = extractor.extract(["we walked to the station and " * 200 + "the staff was rude"])
    assert ("staff", "rude", "NEG") in labels(result)


def test_every_text_is_accounted_for(extractor):
    texts = [
        None,
        " ",
        "No Negative",
        "a" * 100_001,
        "Das Zimmer war sehr laut und das Frühstück leider kalt.",
        "Great pizza",
    ]
    assert [(r.status, r.reason, r.english) for r in extractor.extract(texts)] == [
        ("empty", "no words", True),
        ("empty", "no words", True),
        ("empty", "placeholder", True),
        ("skipped", "over 100,000 characters", True),
        ("extracted", None, False),
        ("extracted", None, True),
    ]


def test_the_threshold_selects_by_score(extractor):
    text = "The room was great, the view less so, and the staff seemed busy."
    (loose,), (strict,) = extractor.extract([text], 0.01), extractor.extract([text], 0.6)
    assert loose.triplets != strict.triplets == tuple(t for t in loose.triplets if t.score >= 0.6)
    with pytest.raises(PromptasteError, match="threshold"):
        extractor.extract([text], 0)


def test_an_endless_iterator_streams(extractor):
    results = islice(extractor.stream(f"Room {number}" for number in count()), 2)
    assert [result.text for result in results] == ["Room 0", "Room 1"]


def test_a_column_becomes_a_tidy_frame(extractor):
    frame = extractor.frame(pd.Series(["The staff was rude.", None, "The room was great."], index=["a", "b", "c"]))
    assert frame[["aspect", "polarity"]].to_records().tolist() == [("a", "staff", "NEG"), ("c", "room", "POS")]


def test_the_spacy_component_agrees_with_the_library(model, extractor):
    nlp, text = spacy.blank("en"), "The room was great. The staff was rude."
    nlp.add_pipe("promptaste", config={"model": str(model)})
    for doc in (nlp(text), *nlp.pipe([text]), spacy.tokens.Doc(nlp.vocab).from_bytes(nlp(text).to_bytes())):
        assert (
            labels(extractor.extract([text])[0])
            == [(t.aspect.text, t.opinion.text, t.polarity) for t in doc._.triplets]
            != []
        )


def test_a_copied_model_needs_no_network_and_no_cache(model, tmp_path):
    copy = shutil.copytree(model, tmp_path / "copy")
    script = (
        "import sys, promptaste\n"
        "def refuse(event, _):\n"
        "    assert not event.startswith('socket.'), event\n"
        "sys.addaudithook(refuse)\n"
        "print(promptaste.load(sys.argv[1]).extract(['The staff was rude.'])[0].triplets[0].polarity)"
    )
    env = os.environ | dict.fromkeys(("HOME", "HF_HOME", "XDG_CACHE_HOME"), str(tmp_path / "empty"))
    assert subprocess.check_output([sys.executable, "-c", script, copy], env=env, text=True) == "NEG\n"

    os.truncate(copy / "model.onnx", 1000)
    with pytest.raises(PromptasteError, match=r"damaged model\.onnx"):
        promptaste.load(copy)
    (copy / "promptaste.json").write_text('{"format": 99}')
    with pytest.raises(PromptasteError, match="Upgrade"):
        promptaste.load(copy)
