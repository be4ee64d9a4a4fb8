"""The paper's claims, each as a comparison of two measured percentages."""

from collections import Counter
from collections.abc import Iterator, Sequence
from statistics import fmean
from typing import NamedTuple

from promptaste.evaluation.gold import BENCHMARKS
from promptaste.reproduction import experiments
from promptaste.reproduction.experiments import LAPTOP, MERGED, NO_CONTRAST, NO_PREFIX, RESTAURANT, SUPERVISED, Outcomes
from promptaste.reproduction.sampling import TOP, is_misplaced
from promptaste.schemas.triplets import Polarity

NOISE = 2.0
"""Points by which two seeds of one recipe commonly differ."""
COMPARABLE = 5.0
_FILES = {RESTAURANT: ("14res", "15res", "16res"), LAPTOP: ("14lap",)}


class Claim(NamedTuple):
    statement: str
    comparison: str
    higher: float
    """What the claim says is the higher of the two."""
    lower: float

    @property
    def verdict(self) -> str:
        if abs(self.higher - self.lower) < NOISE:
            return "Too close to call"
        return "Held" if self.higher > self.lower else "Did not hold"


def claims(results: Outcomes) -> list[Claim]:
    return [*_of_main_results(results), *_of_subset(results), *_of_samples(results)]


def _mean(
    results: Outcomes, data: str, files: Sequence[str] = BENCHMARKS, measure: str = "triplet", value: str = "f1"
) -> float:
    return fmean(getattr(results.scores[data][file].scores[measure], value) for file in files)


def _of_main_results(results: Outcomes) -> Iterator[Claim]:
    merged, precision = _mean(results, MERGED), _mean(results, MERGED, value="precision")
    for name, scores in experiments.PUBLISHED["baselines"].items():
        yield Claim(f"It beats the supervised {name}", "mean F1, merged data against quoted", merged, fmean(scores))
    yield Claim(
        "Its precision is comparable to supervised training's",
        f"mean precision, merged data against gold labels less {COMPARABLE:g} points",
        precision,
        _mean(results, SUPERVISED, value="precision") - COMPARABLE,
    )
    recall = _mean(results, MERGED, value="recall")
    yield Claim("Recall is its weakness", "mean precision against recall, merged data", precision, recall)
    for own, other in ((RESTAURANT, LAPTOP), (LAPTOP, RESTAURANT)):
        scores = (_mean(results, data, _FILES[own]) for data in (own, other))
        yield Claim(f"On {own} reviews, {own} data is better", f"F1, against {other} data", *scores)
    single = {file: max(_mean(results, data, [file]) for data in _FILES) for file in BENCHMARKS}
    best = max(BENCHMARKS, key=lambda file: _mean(results, MERGED, [file]) - single[file])
    yield Claim(
        "Merging domains helps on some file",
        f"F1 on {best}, where it gains most, against the better single domain",
        _mean(results, MERGED, [best]),
        single[best],
    )


def _of_subset(results: Outcomes) -> Iterator[Claim]:
    def subset(data: str, files: Sequence[str] = BENCHMARKS, value: str = "f1") -> float:
        return fmean(_mean(results, data, files, measure, value) for measure in experiments.READINGS.values())

    whole = _mean(results, MERGED)
    yield Claim("The subset is easier", "mean F1 of merged data, subset against whole files", subset(MERGED), whole)
    yield Claim(
        "The subset narrows the gap to supervised training",
        "that gap in mean F1, whole files against subset",
        _mean(results, SUPERVISED) - whole,
        subset(SUPERVISED) - subset(MERGED),
    )
    files = [experiments.ABLATION_FILE]
    for name in experiments.ABLATIONS:
        comparison = f"the method against its ablation, on the subset of {files[0]}"
        for value in ("F1",) if name == experiments.POSTFIX else ("F1", "Precision", "Recall"):
            scores = (subset(data, files, value.lower()) for data in (RESTAURANT, name))
            yield Claim(f"{value} falls {name}", comparison, *scores)


def _of_samples(results: Outcomes) -> Iterator[Claim]:
    for domain, files in _FILES.items():
        gold = {t.aspect.text.lower() for file in files for e in results.gold[file] for t in e.triplets}
        samples = (results.aspects[name] for name in (domain, NO_PREFIX))
        yield Claim(
            f"The {domain} prefix draws more aspects of its domain",
            "share of samples that are gold aspects, with the prefix against without",
            *(100 * sum(counts[text] for text in gold) / counts.total() for counts in samples),
        )
    yield Claim(
        "Contrast draws fewer opinions of the wrong polarity",
        "their share by the built-in word lists, without contrast against with",
        _misplaced_share(results.opinions[NO_CONTRAST]),
        _misplaced_share(results.opinions[RESTAURANT]),
    )
    for polarity in results.opinions[RESTAURANT]:
        yield Claim(
            f"Contrast puts more {polarity} samples on the right words among the top {TOP}",
            "their share, with contrast against without",
            *(_top_share(results.opinions[name][polarity], polarity) for name in (RESTAURANT, NO_CONTRAST)),
        )


def _top_share(counts: Counter[str], polarity: Polarity) -> float:
    return 100 * sum(n for word, n in counts.most_common(TOP) if not is_misplaced(word, polarity)) / counts.total()


def _misplaced_share(samples: dict[Polarity, Counter[str]]) -> float:
    return fmean(
        100 * sum(n for word, n in counts.items() if is_misplaced(word, polarity)) / counts.total()
        for polarity, counts in samples.items()
    )
