"""Scores a model's complaints on the dev exports, and fits the weights of `packaging.scoring` for its recipe."""

import argparse
import json
from pathlib import Path
from typing import NamedTuple

import numpy as np
from measuring import DATA
from scipy.optimize import minimize
from scipy.special import expit

import promptaste
from promptaste.evaluation.gold import read_gold
from promptaste.graph.chances import Chances
from promptaste.graph.decoding import Batch
from promptaste.graph.policy import find
from promptaste.graph.scoring import evidence_of, features_of
from promptaste.schemas.model import Policy, Weights
from promptaste.schemas.triplets import POLARITIES
from promptaste.text.identifying import segment
from promptaste.text.screening import screen
from promptaste.text.segmenting import windows_of

EXPORTS = ("streaming-app", "hair-dryers", "city-hotel", "airline")
PLAIN = Path(__file__).with_name("opinion_free.txt").read_text().splitlines()
FITTED_PLAIN = 203
"""The statements after these are kept out of the fit."""
PENALTY = 0.5


class Read(NamedTuple):
    """Texts after the network, with the places of their true opinions."""

    batch: Batch
    probabilities: list
    gold: list

    def opinions(self, policy, polarity):
        """Each distinct one's text, span, score and the true ones that it overlaps."""
        for text, findings in enumerate(find(self.batch, self.probabilities, policy)):
            scores = {f.opinion: f.score for f in sorted(findings, key=lambda f: f.score) if f.polarity == polarity}
            for span, score in scores.items():
                hits = {(text, start) for start, end in self.gold[text] if start < span.end and span.start < end}
                yield text, span, score, hits


def read(runtime, texts, gold):
    texts = ["" if screen(text) else text for text in texts]
    words, sentences, _ = segment(texts)
    batch = Batch(texts, words, *windows_of(sentences))
    return Read(batch, list(runtime.start(batch.windows.forms(words))), gold)


def read_export(runtime, name):
    rows = [json.loads(line) for line in (DATA / "issues" / f"{name}.jsonl").read_text().splitlines()]
    gold = [[(complaint["start"], complaint["end"]) for complaint in row["complaints"]] for row in rows]
    return read(runtime, [row["text"] for row in rows], gold)


def read_praise(runtime, path):
    examples = read_gold(path)
    gold = [[(f.opinion.start, f.opinion.end) for f in e.findings if f.polarity == "POS"] for e in examples]
    return read(runtime, [example.text for example in examples], gold)


def cases(part, polarity, least_chance):
    """The features of every opinion that could be reported, and whether it is right."""
    keen = Weights(bias=12)
    policy = Policy(threshold=0.5, complaint=keen, praise=keen, least_chance=least_chance)
    evidence = evidence_of(part.batch.owned, Chances(part.batch.windows, part.probabilities))
    texts, starts = part.batch.owned.texts[evidence.windows], part.batch.words.starts[evidence.words]
    chances = evidence.chances * (evidence.polarities == POLARITIES.index(polarity))
    features = features_of(evidence.chances, evidence.tones)
    for text, span, _, hits in part.opinions(policy, polarity):
        within = (texts == text) & (span.start <= starts) & (starts < span.end)
        yield *features[(chances * within).argmax()], bool(hits)


def fit_complaints(parts, least_chance):
    return fit([case for part in parts for case in cases(part, "NEG", least_chance)])


def fit_praise(praised, exports, least_chance):
    """The exports have no labels for praise, but show that it is wrong inside a complaint."""
    outside = [(*features, not inside) for part in exports for *features, inside in cases(part, "POS", least_chance)]
    return fit([*cases(praised, "POS", least_chance), *outside])


def fit(found):
    """Logistic regression, with a slight pull towards the network's own chance."""
    table = np.array(found)
    features, signs = table[:, :-1], 2 * table[:, -1] - 1
    plain = np.array([weight for _, weight in Weights()])

    def loss(weights):
        return -np.log(expit(signs * (features @ weights))).sum() + PENALTY / 2 * ((weights - plain) ** 2).sum()

    return Weights(**dict(zip(Weights.model_fields, minimize(loss, plain).x.round(2).tolist())))


def recall_and_precision(part, policy):
    hits = [hits for *_, hits in part.opinions(policy, "NEG")]
    return 100 * len(set().union(*hits)) / sum(map(len, part.gold)), 100 * np.mean(list(map(bool, hits)))


def show(exports, plain, policies):
    """`policies` has one for each export. The plain statements are read under the first."""
    table = np.array([recall_and_precision(part, policy) for part, policy in zip(exports, policies)])
    f1 = 2 * table.prod(1) / table.sum(1)
    for name, (recall, precision), own in zip([*EXPORTS, "mean"], [*table, table.mean(0)], [*f1, f1.mean()]):
        print(f"  {name}: recall {recall:.1f}, precision {precision:.1f}, F1 {own:.1f}")
    found = [(s, bool(hits)) for part, policy in zip(exports, policies) for *_, s, hits in part.opinions(policy, "NEG")]
    for middle in (0.6, 0.75, 0.9):
        near = [right for score, right in found if abs(score - middle) <= 0.05]
        print(f"  of {len(near)} scored about {middle}, right: {np.mean(near):.0%}")
    alarms = np.array(sorted({text for text, *_ in plain.opinions(policies[0], "NEG")}))
    print(f"  plain statements with a complaint: {len(alarms)} of {len(PLAIN)}", end="; ")
    print(f"of the {len(PLAIN) - FITTED_PLAIN} outside the fit: {(alarms >= FITTED_PLAIN).sum()}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("--fit", action="store_true")
    options = parser.parse_args()
    extractor = promptaste.load(options.model)
    runtime, policy = extractor.runtime, extractor.info.policy
    exports, plain = [read_export(runtime, name) for name in EXPORTS], read(runtime, PLAIN, [[]] * len(PLAIN))
    print("As it is:")
    show(exports, plain, [policy] * len(exports))
    if not options.fit:
        return
    known = read(runtime, PLAIN[:FITTED_PLAIN], [[]] * FITTED_PLAIN)

    def fitted(parts):
        return policy.model_copy(update={"complaint": fit_complaints([*parts, known], policy.least_chance)})

    print("Each export under weights fitted on the other three:")
    show(exports, plain, [fitted(exports[:i] + exports[i + 1 :]) for i in range(len(exports))])
    print("complaint:", fitted(exports).complaint)
    praised = read_praise(runtime, DATA / "dmaste" / "electronics-dev.txt")
    print("praise:", fit_praise(praised, exports, policy.least_chance))


if __name__ == "__main__":
    main()
