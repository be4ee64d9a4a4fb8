"""An endpoint writes reviews of a domain, and labels them as it goes."""

import json
import random
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from pydantic import BaseModel

from promptaste import seeds
from promptaste.formats.quoted import LabelError, Quoted, locate, quote, read_sentences, reply_schema
from promptaste.schemas.endpoint import Message, Reply, Request, WriterSettings
from promptaste.schemas.triplets import Example
from promptaste.text.segmenting import WINDOW, sentence_words
from promptaste.text.words import split_words
from promptaste.writing.guide import as_json, instructions, shown_examples

STAGE = "endpoint-writing"
TASK = (
    "You invent customer reviews that read like real ones, and label each sentence by the guide below. Be concrete, "
    "vary the wording, and let complaints be events as often as adjectives. Name no real person or business."
)
STARS = (1, 1, 2, 2, 3, 3, 4, 4, 5, 5)
VOICES = (
    "terse, in fragments",
    "chatty",
    "matter-of-fact",
    "telling what happened",
    "comparing it with another",
    "listing pros and cons",
    "dry and a little sarcastic",
    "typed quickly on a phone",
    "by a regular customer",
    "by an expert",
)


class WrittenSentence(BaseModel):
    text: str
    labels: list[Quoted]


def writing_requests(domain: str, aspects: Sequence[str], settings: WriterSettings, seed: int) -> list[Request]:
    """No request depends on the total, so a larger data set reuses the replies of a smaller one."""
    shown = as_json([{"text": example.text, "labels": quote(example)} for example in shown_examples()])
    system = Message(role="system", content=f"{instructions(TASK)}\n\nA reply about other things:\n{shown}")
    wanted = (
        f"Write these reviews of one {json.dumps(domain, ensure_ascii=False)} each. "
        'Reply with one list of all their sentences, in which each "text" is a single sentence.'
    )
    requests = []
    for start in range(0, settings.reviews, settings.reviews_per_request):
        draw = seeds.derive(seed, STAGE, start)
        rng = random.Random(draw)
        briefs = [_brief(rng, aspects) for _ in range(min(settings.reviews_per_request, settings.reviews - start))]
        user = Message(role="user", content="\n".join([wanted, *briefs]))
        requests.append(Request(messages=(system, user), reply_schema=reply_schema("text", "string"), draw=draw))
    return requests


def _brief(rng: random.Random, aspects: Sequence[str]) -> str:
    """Left to itself, a model writes much the same review each time."""
    topics = ", ".join(rng.sample(aspects, min(2, len(aspects))))
    return (
        f"- {rng.choice(STARS)} of 5 stars, {rng.randint(2, 6)} sentences, {rng.choice(VOICES)}. "
        f"Among other things, and only if it fits: {topics}."
    )


def written_rows(replies: Iterable[Reply], drops: Counter[str]) -> Iterator[Example]:
    shown = {example.text for example in shown_examples()}
    for reply in replies:
        for written in read_sentences(reply, WrittenSentence, drops):
            for text, labels in _single_sentences(written):
                if fault := _fault(text, shown):
                    drops[fault] += 1
                    continue
                try:
                    yield locate(text, labels, STAGE)
                except LabelError as error:
                    drops[str(error)] += 1


def _single_sentences(written: WrittenSentence) -> Iterable[tuple[str, list[Quoted]]]:
    """Small models give a whole review as one sentence. A label that fits none of its sentences spoils them all."""
    whole = " ".join(written.text.split())
    texts = [whole[words[0].start : words[-1].end] for words in sentence_words([whole])[0]] or [whole]
    labels: dict[str, list[Quoted]] = {text: [] for text in texts}
    for label in written.labels:
        with_opinion = [text for text in labels if label.opinion.lower() in text.lower()]
        with_both = [text for text in with_opinion if (label.aspect or "").lower() in text.lower()]
        for text in with_both or with_opinion or labels:
            labels[text].append(label)
    return labels.items()


def _fault(text: str, shown: set[str]) -> str | None:
    words = split_words(text)
    if not any(word.form.isalpha() for word in words):
        return "no words"
    if len(words) > WINDOW:
        return "too long"
    if re.search(r"[{}\[\]|]", text) or not text.isprintable():
        return "markup in the text"
    return "copied from the examples" if text in shown else None
