"""Extraction a word and an edge at a time, as the oracle for the code that works on arrays."""

import math

import numpy as np

from promptaste.graph.decoding import BOUNDARY
from promptaste.graph.inputs import MAX_PIECES
from promptaste.graph.leaning import NEUTRAL_OPINIONS, TONE_WEIGHT
from promptaste.schemas.graph import ANCHORS, Label
from promptaste.schemas.triplets import POLARITIES, Remark, Triplet
from promptaste.text import language
from promptaste.text.english import word_list
from promptaste.text.voices import versions
from promptaste.text.words import OVERLAP, WINDOW, span_of, split_sentences


def english_sentences(text):
    for version in versions(text):
        sentences = split_sentences(version)
        if english := english_part(sentences):
            return english
    return None if sentences else []


def english_part(sentences):
    def is_plain(sentence):
        words = [word.form.lower() for word in sentence if word.form[0].isalpha()]
        common = sum(word in language._common_words() or word.endswith(language._ENDINGS) for word in words)
        return common >= max(language.PLAIN_SHARE * len(words), 1)

    def length(chosen):
        return sum(sentence[-1].end - sentence[0].start for sentence in chosen)

    plain, unsure = [s for s in sentences if is_plain(s)], [s for s in sentences if not is_plain(s)]
    if length(unsure) <= language.MINOR_SHARE * length(sentences):
        return sentences
    if language._lead([word.form for word in sentence] for sentence in unsure[:20]) < language.LEAD:
        return sentences
    return plain if sum(map(len, plain)) > 4 else []


def windows(sentence):
    for start in range(0, max(len(sentence) - OVERLAP, 1), WINDOW - OVERLAP):
        first = OVERLAP // 2 if start else 0
        last = WINDOW if start + WINDOW >= len(sentence) else WINDOW - OVERLAP // 2
        yield sentence[start : start + WINDOW], range(first, last)


def inputs(vocabulary, sentence):
    tokenizer, glove = vocabulary.tokenizer, list(vocabulary.glove_words)
    start, *_, end = tokenizer.encode("a").ids
    pieces = [tokenizer.encode(f" {word}", add_special_tokens=False).ids[:MAX_PIECES] or [end] for word in sentence]
    return {
        "tokens": [start, *(token for word in pieces for token in word), end],
        "owners": [-1, *(i for i, word in enumerate(pieces) for _ in word), -1],
        "words": [2 + glove.index(word.lower()) if word.lower() in glove else 1 for word in sentence],
    }


def span_at(text, words, between, head):
    left, right = between[Label.LEFT, head, :head], between[Label.RIGHT, head, head + 1 :]
    best_left, best_right = float(left.max(initial=0)), float(right.max(initial=0))
    first, sure_left = (left.argmax(), best_left) if best_left > BOUNDARY else (head, 1 - best_left)
    if best_right > BOUNDARY or (best_right > 0 and words[head].form.lower() in word_list("plain_negators")):
        last, sure_right = head + 1 + right.argmax(), max(best_right, BOUNDARY)
    else:
        last, sure_right = head, 1 - best_right
    if first and words[first].form.lower() == "n't":
        first -= 1
    return span_of(text, words, first, last), sure_left * sure_right


def praise_odds(windows):
    sums = dict.fromkeys(POLARITIES, 0.0)
    for words, owned, probabilities in windows:
        for i in (i for i in range(len(words)) if i in owned):
            for anchor, polarity in enumerate(POLARITIES):
                sums[polarity] += float(probabilities[Label.POLARITY, anchor, ANCHORS + i])
    tone = (sums["POS"] - sums["NEG"]) / (sums["NEG"] + sums["POS"] + NEUTRAL_OPINIONS)
    return math.exp(TONE_WEIGHT * min(tone, 0))


def score_of(chance, odds):
    return float(np.round(chance * odds / (chance * odds + 1 - chance), 4))


def decode(text, words, probabilities, threshold, owned, complaint_odds, praise_odds):
    between, anchors = probabilities[:, ANCHORS:, ANCHORS:], probabilities[Label.POLARITY, :ANCHORS, ANCHORS:]
    triplets, remarks = [], []
    for i in (i for i in range(len(words)) if i in owned):
        (opinion, sure), chances = span_at(text, words, between, i), anchors[:, i]
        if opinion.text.lower() in word_list("auxiliaries") or not chances.any():
            continue
        polarity, best = POLARITIES[chances.argmax()], float(chances.max())
        for j in np.flatnonzero(between[Label.VIEW_ON, i] >= threshold):
            aspect, sure_aspect = span_at(text, words, between, j)
            agreed = float(chances.max() / chances.sum())
            chance = float(between[Label.VIEW_ON, i, j]) * agreed * math.sqrt(sure * sure_aspect)
            score = score_of(chance, praise_odds if polarity == "POS" else 1)
            if score >= threshold and not aspect.overlaps(opinion):
                triplets.append(Triplet(aspect=aspect, opinion=opinion, polarity=polarity, score=score))
        score = score_of(best, {"POS": praise_odds, "NEG": complaint_odds, "NEU": 1}[polarity])
        if score >= threshold:
            remarks.append(Remark(opinion=opinion, polarity=polarity, score=score))
    kept, unnamed = [], []
    for triplet in sorted(triplets, key=lambda t: -t.score):
        if not any(triplet.overlaps(other) for other in kept):
            kept.append(triplet)
    for remark in sorted(remarks, key=lambda r: -r.score):
        if not any(remark.opinion.overlaps(other.opinion) for other in kept + unnamed):
            unnamed.append(remark)
    return sorted(kept, key=lambda t: (t.aspect.start, t.opinion.start)), sorted(unnamed, key=lambda r: r.opinion.start)
