"""Builds a recipe for each domain and seed, and prints its scores on gold files. docs/accuracy.md has the commands."""

import argparse
from pathlib import Path
from statistics import mean, stdev

from measuring import DATA, PROMPTASTE, measure

import promptaste
from promptaste.evaluation.gold import score_model
from promptaste.extraction.extractor import Extractor
from promptaste.lm.devices import pick_device
from promptaste.parser.network import Network

V2 = {"restaurant": ["14res", "15res", "16res"], "laptop": ["14lap"]}
DMASTE = {"electronics": "electronics", "home goods": "home"}
OPINION_FREE = Path(__file__).with_name("opinion_free.txt").read_text().splitlines()


def gold_files(domain, split):
    if domain in DMASTE:
        return {domain: DATA / "dmaste" / f"{DMASTE[domain]}-dev.txt"}
    # The 16res dev file holds test sentences of the other sets.
    return {
        name: DATA / "aste-v2" / name / f"{split}_triplets.txt"
        for name in V2[domain]
        if (name, split) != ("16res", "dev")
    }


def as_float(extractor):
    return Extractor(Network.load(extractor.folder, pick_device("cpu")), extractor.folder, extractor.info)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recipe")
    parser.add_argument("--domains", nargs="+", default=list(V2), choices=[*V2, *DMASTE])
    parser.add_argument("--seeds", nargs="+", default=["0"])
    parser.add_argument("--split", default="dev", choices=["dev", "test"])
    parser.add_argument("--reviews", action="store_true", help="also learn from the unlabelled sentences")
    parser.add_argument("--float", action="store_true", help="also score the float network that was exported")
    options = parser.parse_args()

    means, floats, recalls = [], [], {"POS": [], "NEG": []}
    for seed in options.seeds:
        scores = []
        for domain in options.domains:
            reviews = ["--reviews", DATA / "reviews" / f"{domain}-sentences.txt"] if options.reviews else []
            run = measure(PROMPTASTE, "build", domain, "--recipe", options.recipe, "--seed", seed, *reviews)
            extractor = promptaste.load(run.output.rpartition(" is in ")[2].strip())
            alarms = sum(bool(result.triplets) for result in extractor.extract(OPINION_FREE))
            print(
                f"{domain}, seed {seed}: {run.seconds:.0f} s with {run.output.count('Cached')} stages cached, "
                f"{run.megabytes} MB, threshold {extractor.threshold}, "
                f"triplets in {alarms} of {len(OPINION_FREE)} opinion-free sentences"
            )
            for name, path in gold_files(domain, options.split).items():
                found = score_model(extractor, path, name).scores
                exact = found["triplet"]
                scores.append(exact.f1)
                if options.float:
                    floats.append(score_model(as_float(extractor), path, name).scores["triplet"].f1)
                for polarity, values in recalls.items():
                    values.append(found[polarity].recall)
                print(
                    f"  {name}: F1 {exact.f1:.1f} (P {exact.precision:.1f}, R {exact.recall:.1f}), "
                    f"overlap {found['overlap'].f1:.1f}, "
                    f"recall POS {found['POS'].recall:.1f} NEG {found['NEG'].recall:.1f}",
                    flush=True,
                )
        means.append(mean(scores))
    spread = f" (standard deviation {stdev(means):.1f})" if len(means) > 1 else ""
    positive, negative = mean(recalls["POS"]), mean(recalls["NEG"])
    print(
        f"Mean F1 {mean(means):.1f}{spread}. "
        f"Recall POS {positive:.1f}, NEG {negative:.1f}, ratio {negative / positive:.2f}."
    )
    if floats:
        print(f"Mean F1 of the float networks {mean(floats):.1f}.")


if __name__ == "__main__":
    main()
