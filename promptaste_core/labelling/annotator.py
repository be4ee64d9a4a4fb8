"""Labels for free text: syntax proposes, and the masked language model judges."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import Literal, NamedTuple

from spacy.tokens import Token

from promptaste.graph.decoding import without_overlaps
from promptaste.labelling.bounds import aspect_bounds, opinion_bounds
from promptaste.labelling.judge import SURE, Judge, Judgement
from promptaste.labelling.proposals import MEASURES, NOUNS, Proposal, antecedents, conjuncts, meant_by, propose
from promptaste.progress import track
from promptaste.schemas.triplets import OPPOSITE, Example, Polarity, Triplet
from promptaste.text import syntax
from promptaste.text.english import opinion_words, word_list
from promptaste.text.words import Word, span_of, split_words

TREES_AT_ONCE = 512
Verdict = Polarity | Literal["none", "unsure"]


class _Remark(NamedTuple):
    proposal: Proposal
    aspects: list[Token]
    about_nothing: bool
    """Syntax is sure that it has no aspect."""

    @property
    def question(self) -> tuple[str, str]:
        return self.aspects[0].lower_ if self.aspects else "", self.proposal.opinion.lower_


class Annotator:
    def __init__(self, judge: Judge, names: Sequence[str], pipeline: str) -> None:
        """`names` are the words for the thing under review."""
        self.judge = judge
        self.pipeline = pipeline
        self._whole = {*names, *(name + "s" for name in names)}

    def annotate(self, sentences: Sequence[Example]) -> Iterator[Example]:
        terms = _fixed_terms(split_words(sentence.text) for sentence in sentences)
        judged: dict[tuple[str, str], Judgement] = {}
        for start in track(range(0, len(sentences), TREES_AT_ONCE), "Annotating"):
            chunk = sentences[start : start + TREES_AT_ONCE]
            words = [split_words(sentence.text) for sentence in chunk]
            remarks = [
                [self._resolve(found) for token in doc if not _opens(token, terms) and (found := propose(token))]
                for doc in syntax.parse(self.pipeline, words)
            ]
            questions = [r.question for row in remarks for r in row if r.aspects and _is_new(r.proposal)]
            judged |= self.judge.judge([question for question in questions if question not in judged])
            for sentence, sentence_words, row in zip(chunk, words, remarks):
                yield _label(sentence, sentence_words, [(r, _verdict(r, judged.get(r.question))) for r in row])

    def _is_aspect(self, token: Token) -> bool:
        if token.lower_ in word_list("compound_heads") and any(child.pos_ in (*NOUNS, "VERB") for child in token.lefts):
            return True
        return token.lower_ == "priced" or (
            token.pos_ in NOUNS
            and not (token.lower_ in word_list("non_aspects") or token.lower_ in word_list("pronouns"))
        )

    def _resolve(self, proposal: Proposal) -> _Remark:
        heads = [head for t in proposal.targets for head in ([t] if self._is_aspect(t) else meant_by(t) or [t])]
        targets = [token for head in heads for token in conjuncts(head, proposal)]
        aspects = [token for token in targets if self._is_aspect(token)]
        if proposal.activities or proposal.opinion.lower_ in word_list("verdicts"):
            # "A great hotel" names no aspect, and "the hotel is noisy" does.
            aspects = [token for token in aspects if token.lower_ not in self._whole]
        if not aspects and len(targets) == 1:
            nearest = [noun for noun in antecedents(targets[0]) if self._is_aspect(noun)][:1]
            aspects = [noun for noun in nearest if noun.lower_ not in self._whole]
        if not aspects and not proposal.activities:
            respects = [token for noun in proposal.respects for token in conjuncts(noun, proposal)]
            aspects = [token for token in respects if self._is_aspect(token) and token.lower_ not in self._whole]
        no_candidate = not any(map(self._is_aspect, proposal.opinion.doc))
        about_nothing = no_candidate or (bool(targets) and all(target.pos_ in NOUNS for target in targets))
        return _Remark(proposal, aspects or list(proposal.activities), about_nothing)


def _fixed_terms(sentences: Iterable[Sequence[Word]]) -> set[tuple[str, str]]:
    """Pairs whose second word mostly comes with the first. There the adjective names, and does not judge."""
    singles: Counter[str] = Counter()
    pairs: Counter[tuple[str, str]] = Counter()
    for words in sentences:
        forms = [word.form.lower() for word in words]
        singles.update(forms)
        pairs.update(pairwise(forms))
    listed = opinion_words("adjective")
    return {pair for pair, n in pairs.items() if n >= 3 and n > 0.4 * singles[pair[1]] and pair[0] not in listed}


def _opens(token: Token, terms: set[tuple[str, str]]) -> bool:
    return token.dep_ == "amod" and token.head.i == token.i + 1 and (token.lower_, token.head.lower_) in terms


def _listed(proposal: Proposal) -> Verdict | None:
    word = proposal.opinion.lower_
    if proposal.kind == "function":
        return _of_function(proposal.opinion)
    if word == "try":
        return "POS"
    if word in word_list("pointing") or word in word_list("descriptive"):
        return "none" if proposal.attributive else "unsure"
    return opinion_words(proposal.kind).get(word)


def _of_function(verb: Token) -> Verdict:
    """What it would mean if the thing did so. A verb with a complement may be about anything."""
    if mishap := opinion_words("event").get(verb.lemma_ + "s") or opinion_words("event").get(verb.lemma_ + "es"):
        return mishap
    bare = not any(child.dep_ in ("dobj", "ccomp", "xcomp", "prep", "acomp") for child in verb.children)
    return "POS" if bare or verb.lemma_ in word_list("functions") else "unsure"


def _is_new(proposal: Proposal) -> bool:
    return _listed(proposal) is None


def _verdict(remark: _Remark, judgement: Judgement | None) -> Verdict:
    proposal = remark.proposal
    before = [token.lower_ for token in proposal.opinion.doc[: proposal.opinion.i]]
    verdict = _listed(proposal) or _judged(remark, judgement)
    if proposal.kind == "adjective" and before[-1:] == ["too"] and proposal.negator is None:
        verdict = "NEG"
    if verdict == "NEU" and before[-1:] in (["above"], ["below"]):
        verdict = "POS" if before[-1] == "above" else "NEG"
    if verdict in ("none", "unsure"):
        return verdict
    if proposal.kind == "stance" and before[-1:] in (["would"], ["'d"]) and proposal.opinion.lemma_ != "recommend":
        return "unsure"
    # What is wished for is lacking, and "less" turns a word round as a negator does.
    turned = (proposal.negator is not None) ^ ("wish" in before or before[-1:] == ["less"])
    return OPPOSITE[verdict] if turned else verdict


def _judged(remark: _Remark, judgement: Judgement | None) -> Verdict:
    if judgement is None:
        return "unsure"
    aspect, word = remark.question
    if remark.proposal.opinion.head.lower_ in MEASURES:
        aspect = remark.proposal.opinion.head.lower_
    praise = judgement.praise
    if word in word_list("more") or word in word_list("less"):
        # More is better, except of a burden. The model overrules that only when it is nearly certain.
        expected = 0.95 if (word in word_list("more")) != (aspect in word_list("burdens")) else 0.05
        praise = praise * expected / (praise * expected + (1 - praise) * (1 - expected))
    elif remark.proposal.attributive and judgement.opinion < 0.5:
        return "none"
    elif judgement.opinion < (0.8 if remark.proposal.attributive else 0.3):
        return "unsure"
    return "POS" if praise >= SURE else "NEG" if 1 - praise >= SURE else "unsure"


def _label(sentence: Example, words: Sequence[Word], verdicts: Sequence[tuple[_Remark, Verdict]]) -> Example:
    triplets, unsure = [], []
    opinions = {remark.proposal.opinion.i for remark, verdict in verdicts if verdict != "none"}
    for remark, verdict in verdicts:
        opinion = span_of(sentence.text, words, *opinion_bounds(remark.proposal))
        if verdict == "none" or (not remark.aspects and remark.about_nothing):
            continue
        if verdict == "unsure" or not remark.aspects:
            unsure.append(opinion)
            continue
        for head in remark.aspects:
            aspect = span_of(sentence.text, words, *aspect_bounds(head, opinions))
            triplets.append(Triplet(aspect=aspect, opinion=opinion, polarity=verdict))
    return sentence.model_copy(update={"triplets": tuple(without_overlaps(triplets)), "unsure": tuple(unsure)})
