"""Kernel spans (paper, section 3.1): patterns filled with a domain's words, and labelled by construction."""

import random
import re
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace
from itertools import chain

from promptaste.grammar.lexicon import Lexicon
from promptaste.grammar.patterns import Node, parse, slots
from promptaste.schemas.errors import PromptasteError
from promptaste.schemas.recipe import KernelSettings
from promptaste.schemas.triplets import NO_ASPECT, OPPOSITE, Example, Finding, Polarity, Span
from promptaste.text.editing import capitalise, restyle
from promptaste.text.english import article, is_plural
from promptaste.text.segmenting import WINDOW
from promptaste.text.words import split_words

BUILT_IN_SLOTS = frozenset({"aspect", "other", "domain", "word", "coinage", "kernel", "any-kernel"})
ATTEMPTS = 20
"""Tries per sentence wanted, before a grammar counts as exhausted."""
_PIECE = re.compile(r"[^\s.,!?;:)]+(?:[.,:]\d+)*|[.,!?;:)]")
_ATTACHED = re.compile(r"[.,!?;:)]|n't$|'\w+$")


@dataclass
class _Group:
    """Every opinion of a group is about each of its aspects. In a group with none, it is a remark."""

    polarity: Polarity
    subject: str
    temperature: float
    aspects: list[range] = field(default_factory=list)
    opinions: list[range] = field(default_factory=list)


def check_grammar(grammar: KernelSettings, prompted: Collection[str]) -> None:
    """Refuse unknown slots and kernels that label nothing, before any model is loaded."""
    known = {*BUILT_IN_SLOTS, *prompted, *grammar.phrases}
    phrases = {
        name: [p for options in phrase.values() for p in options] if isinstance(phrase, dict) else phrase
        for name, phrase in grammar.phrases.items()
    }
    for pattern in chain((kernel.pattern for kernel in grammar.kernels), *phrases.values()):
        if unknown := set(slots(parse(pattern))) - known:
            raise PromptasteError(f"The pattern {pattern!r} asks for {{{min(unknown)}}}, which is no slot or phrase.")
    for kernel in grammar.kernels:
        reachable = [kernel.pattern]
        for pattern in reachable:
            reachable += {p for name in slots(parse(pattern)) for p in phrases.get(name, ())} - set(reachable)
        if not all(mark in "".join(reachable) for mark in "<["):
            raise PromptasteError(f"The kernel {kernel.name!r} must mark an <aspect> and an [opinion].")
    if not grammar.kernels:
        raise PromptasteError("The recipe has no kernels. Name a set in kernels.sets.")
    for name, count in (("sentence", grammar.sentences), ("opinion-free", grammar.opinion_free)):
        if count and name not in phrases:
            raise PromptasteError(f"The recipe asks for {{{name}}} text and has no such phrase. Add the extended set.")


def fill_sentences(filler: "KernelFiller", settings: KernelSettings, drops: Counter[str]) -> Iterator[Example]:
    """Whole sentences: around kernels, and free of opinions."""
    sentences = chain(
        filler.distinct("{sentence}", "kernel-filling", settings.sentences, drops),
        filler.distinct("{opinion-free}", "opinion-free", settings.opinion_free, drops),
    )
    return (restyle(e, filler.rng) if filler.rng.random() < settings.restyle else capitalise(e) for e in sentences)


