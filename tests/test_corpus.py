"""The written corpus, and its inline labels."""

import json
import re
import tomllib

import pytest
from conftest import ROOT
from labelled import labels, remarks

from promptaste.evaluation.gate import check_sentences
from promptaste.evaluation.gold import read_gold
from promptaste.formats.inline import parse_inline
from promptaste.text.segmenting import WINDOW
from promptaste.text.words import split_words
from promptaste.writing.written import written_domains, written_examples


@pytest.fixture(scope="module")
def corpus():
    return list(written_examples())


def words_of(text):
    """Gold files put spaces round punctuation and inside contractions."""
    return tuple(re.findall("[a-z0-9]+", re.sub(r" ?(n?) ?['\u2019] ?", r"\1", text.lower())))


def runs(text, length=8):
    words = words_of(text)
    return {words[start : start + length] for start in range(len(words) - length + 1)}


def test_inline_labels():
    example = parse_inline("[Great|1+] {lid|1}, [odd|1,2=] {hinge pin|2}; it [fell apart|0-].", "test")
    assert example.text == "Great lid, odd hinge pin; it fell apart."
    assert labels(example) == [("lid", "Great", "POS"), ("lid", "odd", "NEU"), ("hinge pin", "odd", "NEU")]
    assert remarks(example) == [("fell apart", "NEG")]


@pytest.mark.parametrize("line", ["{lid|1}", "[bad|1-]", "{lid|1} {box|1} [bad|1-]", "[bad|0]", "{lid|0} [bad|0-]"])
def test_labels_that_do_not_fit_together_are_refused(line):
    with pytest.raises(ValueError, match=r"number|malformed"):
        parse_inline(line, "test")


def test_every_line_fits_a_window_and_labels_whole_words(corpus):
    assert len(corpus) > 15_000
    for example in corpus:
        assert len(split_words(example.text)) <= WINDOW + 5, example.text
        for span in example.spans:
            outside = example.text[: span.start][-1:] + example.text[span.end :][:1]
            assert span.text == span.text.strip() and not any(map(str.isalnum, outside)), example.text


def test_the_scored_domains_are_left_out():
    assert not re.search(r"restaurant|laptop|hotel|cloth|book", " ".join(written_domains()))


def test_no_run_of_eight_words_is_shared_with_gold(corpus, shared_data):
    files = [*shared_data.glob("aste-v2/*/*.txt"), *shared_data.glob("dmaste/*.txt")]
    texts = [example.text for path in files for example in read_gold(path)]
    for path in [*shared_data.glob("complaints/*.jsonl"), *shared_data.glob("issues/*.jsonl")]:
        texts += [json.loads(line)["text"] for line in path.read_text().splitlines()]
    assert len(texts) > 6000
    gold = {run for text in texts for run in runs(text)}
    assert [example.text for example in corpus if runs(example.text) & gold] == []


def test_the_sentences_that_judge_a_model_are_not_in_it(corpus):
    kinds = tomllib.loads((ROOT / "benchmarks" / "behaviours.toml").read_text()).values()
    judging = [text for kind in kinds for text in kind["sentences"]] + [e.text for e in check_sentences()]
    judging += (ROOT / "benchmarks" / "opinion_free.txt").read_text().splitlines()
    written = {words_of(example.text) for example in corpus}
    assert [text for text in judging if words_of(text) in written] == []
