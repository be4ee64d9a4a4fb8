"""Syntax proposes: which words of a dependency tree could be an opinion, and about what."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Literal, NamedTuple

from spacy.tokens import Token

from promptaste.text.english import opinion_words, word_list

Kind = Literal["adjective", "feeling", "stance", "event", "noun", "adverb", "function"]

NOUNS = ("NOUN", "PROPN")
SUBJECTS = ("nsubj", "nsubjpass")
NEGATORS = ("not", "n't", "never", "no", "hardly", "barely", "nothing")
MEASURES = ("quality", "value", "size")
"""In "the lid is poor quality", these belong to the opinion."""
BACK_REFERENCES = ("it", "they", "which", "that", "both", "all", "them")


class Proposal(NamedTuple):
    kind: Kind
    opinion: Token
    targets: list[Token]
    """Heads of the phrases that it is about. They may be pronouns, or there may be none."""
    negator: Token | None
    attributive: bool = False
    activities: Sequence[Token] = ()
    """Verbs that are the aspect if no target is, as in "it works well"."""
    respects: Sequence[Token] = ()
    """Nouns that are the aspect if nothing else is, as in "it is good for the price"."""


def propose(token: Token) -> Proposal | None:
    word = token.lower_
    if word in opinion_words("feeling") and (objects := _objects(token, ("with", "by", "about", "in", "at"))):
        return Proposal("feeling", token, objects, _negator(token))
    if word in opinion_words("feeling") and word not in opinion_words("adjective") and token.dep_ != "amod":
        return Proposal("feeling", token, [], _negator(token))  # Its subject is who feels, and no aspect.
    if word in ("best", "worst") and token.i and token.nbor(-1).lower_ == "at":
        return None
    if token.pos_ == "VERB" and word in opinion_words("stance") and token.dep_ != "amod":
        objects = _children(token, "dobj", "nsubjpass")
        if token.dep_ == "relcl" and all(found.i < token.i for found in objects):  # The seats that we loved.
            objects = [token.head]
        return Proposal("stance", token, objects, _negator(token))
    if word == "try" and token.tag_ in ("VB", "VBP") and not (_negator(token) or _children(token, *SUBJECTS)):
        return Proposal("stance", token, _children(token, "dobj"), None) if token.dep_ != "xcomp" else None
    if token.pos_ == "VERB" and word in opinion_words("event") and token.dep_ != "amod":
        return Proposal("event", token, _sufferers(token), _negator(token))
    if token.dep_ in ("advmod", "acomp") and token.head.lemma_ in word_list("functions") and _listed_manner(word):
        return _manner(token)
    if word in opinion_words("adverb") and token.dep_ == "advmod" and token.head.pos_ in ("VERB", "ADJ"):
        return _manner(token)
    if _is_adjective(token):
        return _adjective(token)
    if token.pos_ in NOUNS and word in opinion_words("noun") and token.dep_ != "compound":
        return _noun(token)
    if token.pos_ == "VERB" and (negator := _negator(token)) and token.lemma_ not in word_list("function_words"):
        subjects = _subjects(token)
        nouns = [subject for subject in subjects if subject.pos_ in NOUNS]
        if token.lemma_ in word_list("functions") and [subject.lower_ for subject in subjects] == ["it"]:
            return Proposal("function", token, [], negator, activities=[token])
        if token.lemma_ in word_list("functions") or nouns:
            return Proposal("function", token, subjects, negator)
    return None


def _listed_manner(word: str) -> bool:
    return word in opinion_words("adverb") or word in opinion_words("adjective")


def _children(token: Token, *relations: str) -> list[Token]:
    return [child for child in token.children if child.dep_ in relations]


def _objects(token: Token, prepositions: tuple[str, ...]) -> list[Token]:
    return [o for p in _children(token, "prep", "agent") if p.lower_ in prepositions for o in _children(p, "pobj")]


def _is_adjective(token: Token) -> bool:
    if token.pos_ == "ADJ":
        return True
    listed = token.lower_ in opinion_words("adjective")
    if token.pos_ in NOUNS and _children(token, "compound"):
        return False
    if token.tag_ in ("VBN", "VBG", "VBD"):
        return (
            listed
            or token.dep_ == "acomp"
            or (token.dep_ == "conj" and token.head.pos_ == "ADJ" and not token.n_rights)
        )
    return token.dep_ == "acomp" or (listed and token.dep_ in ("amod", "compound", "conj", "attr", "ROOT", "nmod"))


def _subjects(predicate: Token) -> list[Token]:
    """A predicate's subject, which it may share with the one that it is joined to or depends on."""
    if predicate.dep_ == "relcl" and all(
        s.pos_ == "PRON" and s.tag_[0] == "W" for s in _children(predicate, *SUBJECTS)
    ):
        return [predicate.head]
    if subjects := _children(predicate, *SUBJECTS):
        return subjects[-1:]
    if predicate.dep_ in ("conj", "xcomp", "acomp", "attr", "oprd", "advcl", "ccomp", "dep", "advmod"):
        return _subjects(predicate.head)
    return []