class KernelFiller:
    def __init__(self, grammar: KernelSettings, lexicon: Lexicon, domain: str, seed: int) -> None:
        self.grammar = grammar
        self.lexicon = lexicon
        self.domain = domain
        self.rng = random.Random(seed)
        self._pieces: list[str] = []
        self._groups: list[_Group] = []
        self._kernels: list[str] = []
        self._noun = ""

    def spans(self, count: int, drops: Counter[str]) -> list[Example]:
        """Bare kernels, for a language model to put in context."""
        return list(self.distinct("{kernel}", "", count, drops))

    def distinct(self, pattern: str, stage: str, count: int, drops: Counter[str]) -> Iterator[Example]:
        seen: set[str] = set()
        for _ in range(count * ATTEMPTS):
            if len(seen) == count:
                return
            example = self.fill(pattern, stage)
            opinions = {t.opinion for t in example.triplets}
            if example.text in seen:
                drops["duplicate"] += 1
            elif len({opinion.text for opinion in opinions}) < len(opinions):
                drops["repeated opinion"] += 1
            elif len(split_words(example.text)) > WINDOW:
                drops["too long"] += 1
            else:
                seen.add(example.text)
                yield example

    def fill(self, pattern: str, stage: str, polarity: Polarity | None = None) -> Example:
        self._pieces, self._groups, self._kernels = [], [], []
        try:
            self._expand(parse(pattern), self._new_group(polarity or self._any_polarity(), 1.5))
        except RecursionError:
            raise PromptasteError("A phrase or kernel of the recipe asks for itself without end.") from None
        text, offsets = _join(self._pieces)

        def span(pieces: range) -> Span:
            return Span.of(text, offsets[pieces[0]][0], offsets[pieces[-1]][1])

        findings = (
            Finding(aspect=aspect, opinion=span(opinion), polarity=group.polarity)
            for group in self._groups
            for aspect in [span(pieces) for pieces in group.aspects if pieces] or [NO_ASPECT]
            for opinion in group.opinions
            if opinion
        )
        return Example.of(text, findings, stage=stage, kernels=self._kernels)

    def _any_polarity(self) -> Polarity:
        weights = self.grammar.polarity_weights
        return self.rng.choices(list(weights), list(weights.values()))[0]

    def _new_group(self, polarity: Polarity, temperature: float) -> _Group:
        self._noun = self.lexicon.aspect(self.rng, polarity)
        self._groups.append(_Group(polarity, self._noun, temperature))
        return self._groups[-1]

    def _expand(self, node: Node, group: _Group, opposed: bool = False) -> None:
        """`opposed` holds inside a `{~phrase}`, whose own slots must have the opposite polarity too."""
        if node.kind == "text":
            self._pieces += _PIECE.findall(node.text)
        elif node.kind == "slot":
            self._fill_slot(node.text, group, opposed)
        else:
            start, current = len(self._pieces), group
            for child in self.rng.choice(node.options):
                if child.kind == "group":
                    polarity = current.polarity if child.text == "//" else OPPOSITE[current.polarity]
                    if child.text == "/=":
                        current = replace(current, polarity=polarity, opinions=[])
                        self._groups.append(current)
                    else:
                        current = self._new_group(polarity, current.temperature)
                else:
                    self._expand(child, current, opposed)
            if node.kind != "choice":
                (group.aspects if node.kind == "aspect" else group.opinions).append(range(start, len(self._pieces)))

    def _fill_slot(self, slot: str, group: _Group, opposed: bool) -> None:
        name = slot.removeprefix("~")
        if name != slot:
            opposed = not opposed
        polarity = OPPOSITE[group.polarity] if opposed else group.polarity
        if "/" in name:
            for_one, for_several = name.split("/")[:2]
            self._pieces += (for_several if is_plural(self._noun) else for_one).split()
        elif name in ("aspect", "other", "domain"):
            nouns = {"aspect": group.subject, "domain": self.rng.choice([self.domain, *self.lexicon.names])}
            self._noun = nouns.get(name) or self.lexicon.aspect(self.rng, polarity)
            self._pieces += self._noun.split()
        elif name in ("word", "coinage"):
            self._pieces.append((self.lexicon.word if name == "word" else self.lexicon.coinage)(self.rng))
        elif name in ("kernel", "any-kernel"):
            self._fill_kernel(polarity if name == "kernel" else self._any_polarity())
        elif name in self.lexicon.slots:
            self._pieces += self.lexicon.opinion(self.rng, name, group.subject, polarity, group.temperature).split()
        else:
            phrase = self.grammar.phrases[name]
            options = phrase.get(polarity) if isinstance(phrase, dict) else phrase
            if not options:
                raise PromptasteError(
                    f"The phrase {{{name}}} has nothing for {polarity}. Limit the kernel's polarities."
                )
            self._expand(parse(self.rng.choice(options)), group, opposed)

    def _fill_kernel(self, polarity: Polarity) -> None:
        kernels = [k for k in self.grammar.kernels if polarity in k.polarities] or self.grammar.kernels
        kernel = self.rng.choices(kernels, [k.weight for k in kernels])[0]
        self._kernels.append(kernel.name)
        polarity = polarity if polarity in kernel.polarities else kernel.polarities[0]
        self._expand(parse(kernel.pattern), self._new_group(polarity, kernel.temperature))


def _join(pieces: list[str]) -> tuple[str, list[tuple[int, int]]]:
    """The text, with English spacing and articles, and each piece's place in it."""
    text, offsets = "", []
    for piece, following in zip(pieces, [*pieces[1:], ""]):
        if piece == "a":
            piece = article(following)
        if text and not text.endswith("(") and not _ATTACHED.match(piece):
            text += " "
        offsets.append((len(text), len(text) + len(piece)))
        text += piece
    return text, offsets
