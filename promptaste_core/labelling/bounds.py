"""Where an aspect or an opinion begins and ends, given its head."""

from collections.abc import Container

from spacy.tokens import Token

from promptaste.labelling.proposals import MEASURES, NOUNS, Proposal
from promptaste.text.english import word_list

_TURNS = ("too", "less", "above", "below")


def opinion_bounds(proposal: Proposal) -> tuple[int, int]:
    """A word that changes the polarity belongs to the opinion. A degree adverb does not."""
    token, negator = proposal.opinion, proposal.negator
    first = last = token.i
    if negator is not None:
        first = negator.i - (negator.lower_ == "n't" and negator.i > 0)
    elif token.i and token.nbor(-1).lower_ in _TURNS and proposal.kind == "adjective":
        first -= 1
    if proposal.kind == "function" and not proposal.targets and negator is not None:
        return first, negator.i  # In "it did not work", the verb is the aspect.
    completed = any(c.i == last + 1 and (c.dep_ == "prt" or c.tag_ == "VBG") for c in token.children)
    if proposal.kind in ("event", "function") and completed:
        last += 1
    head = token.head
    if head in proposal.targets or abs(head.i - token.i) != 1:
        return first, last
    if (proposal.kind == "adverb" and head.tag_ == "VBN") or (proposal.attributive and head.lower_ in MEASURES):
        return min(first, head.i), max(last, head.i)
    return first, last


def aspect_bounds(head: Token, opinions: Container[int]) -> tuple[int, int]:
    """A noun with the words that name it, or a verb with its particle."""
    doc, first, last = head.doc, head.i, head.i
    if head.pos_ == "VERB":
        return first, first + any(child.dep_ == "prt" and child.i == first + 1 for child in head.children)
    while first and first - 1 not in opinions and _names(doc[first - 1], head):
        first -= 1
    while last + 1 < len(doc) and last + 1 not in opinions and _continues(doc[last + 1], head):
        last += 1
    if last + 2 < len(doc) and doc[last + 1].lower_ == "of" and _needs_phrase(head, doc[last + 2]):
        last = next((noun.i for noun in doc[last + 1].rights if noun.pos_ in NOUNS and noun.i <= last + 4), last)
    return first, last


def _needs_phrase(head: Token, after_of: Token) -> bool:
    """A bare noun after "of" is part of a name, as in "ease of use"."""
    return head.lower_ in word_list("collections") or after_of.pos_ in ("NOUN", "ADJ")


def _names(word: Token, head: Token) -> bool:
    if word.lower_ in word_list("pointing") or not word.text[0].isalnum():
        return False
    if word.dep_ == "nummod":
        return word.i > 0 and word.nbor(-1).pos_ == "PROPN"
    return word.dep_ in ("compound", "nmod", "amod") and (head.is_ancestor(word) or word.pos_ in NOUNS)


def _continues(word: Token, head: Token) -> bool:
    """The parser often cuts a name that it does not know in two."""
    if head.pos_ == "PROPN" and word.text[0].isdigit():
        return True
    return word.pos_ in NOUNS and word.dep_ in ("compound", "appos") and word.lower_ not in word_list("non_aspects")