def _sufferers(verb: Token) -> list[Token]:
    """The subject in "the lid broke", and the object in "it broke the lid"."""
    subjects = _subjects(verb)
    acts_on_object = verb.lemma_ == "lack" or all(subject.pos_ == "PRON" for subject in subjects)
    return (acts_on_object and _children(verb, "dobj")) or subjects


def _negator(token: Token, modifier: Token | None = None) -> Token | None:
    """The word that negates a predicate, shortly before it or before its `modifier`."""
    at = token if modifier is None else modifier
    governors = [token, token.head] if token.dep_ in ("acomp", "attr", "advmod", "xcomp", "oprd") else [token]
    governors += _children(token, "advmod")
    for candidate in (child for governor in governors for child in governor.children):
        if candidate.lower_ in NEGATORS and 0 < at.i - candidate.i <= 4 and candidate.nbor().lower_ != "only":
            return candidate
    return at.nbor(-1) if at.i and at.nbor(-1).lower_ in NEGATORS else None


def _adjective(token: Token) -> Proposal:
    first = token
    while first.dep_ in ("conj", "amod", "advmod") and _is_adjective(first.head) and not _children(first, *SUBJECTS):
        first = first.head
    negator = _negator(token)
    if first.dep_ in ("amod", "compound", "nmod") and first.head.i > first.i:
        noun = first.head
        while noun.dep_ in ("compound", "nmod") and noun.head.i > noun.i:
            noun = noun.head
        targets = [noun]
        if noun.lower_ in word_list("amounts") and (measured := _objects(noun, ("of",))):
            targets = measured
        elif noun.dep_ == "attr" and (noun.lower_ in word_list("non_aspects") or noun.pos_ not in NOUNS):
            targets = _subjects(noun)
        elif noun.dep_ == "attr" and noun.lower_ in MEASURES:
            targets = [subject for subject in _subjects(noun) if subject.pos_ in NOUNS] or targets
        negator = negator or _negator(noun, token)
        return Proposal("adjective", token, targets, negator, attributive=True, respects=_objects(noun, ("for",)))
    if first.dep_ in ("amod", "appos", "acl") or (first.dep_ == "conj" and first.head.pos_ in NOUNS):
        before = [t for t in _children(first, *SUBJECTS, "npadvmod", "compound") if t.pos_ in NOUNS]
        targets = before or (_subjects(first.head) if first.head.dep_ == "attr" else [first.head])
    elif first.dep_ == "pobj":  # One of the best.
        targets = next((_subjects(a) for a in first.ancestors if a.pos_ in ("AUX", "VERB")), [])
    else:
        targets = _subjects(first) or [t for t in first.lefts if t.pos_ in NOUNS][-1:]
    respects = _children(token, "npadvmod", "dobj") if token.lower_ == "worth" else _objects(token, ("for",))
    return Proposal("adjective", token, targets, negator, activities=_activities(token), respects=respects)


