"""Where an aspect or an opinion begins and ends, given its head."""

from collections.abc import Container

from spacy.tokens import Token

from promptaste.annotation.proposals import NOUNS, Proposal
from promptaste.kernels import word_list


def opinion_bounds(proposal: Proposal) -> tuple[int, int]:
    """A negator and "too" change the polarity and belong to the opinion. A degree adverb does not."""
    token, negator = proposal.opinion, proposal.negator
    first = last = token.i
    if negator is not None:
        first = negator.i - (negator.lower_ == "n't" and negator.i > 0)
    elif token.i and token.nbor(-1).lower_ == "too" and proposal.kind == "adjective":
        first -= 1
    if proposal.kind in ("event", "function") and any(c.dep_ == "prt" and c.i == last + 1 for c in token.children):
        last += 1
    participle = token.head.i == token.i + 1 and token.head.tag_ == "VBN"
    if proposal.kind == "adverb" and participle and token.head not in proposal.targets:
        last = token.head.i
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
    if head.lower_ in word_list("collections") and last + 2 < len(doc) and doc[last + 1].lower_ == "of":
        last = next((noun.i for noun in doc[last + 1].rights if noun.pos_ in NOUNS and noun.i <= last + 4), last)
    return first, last


def _names(word: Token, head: Token) -> bool:
    if word.lower_ in word_list("pointing") or not word.text[0].isalnum():
        return False
    return word.dep_ in ("compound", "nmod", "amod") and (head.is_ancestor(word) or word.pos_ in NOUNS)


def _continues(word: Token, head: Token) -> bool:
    """The parser often cuts a name that it does not know in two."""
    if head.pos_ == "PROPN" and word.text[0].isdigit():
        return True
    return word.pos_ in NOUNS and word.dep_ in ("compound", "appos") and word.lower_ not in word_list("non_aspects")
