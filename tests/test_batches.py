"""Extraction by arrays, in batches and on many cores, against plain.py."""

import shutil
import zlib

import numpy as np
import plain
import pytest
from conftest import MINILM
from hypothesis import given, settings
from hypothesis import strategies as st

import promptaste
from promptaste import memo
from promptaste.extraction import runtime
from promptaste.extraction.extractor import Extractor
from promptaste.graph.inputs import Vocabulary
from promptaste.lm import hub
from promptaste.schemas.graph import ANCHORS, Label
from promptaste.schemas.model import Policy, Weights
from promptaste.schemas.triplets import Result
from promptaste.text.screening import screen
from promptaste.text.segmenting import WINDOW, split_texts, windows_of

ORDINARY = (
    "a I The room it was not is wasn wasnt 't n't 's ' s t Dr St min smallGreat wi - fi 3 50 . ... ! ? , : ( ) ; _"
)
BITS = [
    *ORDINARY.split(),
    *["\n", "\n\n", "\r", "\t", "\u2022", "\u2019", "\u2026", "\u00ad", "\u00d5", "\U0001f922", "\ud800", "caf\u00e9"],
    *["<", ">", "<br />", "<a href", "<b>", "&nbsp;", "&amp;", "&#39;", "\x1b[0m", "x" * 45],
]
PHRASES = [
    *["The room wasn't clean", "It is not what they have", "w " * 70, "Das Zimmer war leider sehr schmutzig.", "Wow!"],
    *["(Translated by Google)", "(Original)", "Response from the owner", "n/a", ".", "\n\n", ""],
]
awkward = st.lists(st.tuples(st.sampled_from(BITS), st.sampled_from(["", " ", " ", "  "])).map("".join)).map("".join)
reviews = st.lists(st.sampled_from(PHRASES), max_size=5).map(" ".join)


@settings(max_examples=300)
@given(st.lists(awkward, max_size=4))
def test_texts_split_together_as_they_do_alone(texts):
    words, sentences = split_texts(texts)
    rows = list(zip(*words))
    assert [(i, rows[first:stop]) for i, first, stop in zip(*sentences)] == [
        (i, [word[:3] for word in sentence]) for i, text in enumerate(texts) for sentence in plain.split_sentences(text)
    ]


def test_any_two_bits_split_alike_across_a_space():
    texts = [f"{lead}{first} {second}> z" for lead in ("", "a.\n", "<b ") for first in BITS for second in BITS]
    words, sentences = split_texts(texts)
    assert sentences.forms(words) == [tuple(w.form for w in s) for text in texts for s in plain.split_sentences(text)]


def test_every_word_belongs_to_one_window():
    words, sentences = split_texts(["w " * length for length in range(1, 200)])
    windows, owned = windows_of(sentences)
    assert [i for _, first, stop in zip(*owned) for i in range(first, stop)] == list(range(len(words.forms)))
    assert max(windows.stops - windows.firsts) == WINDOW


@pytest.mark.parametrize("name", [MINILM, pytest.param("distilbert/distilroberta-base", marks=pytest.mark.slow)])
def test_inputs_equal_those_made_a_word_at_a_time(name):
    vocabulary = Vocabulary(hub.pretrained("AutoTokenizer", name).backend_tokenizer, ["the", "lid"])
    sentences = [["The", "lid", "n't"], ["\u0301"], ["zq" * 20, "caf\u00e9", "\u0301", "."], ["lid", "Lid"]]
    encoded, expected = vocabulary.encode(sentences), [plain.inputs(vocabulary, sentence) for sentence in sentences]
    singly = [encoded.padded([i])._asdict() for i in range(len(sentences))]
    assert [{name: row[0].tolist() for name, row in one.items()} for one in singly] == expected
    padding = {"tokens": expected[0]["tokens"][-1], "owners": -2, "words": 0}
    for name, rows in encoded.padded([3, 2, 0])._asdict().items():
        wanted = [expected[i][name] for i in (3, 2, 0)]
        assert rows.tolist() == [row + [padding[name]] * (len(wanted[1]) - len(row)) for row in wanted]


class RandomEdges:
    """A few likely edges for each word, which follow from the sentence alone and often tie."""

    characters_at_once = 300

    def __init__(self):
        self.events = []

    def edges(self, sentence):
        rng, nodes = np.random.default_rng(zlib.crc32(ascii(tuple(sentence)).encode())), ANCHORS + len(sentence)
        chances = rng.choice([0.1, 0.25, 0.5, 0.8, 1.0], (len(Label), nodes, nodes)).astype(np.float32)
        kept = rng.random(chances.shape) < 1 / nodes
        kept[Label.POLARITY, :ANCHORS] = rng.random((ANCHORS, nodes)) < 0.3
        return chances * kept

    def start(self, sentences):
        self.events.append("start")
        return map(self.edges, sentences)