def _activities(adjective: Token) -> list[Token]:
    """The verb in "it is easy to use"."""
    if adjective.lower_ not in word_list("ease"):
        return []
    following = adjective.doc[adjective.i + 1 : adjective.i + 5]
    skipped = 2 * (len(following) == 4 and following[0].lower_ == "for")
    return [
        verb for to, verb in pairwise(following[skipped : skipped + 2]) if to.lower_ == "to" and verb.pos_ == "VERB"
    ]


def _manner(adverb: Token) -> Proposal | None:
    verb = adverb.head
    if (adverb.i and adverb.nbor(-1).lower_ == "as") or (verb.pos_ == "ADJ" and not verb.lower_.endswith("ed")):
        return None
    nouns = [verb.head] if verb.dep_ == "amod" else [s for s in _subjects(verb) if s.pos_ in NOUNS]
    if verb.tag_ == "VBN" and not nouns:
        nouns = [verb.head] if verb.dep_ == "acl" else _subjects(verb)
    if verb.lower_ == "priced":
        nouns = [verb]
    kind: Kind = "adverb" if adverb.lower_ in opinion_words("adverb") else "adjective"
    activities = [verb] if verb.lemma_ in word_list("functions") else []
    return Proposal(kind, adverb, nouns, _negator(adverb), activities=activities)


def _noun(token: Token) -> Proposal:
    targets = _objects(token, ("with", "about"))
    phrase = token.head.head if token.head.lower_ == "of" and token.head.head.lower_ in word_list("amounts") else token
    if not targets and phrase.dep_ == "attr":
        targets = _subjects(phrase)
    elif not targets and phrase.dep_ == "dobj" and phrase.head.lemma_ == "have":
        owners = [subject for subject in _subjects(phrase.head) if subject.pos_ in NOUNS]
        targets = _objects(phrase.head, ("with",)) or _children(token, "compound")[-1:] or owners
    elif not targets and token.dep_ == "nsubj":
        targets = _children(token.head, "attr") or _objects(token.head, ("with",))
    targets = targets or _children(token, "compound")[-1:]
    return Proposal("noun", token, targets, _negator(token))


def conjuncts(target: Token, proposal: Proposal) -> Iterator[Token]:
    """A target, and the phrases joined to it that have no opinion of their own."""
    yield target
    for other in _children(target, "conj"):
        modifiers = [*_children(other, "amod", *SUBJECTS), *(_children(other, "det", "poss") * proposal.attributive)]
        own_opinion = modifiers and (
            proposal.attributive or any(m.lower_ in opinion_words("adjective") for m in modifiers)
        )
        if not own_opinion and (other.pos_ == target.pos_ or {other.pos_, target.pos_} == set(NOUNS)):
            yield from conjuncts(other, proposal)


def meant_by(target: Token) -> list[Token]:
    """The phrases that an empty noun stands for."""
    governor = target.head
    if target.dep_ in SUBJECTS:  # "All of the seats are worn", and "the best part is the view".
        return _objects(target, ("of",)) or _children(governor, "attr") * (target.lemma_ in ("thing", "part"))
    if target.lower_ in ("condition", "side") and governor.head.lemma_ in ("be", "arrive", "come"):
        return _subjects(governor.head)
    return _subjects(governor) if target.lower_ == "job" and governor.lemma_ == "do" else []


def antecedents(pronoun: Token) -> list[Token]:
    """The nouns that a pronoun may stand for: earlier subjects and objects of its number, nearest first."""
    if pronoun.lower_ not in BACK_REFERENCES:
        return []
    tags = {"it": ("NN", "NNP"), "they": ("NNS", "NNPS"), "them": ("NNS", "NNPS")}.get(pronoun.lower_)
    earlier = [t for t in pronoun.doc[: pronoun.i] if t.pos_ in NOUNS and t.dep_ in (*SUBJECTS, "dobj", "ROOT")]
    return [noun for noun in reversed(earlier) if tags is None or noun.tag_ in tags]
