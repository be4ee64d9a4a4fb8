"""Lists the corpus's lines on which a network that never saw them is sure of other labels, as candidates to reread."""

import argparse
import tempfile
from collections import Counter
from pathlib import Path

from promptaste.formats.inline import parse_inline
from promptaste.graph.annotation import annotate_graphs
from promptaste.graph.runtime import decode_examples
from promptaste.lm.devices import pick_device
from promptaste.parser.network import Network
from promptaste.parser.training import train
from promptaste.recipes import load_recipe
from promptaste.schemas.model import Policy
from promptaste.writing.written import CORPUS

SURE = 0.8


def doubts(example, read):
    for found in read.findings:
        labels = [finding for finding in example.findings if finding.opinion.overlaps(found.opinion)]
        if not labels:
            yield "unlabelled", found
        elif all(finding.polarity != found.polarity for finding in labels):
            yield "other polarity", found
        elif found in read.triplets and not any(map(found.overlaps, example.triplets)):
            yield "other aspect", found


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folds", type=int, default=2)
    folds, recipe = parser.parse_args().folds, load_recipe("default")
    files = {
        path.name: {n: parse_inline(line, "") for n, line in enumerate(path.read_text().splitlines(), start=1) if line}
        for path in sorted(CORPUS.glob("*.txt"))
    }
    counts = Counter()
    for fold in range(folds):
        held_out = list(files)[fold::folds]
        others = [example for name in files if name not in held_out for example in files[name].values()]
        network = Network.pretrained(recipe.parser, pick_device(), seed=0)
        with tempfile.TemporaryDirectory() as scratch:
            train(network, annotate_graphs(others, "", Counter()), recipe.general.training, 0, Path(scratch))
        network.rounded = True
        for name in held_out:
            for number, (example, _, _, (reading,)) in zip(
                files[name], decode_examples(network, list(files[name].values()), [Policy(threshold=SURE)])
            ):
                counts["lines"] += 1
                for kind, found in doubts(example, reading):
                    counts[kind] += 1
                    print(f"{name}:{number}: {kind}: {found.summary}", flush=True)
    print(dict(counts))


if __name__ == "__main__":
    main()
