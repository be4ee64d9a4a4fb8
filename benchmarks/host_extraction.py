"""Extraction's work outside the network, which is replaced by its stored outputs, against another install's.

Each install's Python runs this file as a worker, so what it imports must be in both. The workers first read other
reviews, as they would have in the middle of a large file. Then they take turns on texts that they have not seen.
"""

import argparse
import json
import pickle
import re
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from types import SimpleNamespace

import numpy as np
from measuring import DATA

import promptaste

REVIEWS = (DATA / "reviews" / "electronics-reviews.txt").read_text().splitlines()
TURNS, REVIEWS_A_TURN = 4, 250
FORMAT_1_FIELDS = {"domains", "recipe", "seed", "labelled_texts", "sources", "id", "threshold", "int8", "files"}


def key_of(inputs):
    return inputs["tokens"].tobytes(), inputs["words"].size


def turns():
    """Each turn's kind and texts."""
    for turn in range(2 * TURNS):
        reviews = REVIEWS[turn * REVIEWS_A_TURN : (turn + 1) * REVIEWS_A_TURN]
        sentences = [sentence for review in reviews for sentence in re.split(r"(?<=[.!?]) +", review)]
        yield ("sentences", list(dict.fromkeys(sentences))) if turn < TURNS else ("reviews", reviews)


def store_outputs(model, store):
    outputs = pickle.loads(store.read_bytes()) if store.exists() else {}
    extractor = promptaste.load(model)
    session = extractor.runtime._session

    def run(names, inputs):
        if key_of(inputs) not in outputs:
            outputs[key_of(inputs)] = session.run(names, inputs)
        return outputs[key_of(inputs)]

    extractor.runtime._session = SimpleNamespace(run=run)
    for _, texts in turns():
        extractor.extract(texts)
    store.write_bytes(pickle.dumps(outputs))


def no_edges(_names, inputs):
    texts, words = inputs["words"].shape
    return [np.zeros((texts, 4, 3 + words, 3 + words), np.float32)]


def take_turns(model, store, warm_up):
    outputs, extractor = pickle.loads(store.read_bytes()), promptaste.load(model)
    extractor.runtime._session = SimpleNamespace(run=no_edges)
    extractor.extract(["Ein Satz weckt den Erkenner.", *REVIEWS[2 * TURNS * REVIEWS_A_TURN :][:warm_up]])
    extractor.runtime._session = SimpleNamespace(run=lambda _, inputs: outputs[key_of(inputs)])
    for _, texts in turns():
        input()
        started = time.process_time()
        results = extractor.extract(texts)
        seconds = time.process_time() - started
        triplets = [str((result.text, triplet.flat())) for result in results for triplet in result.triplets]
        print(json.dumps([seconds, triplets]), flush=True)


def in_format_1(model, folder):
    """A copy that release 0.2.0 can read: the graph and its inputs are the same, but the description has grown."""
    path = shutil.copytree(model, folder) / "promptaste.json"
    info = {name: value for name, value in json.loads(path.read_text()).items() if name in FORMAT_1_FIELDS}
    path.write_text(json.dumps(info | {"format": 1}))
    return folder


def compare(pythons, arguments):
    for python in pythons:
        subprocess.run([python, __file__, *arguments, "--worker", "store"], check=True)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    workers = [subprocess.Popen([python, __file__, *arguments, "--worker", "turns"], **pipes) for python in pythons]
    totals = {kind: SimpleNamespace(texts=0, seconds=[0, 0], found=[set(), set()]) for kind in ("sentences", "reviews")}
    for kind, texts in turns():
        totals[kind].texts += len(texts)
        for side, worker in enumerate(workers):
            print(file=worker.stdin, flush=True)
            seconds, triplets = json.loads(worker.stdout.readline())
            totals[kind].seconds[side] += seconds
            totals[kind].found[side].update(triplets)
    for kind, total in totals.items():
        (theirs, ours), (before, after) = (1e6 * seconds / total.texts for seconds in total.seconds), total.found
        print(
            f"{total.texts:,} {kind}: {ours:.0f} microseconds of processor time each, against {theirs:.0f}, "
            f"{theirs / ours:.1f} times as fast; {len(before & after):,} of {len(before | after):,} triplets alike"
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", help="a model folder")
    parser.add_argument("against", help="the Python of the other install")
    parser.add_argument("--warm-up", type=int, default=8000, help="the reviews that are read first")
    parser.add_argument("--store", type=Path, help="a file that keeps the network's outputs between runs")
    parser.add_argument("--worker", choices=["store", "turns"], help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.worker == "store":
        store_outputs(options.model, options.store)
    elif options.worker == "turns":
        take_turns(options.model, options.store, options.warm_up)
    else:
        with tempfile.TemporaryDirectory() as scratch:
            store = options.store or Path(scratch) / "outputs"
            model = in_format_1(options.model, Path(scratch) / "model")
            arguments = [model, options.against, f"--store={store}", f"--warm-up={options.warm_up}"]
            compare([options.against, sys.executable], arguments)


if __name__ == "__main__":
    main()
