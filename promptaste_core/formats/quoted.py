"""Labels that quote their words, as a language model gives them in JSON. Nothing in a reply is taken on trust."""

from collections import Counter
from collections.abc import Sequence
from itertools import combinations
from typing import Any

from pydantic import BaseModel, ValidationError
from pydantic_core import from_json

from promptaste.schemas.endpoint import Reply
from promptaste.schemas.triplets import Example, Finding, Polarity, Span
from promptaste.text.english import word_list
from promptaste.text.words import Word, span_of, split_words


class Quoted(BaseModel):
    aspect: str | None
    opinion: str
    polarity: Polarity


class LabelError(ValueError):
    """The labels do not fit their text. The message is a reason to count, and quotes neither."""


def reply_schema(name: str, kind: str) -> dict[str, Any]:
    """Of a list of sentences, each with a field `name` and its labels. Not all servers follow references."""
    text = {"type": "string"}
    label = json_object(aspect=text, opinion=text, polarity=text | {"enum": ["POS", "NEG", "NEU"]})
    sentence = json_object(**{name: {"type": kind}}, labels={"type": "array", "items": label})
    return json_object(sentences={"type": "array", "items": sentence})


def json_object(**properties: Any) -> dict[str, Any]:
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


def read_sentences[Item: BaseModel](reply: Reply, model: type[Item], drops: Counter[str]) -> list[Item]:
    return read_items(reply, "sentences", model, drops)


def read_items[Item: BaseModel](reply: Reply, key: str, model: type[Item], drops: Counter[str]) -> list[Item]:
    """The list under `key`. A reply that was cut short gives all but its last item, which may be incomplete."""
    if reply.refused:
        drops["request refused"] += 1
        return []
    # A server that does not enforce the schema lets the model think aloud, and put words or a code fence round it.
    answer = reply.content.rpartition("</think>")[2]
    body = answer[answer.find("{") : None if reply.cut else answer.rfind("}") + 1]
    try:
        items = from_json(body, allow_partial=reply.cut)[key]
    except (ValueError, KeyError, TypeError):
        items = None
    if reply.cut:
        drops["reply cut short"] += 1
    elif not isinstance(items, list):
        drops["malformed reply"] += 1
    if not isinstance(items, list):
        return []
    valid = []
    for item in items[:-1] if reply.cut else items:
        try:
            valid.append(model.model_validate(item))
        except ValidationError:
            drops[f"malformed {key.removesuffix('s')}"] += 1
    return valid


def quote(example: Example) -> list[dict[str, str]]:
    """In the order of the opinions. A remark has an empty aspect."""
    findings = sorted(example.findings, key=lambda finding: finding.opinion.start)
    return [{"aspect": f.aspect.text, "opinion": f.opinion.text, "polarity": f.polarity} for f in findings]


def locate(text: str, labels: Sequence[Quoted], stage: str) -> Example:
    """One bad label spoils the sentence: without it, the row would teach that its opinion is none."""
    words, findings = split_words(text), []
    for label, opinion in zip(labels, _opinions(text, words, labels)):
        named = (label.aspect or "").strip()
        if not named or named.lower() in word_list("pronouns"):
            findings.append(Finding(opinion=opinion, polarity=label.polarity))
            continue
        if not (aspects := _places(text, words, named)):
            raise LabelError("aspect not in its text")
        aspect = min(aspects, key=lambda span: max(span.start - opinion.end, opinion.start - span.end))
        findings.append(Finding(aspect=aspect, opinion=opinion, polarity=label.polarity))
    example = Example.of(text, dict.fromkeys(findings), stage=stage)
    _check(example)
    return example


def _opinions(text: str, words: Sequence[Word], labels: Sequence[Quoted]) -> list[Span]:
    """Words that occur several times must be quoted as many times, and are then taken in order."""
    places = [_places(text, words, label.opinion) for label in labels]
    opinions = []
    for number, found in enumerate(places):
        if not found:
            raise LabelError("opinion not in its text")
        if len(found) > 1 and places.count(found) != len(found):
            raise LabelError("opinion in several places")
        opinions.append(found[places[:number].count(found) % len(found)])
    return opinions


def _places(text: str, words: Sequence[Word], quoted: str) -> list[Span]:
    """Whole words, in any letter case and with any kind of apostrophe."""
    forms, wanted = ([word.form.lower() for word in each] for each in (words, split_words(quoted)))
    if not any(character.isalnum() for character in quoted) or not wanted:
        return []
    starts = [i for i in range(len(forms)) if forms[i : i + len(wanted)] == wanted]
    return [span_of(text, words, start, start + len(wanted) - 1) for start in starts]


def _check(example: Example) -> None:
    spans = [*{triplet.aspect for triplet in example.triplets}, *{finding.opinion for finding in example.findings}]
    if any(first.overlaps(second) for first, second in combinations(spans, 2)):
        raise LabelError("overlapping spans")
    polarities = {(finding.opinion, finding.polarity) for finding in example.findings}
    if len(polarities) > len({opinion for opinion, _ in polarities}):
        raise LabelError("opinion with two polarities")
