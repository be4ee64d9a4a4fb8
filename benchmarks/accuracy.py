"""Builds a recipe for each domain and seed, and prints its scores. docs/accuracy.md has the commands."""

import argparse
import os
import tempfile
from collections import defaultdict
from pathlib import Path
from statistics import mean, stdev

from behaviours import check_behaviours
from measuring import DATA

import promptaste
from promptaste.evaluation.gold import gold_texts, score_model
from promptaste.extraction.extractor import Extractor
from promptaste.lm.devices import pick_device
from promptaste.parser.network import Network
from promptaste.recipes import load_recipe, vary
from promptaste.reviews.reader import ReviewTable
from promptaste.schemas.manifest import Artifact
from promptaste.store.artifacts import folder_of, lineage

V2 = {"restaurant": ["14res", "15res", "16res"], "laptop": ["14lap"]}
OTHER_GOLD = {
    "hotel": ["complaints/hotel.jsonl"],
    "electronics": ["complaints/electronics.jsonl", "dmaste/electronics-dev.txt"],
    "home goods": ["dmaste/home-dev.txt"],
}
REVIEWS = {
    "restaurant": "restaurant-sentences.txt",
    "laptop": "laptop-sentences.txt",
    "hotel": "hotel-reviews.csv",
    "electronics": "electronics-reviews.txt",
    "home goods": "electronics-reviews.txt",
}
OPINION_FREE = Path(__file__).with_name("opinion_free.txt").read_text().splitlines()


def gold_files(domain, split):
    if domain in OTHER_GOLD:
        return {name: DATA / name for name in OTHER_GOLD[domain]}
    # The 16res dev file holds test sentences of the other sets.
    names = [name for name in V2[domain] if (name, split) != ("16res", "dev")]
    return {f"V2/{name}": DATA / "aste-v2" / name / f"{split}_triplets.txt" for name in names}


def unscored_reviews(domain, folder):
    """The unlabelled reviews, without those that a gold file has."""

    def opening(text):
        return "".join(filter(str.isalnum, text.lower()))[:60]

    scored = {opening(text) for names in OTHER_GOLD.values() for name in names for text in gold_texts(DATA / name)}
    texts = (text for review in ReviewTable(DATA / "reviews" / REVIEWS[domain]) for text in review.texts.values())
    path = folder / "reviews.txt"
    path.write_text("".join(" ".join(text.split()) + "\n" for text in texts if opening(text) not in scored))
    return path


def general_network(version, extractor):
    """In float, with the built model's thresholds."""
    *_, key = (key for key, manifest in lineage(version.model).items() if manifest.plan.stage == "general-training")
    network = Network.load(folder_of(Artifact(stage="general-training", key=key, digest="")), pick_device("cpu"))
    return Extractor(network, extractor.folder, extractor.info)


def figures(extractor, domain, split):
    for name, path in gold_files(domain, split).items():
        evaluation = score_model(extractor, path, name)
        if evaluation.read_as_praise is None:
            yield f"{name} F1", evaluation.headline.f1
            yield f"{name} overlap", evaluation.scores["overlap"].f1
        else:
            yield f"{name} recall", evaluation.headline.recall
            yield f"{name} precision", evaluation.headline.precision
            yield f"{name} read as praise", evaluation.read_as_praise
    if domain == "hotel":
        behaviours = check_behaviours(extractor)
        yield "behaviours passed", behaviours.passed
        yield "polarities turned by a spelling", behaviours.turned
        yield "opinion-free sentences with a finding", sum(bool(r.findings) for r in extractor.extract(OPINION_FREE))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recipe")
    parser.add_argument("--domains", nargs="+", default=list(REVIEWS), choices=list(REVIEWS))
    parser.add_argument("--seeds", nargs="+", type=int, default=[0], help="of the general network; drafts are shared")
    parser.add_argument("--split", default="dev", choices=["dev", "test"])
    parser.add_argument("--reviews", action="store_true", help="also learn from unlabelled reviews")
    parser.add_argument("--general", action="store_true", help="also score the general network")
    options = parser.parse_args()
    os.environ.setdefault("PREFECT_LOGGING_LEVEL", "CRITICAL")
    from promptaste import flows

    found = defaultdict(list)
    for seed in options.seeds:
        # Selecting the data set takes time, and changes nothing that training reads.
        recipe = vary(load_recipe(options.recipe), general={"seed": seed}, data_set={"select": False})
        for domain in options.domains:
            with tempfile.TemporaryDirectory() as scratch:
                reviews = unscored_reviews(domain, Path(scratch)) if options.reviews else None
                version = flows.build(domain, recipe, reviews, promote=True)
            extractors = {"built": promptaste.load(domain + f"@{version.number}")}
            if options.general:
                extractors["general"] = general_network(version, extractors["built"])
            for kind, extractor in extractors.items():
                for name, value in figures(extractor, domain, options.split):
                    found[kind, name].append(value)
                    print(f"{domain}@{version.number}, seed {seed}, {kind}: {name} {value:.1f}", flush=True)
    for kind, group in [(kind, group) for kind in ("built", "general") for group in ("V2", "dmaste")]:
        rows = [v for (k, name), v in found.items() if k == kind and name.startswith(group) and name.endswith("F1")]
        found[kind, f"mean of {len(rows)} {group} files"] = list(map(mean, zip(*rows)))
    for (kind, name), values in found.items():
        if values:
            print(f"{kind}: {name} {mean(values):.1f}" + (f" ± {stdev(values):.1f}" if len(values) > 1 else ""))


if __name__ == "__main__":
    main()
