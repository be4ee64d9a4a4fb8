"""The masked language model judges: is a word an opinion, and of which polarity when said of this aspect."""

import random
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from promptaste.lm.masked import MaskedLM
from promptaste.text.english import opinion_words, word_list

SURE = 0.7
"""The chance from which a judgement counts."""
PROMPT = "The {aspect} is {word}, which is"
REACTIONS = 300
"""How many of the words that can end the prompt are read."""
KNOWN_WORDS = 110
"""How many listed words of each class calibrate the judge."""


class Judgement(NamedTuple):
    opinion: float
    """The chance that the word judges, and does not only describe."""
    praise: float
    """The chance that it is positive, if it judges."""


class Judge:
    """Reads the model's reaction to a remark. Words of general English, whose class is known, calibrate it."""

    def __init__(self, lm: MaskedLM, aspects: Sequence[str]) -> None:
        self.lm = lm
        rng = random.Random(0)
        adjectives = opinion_words("adjective")
        classes = [[w for w, p in adjectives.items() if p == polarity] for polarity in ("POS", "NEG")]
        classes.append(sorted(word_list("descriptive") | word_list("pointing")))
        remarks = [(rng.choice(aspects), word) for words in classes for word in rng.sample(words, KNOWN_WORDS)]
        typical = lm.probe(self._prompts(remarks[::5]), range(len(lm.pieces))).exp().sum(0)
        self._reactions = typical.topk(REACTIONS).indices.tolist()
        self._classifier = make_pipeline(StandardScaler(), LogisticRegression(C=0.03, max_iter=500))
        self._classifier.fit(self._features(remarks), np.repeat(range(len(classes)), KNOWN_WORDS))

    def _prompts(self, remarks: Sequence[tuple[str, str]]) -> list[tuple[int, ...]]:
        return [self.lm.prompt(PROMPT.format(aspect=aspect, word=word), 1, ".") for aspect, word in remarks]

    def _features(self, remarks: Sequence[tuple[str, str]]) -> np.ndarray:
        return self.lm.probe(self._prompts(remarks), self._reactions).numpy()

    def judge(self, remarks: Sequence[tuple[str, str]]) -> dict[tuple[str, str], Judgement]:
        """By (aspect, word)."""
        remarks = list(dict.fromkeys(remarks))
        chances = self._classifier.predict_proba(self._features(remarks)).tolist() if remarks else []
        return {remark: Judgement(good + bad, good / (good + bad)) for remark, (good, bad, _) in zip(remarks, chances)}