def with_policy(extractor, network, complaint_threshold):
    complaint = Weights(chance=0.6, unhappy_review=1, happy_review=-3, unhappy_sentence=0.5, happy_sentence=-1)
    praise = Weights(bias=0.3, chance=1.2, unhappy_review=-4, happy_sentence=0.7)
    policy = Policy(threshold=extractor.threshold, complaint=complaint, praise=praise, least_chance=0.05)
    policy = policy.with_complaints_from(complaint_threshold)
    return Extractor(network, extractor.folder, extractor.info.model_copy(update={"policy": policy}))


@given(st.lists(reviews, max_size=6), st.sampled_from([0.05, 0.4, 0.7]), st.sampled_from([0.2, 0.5, 0.7]))
def test_results_equal_the_plain_ones(extractor, texts, threshold, complaint_threshold):
    network = RandomEdges()
    leaning = with_policy(extractor, network, complaint_threshold)

    def expected(text):
        sentences, found = plain.english_sentences(text), []
        windows = [window for sentence in sentences or () for window in plain.windows(sentence)]
        read = [(words, owned, network.edges([word.form for word in words])) for words, owned in windows]
        for words, owned, edges in read:
            found += plain.decode(text, words, edges, owned, leaning.info.policy, threshold, plain.tone(read))
        found.sort(key=lambda finding: (finding.aspect.start, finding.opinion.start))
        return (screen(text) or Result.of(text, found, english=sentences is not None)).model_dump()

    assert [result.model_dump() for result in leaning.extract(texts, threshold)] == list(map(expected, texts))


@given(reviews, st.sampled_from([0.3, 0.5, 0.75]), st.sampled_from([0.2, 0.7]))
def test_filtering_by_score_finds_the_opinions_of_a_higher_threshold(extractor, text, threshold, complaint_threshold):
    def opinions(result):
        return {(f.opinion, f.polarity) for f in result.findings if f.score >= threshold}

    leaning = with_policy(extractor, RandomEdges(), complaint_threshold)
    (loose,), (strict,) = leaning.extract([text], 0.05), leaning.extract([text], threshold)
    assert opinions(loose) == opinions(strict) == {(f.opinion, f.polarity) for f in strict.findings}


@given(st.lists(st.sampled_from(["can't", "didn t", "won\u2019t", "dont", "it s", "work", "we"]), max_size=12))
def test_a_span_holds_whole_words_as_the_reader_sees_them(extractor, words):
    text = " ".join(["they", *words])
    starts = {len(" ".join(["they", *words[:i]])) + 1 for i in range(len(words))} | {0}
    ends = {start - 1 for start in starts} | {len(text)}
    (result,) = with_policy(extractor, RandomEdges(), None).extract([text], 0.05)
    for span in (span for finding in result.findings for span in finding.spans):
        assert span.start in starts and (span.end in ends or span.text.endswith("it")), span


def test_the_network_has_the_next_batch_before_one_is_decoded(extractor):
    network = RandomEdges()
    for _ in Extractor(network, extractor.folder, extractor.info).stream(["It is good. " * 30] * 3):
        network.events.append("result")
    assert network.events == ["start", "start", "result", "start", "result", "result"]


def test_a_full_memo_starts_afresh(monkeypatch):
    monkeypatch.setattr(memo, "REMEMBERED_CHARACTERS", 4)
    asked = []
    lengths = memo.Memo(lambda strings: asked.append(sorted(strings)) or map(len, strings))
    assert [lengths(strings) for strings in (["a", "bc", "a"], ["def", "a"], ["a"])] == [[1, 2, 1], [3, 1], [1]]
    assert asked == [["a", "bc"], ["def"], ["a"]]


@pytest.mark.slow
def test_processes_give_the_results_of_threads_while_the_model_is_on_disk(model, extractor, tmp_path, monkeypatch):
    monkeypatch.setattr(runtime, "usable_cores", lambda: 2)
    monkeypatch.setattr(runtime, "MOST_THREADS", 1)
    monkeypatch.setattr(runtime, "IDLE_SECONDS", 1)
    texts = [f"Room {number} was nice, but the bed was not clean." for number in range(300)]
    expected = extractor.extract(texts[:150]) + extractor.extract(texts[150:])
    wide = promptaste.load(shutil.copytree(model, tmp_path / "model"))
    with monkeypatch.context() as patch:
        patch.setattr(wide.runtime, "_session", None)
        assert wide.extract(texts) == expected
    shutil.rmtree(tmp_path / "model")
    assert wide.extract(texts) == expected
