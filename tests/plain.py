"""Extraction a word and an edge at a time, as the oracle for the code that works on arrays."""

import math

import numpy as np

from promptaste.graph.decoding import BOUNDARY
from promptaste.graph.inputs import MAX_PIECES
from promptaste.graph.scoring import NEUTRAL_OPINIONS, SUREST
from promptaste.schemas.graph import ANCHORS, Label
from promptaste.schemas.model import Weights
from promptaste.schemas.triplets import POLARITIES, Finding
from promptaste.text import identifying
from promptaste.text.english import word_list
from promptaste.text.language import ENGLISH
from promptaste.text.segmenting import OVERLAP, STOPS, WINDOW, _ends_sentence
from promptaste.text.voices import versions
from promptaste.text.words import is_clitic, span_of, split_words


def split_sentences(text):
    sentences = []
    for word in split_words(text):
        if not sentences or word.starts_block or ends(sentences[-1], word):
            sentences.append([])
        sentences[-1].append(word)
    return sentences


def ends(sentence, following):
    last, tail = sentence[-1], [word.form for word in sentence[-2:]]
    repeated, spaced = last.end - last.start > 1, following.start > last.end
    return last.form in STOPS and _ends_sentence(tail, following.form, repeated, spaced, ENGLISH)


def english_sentences(text):
    for version in versions(text):
        sentences = split_sentences(version)
        if english := english_part(sentences):
            return english
    return None if sentences else []


def english_part(sentences):
    def is_plain(sentence):
        words = [word.form.lower() for word in sentence if word.form[0].isalpha()]
        common = sum(word in ENGLISH.common or word.endswith(ENGLISH.endings) for word in words)
        return common >= max(identifying.PLAIN_SHARE * len(words), 1)

    def length(chosen):
        return sum(sentence[-1].end - sentence[0].start for sentence in chosen)

    plain, unsure = [s for s in sentences if is_plain(s)], [s for s in sentences if not is_plain(s)]
    if length(unsure) <= identifying.MINOR_SHARE * length(sentences):
        return sentences
    if identifying._identify(([word.form for word in sentence] for sentence in unsure[:20]), "en") == "en":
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
    says_something = first < last or words[head].form.lower() not in word_list("auxiliaries")
    if first and is_clitic(words[first].form):
        first -= 1
    if last + 1 < len(words) and words[last + 1].form == "n't":
        last += 1
    return span_of(text, words, first, last), sure_left * sure_right, says_something


def tone(windows):
    sums = dict.fromkeys(POLARITIES, 0.0)
    for words, owned, probabilities in windows:
        for i in (i for i in range(len(words)) if i in owned):
            for anchor, polarity in enumerate(POLARITIES):
                sums[polarity] += float(probabilities[Label.POLARITY, anchor, ANCHORS + i])
    return (sums["POS"] - sums["NEG"]) / (sums["NEG"] + sums["POS"] + NEUTRAL_OPINIONS)


def score_of(chance, polarity, policy, review, sentence):
    if chance < policy.least_chance:
        return 0
    chance = min(chance, SUREST)
    weights = {"NEG": policy.complaint, "POS": policy.praise, "NEU": Weights()}[polarity]
    total = weights.bias + weights.chance * math.log(chance / (1 - chance))
    total += weights.happy_review * review if review > 0 else weights.unhappy_review * -review
    total += weights.happy_sentence * sentence if sentence > 0 else weights.unhappy_sentence * -sentence
    return 1 / (1 + math.exp(-total))


def decode(text, words, probabilities, owned, policy, threshold, review_tone):
    between, anchors = probabilities[:, ANCHORS:, ANCHORS:], probabilities[Label.POLARITY, :ANCHORS, ANCHORS:]
    opinions = []
    for i in (i for i in range(len(words)) if i in owned):
        (opinion, sure, says_something), chances = span_at(text, words, between, i), anchors[:, i]
        if not says_something or not chances.any():
            continue
        polarity, links = POLARITIES[chances.argmax()], []
        context = polarity, policy, review_tone, tone([(words, owned, probabilities)])
        for j in np.flatnonzero(between[Label.VIEW_ON, i]):
            aspect, sure_aspect, _ = span_at(text, words, between, j)
            agreed = float(chances.max() / chances.sum())
            chance = float(between[Label.VIEW_ON, i, j]) * agreed * math.sqrt(sure * sure_aspect)
            if not aspect.overlaps(opinion):
                links.append((float(np.round(min(score_of(chance, *context), chance), 4)), aspect))
        paired, best = max(links, key=lambda link: link[0], default=(0, None))
        score = max(float(np.round(score_of(float(chances.max()), *context), 4)), paired)
        stands = paired >= policy.threshold
        opinions.append(((paired * stands, score), opinion, polarity, links, best if stands else None))
    kept, found = [], []
    for (_, score), opinion, polarity, links, best in sorted(opinions, key=lambda each: each[0], reverse=True):
        rivals = [(other, its) for other, its, _ in kept if opinion.overlaps(other)]
        alike = [other for other, _, side in kept if side == polarity]
        if not best and any(other.start - 1 <= opinion.end and opinion.start <= other.end + 1 for other in alike):
            continue
        if any(other == opinion or not best or best.overlaps(its) for other, its in rivals):
            continue
        kept.append((opinion, best, polarity))
        own = []
        for linked, aspect in sorted(links, key=lambda link: -link[0]):
            if linked >= threshold and not any(aspect.overlaps(other.aspect) for other in own):
                own.append(Finding(aspect=aspect, opinion=opinion, polarity=polarity, score=linked if own else score))
        if score >= threshold:
            found += own or [Finding(opinion=opinion, polarity=polarity, score=score)]
    return found
