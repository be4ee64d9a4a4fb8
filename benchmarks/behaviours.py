"""Runs a model on behaviours.toml, as written and in other spellings."""

import sys
import tomllib
from pathlib import Path
from typing import NamedTuple

import promptaste

KINDS = tomllib.loads(Path(__file__).with_suffix(".toml").read_text())
EXPECTED = {"complaint": {"NEG"}, "praise": {"POS"}, "both": {"POS", "NEG"}, "nothing": set()}
SPELLINGS = [str.upper, str.lower, str.title, lambda text: text.replace("'", "")]


class Outcome(NamedTuple):
    passed: float
    by_kind: dict[str, int]
    turned: int
    """Respelled sentences in which praise became a complaint, or a complaint praise."""


def sides(extractor, texts):
    return [{finding.polarity for finding in result.findings} - {"NEU"} for result in extractor.extract(texts)]


def check_behaviours(extractor):
    by_kind, turned, total = {}, 0, 0
    for name, kind in KINDS.items():
        found = sides(extractor, kind["sentences"])
        by_kind[name], total = found.count(EXPECTED[kind["expect"]]), total + len(found)
        for spell in SPELLINGS:
            respelled = sides(extractor, map(spell, kind["sentences"]))
            turned += sum(bool(before - after and after - before) for before, after in zip(found, respelled))
    return Outcome(100 * sum(by_kind.values()) / total, by_kind, turned)


if __name__ == "__main__":
    outcome = check_behaviours(promptaste.load(sys.argv[1]))
    for name, passed in outcome.by_kind.items():
        print(f"{name}: {passed} of {len(KINDS[name]['sentences'])}")
    print(f"{outcome.passed:.1f}% passed, and another spelling turned {outcome.turned} round.")
