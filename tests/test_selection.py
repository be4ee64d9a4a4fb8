"""Which rows make the data set. The stand-in model is the second reader."""

from collections import Counter
from itertools import islice

import pytest
from labelled import filler

from promptaste.extraction.runtime import OnnxRuntime
from promptaste.formats.inline import parse_inline
from promptaste.schemas.lexicon import Aspect
from promptaste.schemas.triplets import OPPOSITE, Span
from promptaste.selection.fluency import Usage, draft_fault
from promptaste.selection.pairs import Pairs
from promptaste.selection.plain import PLAIN_KERNELS, plain_sentences
from promptaste.selection.selecting import Selector
from promptaste.text.english import is_negator, opinion_words
from promptaste.text.words import lower_words

SAID = {"bed": ("comfortable", "uncomfortable"), "towels": ("fresh", "dirty"), "staff": ("friendly", "rude")}
NEGATING = ("far from", "less than", "anything but")
PROMPTED = [Aspect(text=text, polarity="POS", probability=0.3) for text in SAID]
DRAFTS = [
    parse_inline(f"The {{{aspect}|1}} {'were' if aspect == 'towels' else 'was'} [{word}|1{sign}].", "drafting")
    for aspect, words in SAID.items()
    for word, sign in zip(words, "+-")
]
CORPUS = [parse_inline("The lid was here, but the box was not. We left at noon. I love it, and so on.", "written")]
WORDS = {"bed", "towel", "staff", "were", "pool", "ran", "far", "wide"}
USAGE = Usage(CORPUS, [], WORDS.__contains__)


def select(model, examples, rows=0):
    drops = Counter()
    return Selector(OnnxRuntime(model), CORPUS, WORDS.__contains__, drops).select(examples, PROMPTED, rows, 0), drops


@pytest.mark.parametrize(
    ("line", "fault"),
    [
        ("The {bed|1} was [clean|1+], but the {pool|2} was [dirty|2-].", None),
        ("We left at noon.", "strays from its aspects"),
        ("We left at noon, and the {bed|1} was [clean|1+].", "strays from its aspects"),
        ("The {bed|1} was [wide|1+].", "unusual opinion"),
        ("The {bed|1} was [dirty|1+].", "unusual opinion"),
        ("The {bed|1} was [clean|1+], but the {pool|2} was [nice|2+].", "contrast of like with like"),
        ("The {pontoons ambros|1} was [noisy|1-].", "unknown word"),
        ("The {bed|1} was [clean|1+] so the and at.", "unusual wording"),
        ("The {bed|1} was [clean|1+], and the beds were here.", "repeats a word"),
        ("The {bed|1} was [clean|1+], and the", "no whole sentence"),
        ("THE {BED|1} WAS [CLEAN|1+].", "no whole sentence"),
    ],
)
def test_what_reads_badly_is_named(line, fault):
    example = parse_inline(line, "drafting")
    assert draft_fault(example, USAGE) == fault


def test_doubtful_labels_and_drills_are_left_out(model):
    doubtful = [
        "The {pool|1} was [dirty|1+].",
        "The {pool|1} was [fine|1+].",
        "The {bed|1} was [clean|1+], and the pool was nice.",
    ]
    built = ["The {staff|1} was [comfortable|1+].", "The {bed|1} was [lovely|1+].", "The {bed|1} was [great|1+]."]
    rows = [*(parse_inline(line, "drafting") for line in doubtful), *(parse_inline(b, "prefix-filling") for b in built)]
    kept, drops = select(model, [*DRAFTS, *rows, *filler().distinct("{sentence}", "kernel-filling", 100, Counter())])
    assert set(kept) == {*DRAFTS, rows[-1]}
    assert (drops["labels in doubt"], drops["drill"]) == (3, 102)


def test_the_network_does_not_overrule_an_endpoint_and_users_rows_need_only_sure_labels(model):
    written = parse_inline("zorblax {gizmo|1} [conked out|1-]", "endpoint-writing")
    own = parse_inline("lol {wifi|1} [meh|1=]", "reviews")
    unsure = own.model_copy(update={"unsure": (Span.of(own.text, 0, 3),)})
    assert set(select(model, [written, own, unsure])[0]) == {written, own}


def test_a_draft_that_says_nothing_new_is_left_out(model):
    lines = ["The {bed|1} was [clean|1+].", "The {pool|1} was [dirty|1-].", "The {bed|1} was [dirty|1-]."]
    kept, drops = select(model, [parse_inline(line, "drafting") for line in lines])
    assert (len(kept), drops) == (2, {"says nothing new": 1})


def test_plain_kernels_fill_the_set_and_follow_the_seed(model):
    kept, _ = select(model, DRAFTS, 40)
    assert kept == select(model, DRAFTS, 40)[0]
    assert Counter(row.stage for row in kept) == {"drafting": 6, "plain-kernels": 34}


def test_the_corpus_adds_qualities_and_no_aspects():
    lines = ["The {beds|1} were [cozy|1+].", "The {bed|1} was [clutch|1+].", *["The {lid|1} was [flimsy|1-]."] * 5]
    pairs = Pairs(DRAFTS, [parse_inline(line, "written") for line in lines], PROMPTED)
    assert (set(pairs.aspects), set(pairs.said("bed", "POS"))) == (set(SAID), {"comfortable", "cozy"})


def test_every_plain_kernel_says_of_an_aspect_only_what_was_said_of_it_and_labels_it_rightly():
    patterns = sum(len(path.read_text().splitlines()) for path in PLAIN_KERNELS.glob("*.txt"))
    listed = opinion_words("adjective") | opinion_words("feeling")
    owners = {word: aspect for aspect, words in SAID.items() for word in words}
    for example in islice(plain_sentences(Pairs(DRAFTS, [], PROMPTED), 0), 2 * patterns):
        assert bool(example.findings) == (example.kernels != ("narrative",)), example.text
        assert example.text[0].isupper() and example.text[-1] in ".!?", example.text
        for t in example.triplets:
            *before, last = lower_words(t.opinion.text)
            assert owners.get(last, t.aspect.text.lower()) == t.aspect.text.lower(), example.text
            if listed.get(last) in ("POS", "NEG") and last != "better" and t.polarity != "NEU":
                negated = any(map(is_negator, before)) or " ".join(before) in NEGATING
                assert t.polarity == (OPPOSITE[listed[last]] if negated else listed[last]), example.text
