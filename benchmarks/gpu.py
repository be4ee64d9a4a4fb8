"""Times each model stage on a device, with random weights of the real sizes. It needs no network, Prefect or spaCy.

Loading is left out. Random weights rarely end a draft early, so drafting takes its longest.
"""

import argparse
import math
import os
import tempfile
import time
from collections import Counter
from contextlib import contextmanager
from dataclasses import replace
from functools import cache
from itertools import cycle, islice
from pathlib import Path

import torch
from random_models import random_model

from promptaste.extraction.extractor import Extractor
from promptaste.extraction.runtime import ONNX_FILE, OnnxRuntime, usable_cores
from promptaste.grammar.lexicon import aspect_texts
from promptaste.graph.annotation import annotate_graphs
from promptaste.grouping.training import train_phrases
from promptaste.labelling.by_network import label
from promptaste.lm import devices, hub
from promptaste.lm.causal import CausalLM
from promptaste.lm.masked import MaskedLM
from promptaste.packaging.export import export_parser
from promptaste.parser.network import Network
from promptaste.parser.training import train
from promptaste.prompting.aspects import prompt_aspects
from promptaste.prompting.context import kernel_merging, prefix_filling
from promptaste.prompting.opinions import prompt_opinions
from promptaste.recipes import load_recipe
from promptaste.schemas.model import ModelInfo, Policy
from promptaste.writing.drafting import draft_reviews
from promptaste.writing.phrases import written_phrases
from promptaste.writing.written import written_examples

DOMAIN_SENTENCES, LABELLED_SENTENCES, PAPER_SENTENCES, EXTRACTED_SENTENCES = 7000, 2000, 14_000, 100_000
"""About what a build for `hotel` has, and a large export."""
INFO = ModelInfo(
    domains=(),
    recipe="",
    seed=0,
    labelled_texts=0,
    sources={},
    id="random",
    policy=Policy(threshold=0.4),
    int8=False,
    files={},
)


class Bench:
    def __init__(self, options, scratch):
        self.device, self.scratch, self.share = devices.pick_device(options.device), scratch, options.share
        self.examples, self.tiny = list(written_examples()), options.tiny
        self.model = lambda name: random_model(name, scratch, options.tiny)
        self.masked_lm = cache(lambda name: MaskedLM(self.model(name), self.device))

    def some(self, count):
        return math.ceil(self.share * count)

    @contextmanager
    def timed(self, stage, count, unit):
        started = time.perf_counter()
        yield
        devices.wait(self.device)
        seconds = time.perf_counter() - started
        print(f"  {stage}: {seconds:.2f} s for {count:,} {unit}, {count / seconds:,.1f} a second", flush=True)

    def generation(self, recipe):
        lm, prompting = self.masked_lm(recipe.prompting.model), recipe.prompting
        settings = recipe.aspects.model_copy(update={"beam": max(self.some(recipe.aspects.beam), 8)})
        with self.timed("aspects", settings.beam, "in each beam"):
            aspects = prompt_aspects(lm, "hotel", prompting, settings, Counter())
        texts = aspect_texts(aspects)[: self.some(recipe.opinions.aspects)]
        with self.timed("opinions", len(texts), "aspects"):
            prompt_opinions(lm, "hotel", texts, prompting, recipe.opinions, Counter())

        lm, context = self.masked_lm(recipe.context.model), recipe.context
        short = [example for example in self.examples if len(example.text) < 40]
        for fill, count, each in ((prefix_filling, context.prefixed, 1), (kernel_merging, context.merged, 2)):
            kernels, size = list(islice(cycle(short), each * self.some(count))), each * context.shard_size
            with self.timed(fill.__name__.replace("_", " "), self.some(count), "sentences"):
                for start in range(0, len(kernels), size):
                    fill(lm, kernels[start : start + size], context, start)

        if drafts := self.some(recipe.drafting.drafts / len(recipe.drafting.prompts)) * len(recipe.drafting.prompts):
            writer = CausalLM(self.model(recipe.drafting.model), self.device)
            with self.timed("drafting", drafts, "drafts"):
                list(draft_reviews(writer, "hotel", aspects, recipe.drafting.model_copy(update={"drafts": drafts}), 0))

    def training(self, recipe):
        changes = {"encoder": self.model(recipe.parser.encoder), "glove": ""} | ({"layers": 0} if self.tiny else {})
        network = Network.pretrained(recipe.parser.model_copy(update=changes), self.device, 0)
        if recipe.general.written:
            count = recipe.general.written * len(self.examples) + recipe.general.kernels
            self.epoch("general training", network, count, recipe.general.training)
            sentences = self.sentences(LABELLED_SENTENCES)
            with self.timed("labelling", len(sentences), "sentences"):
                list(label(replace(network, rounded=True), sentences))
        self.epoch(
            "training", network, DOMAIN_SENTENCES if recipe.general.written else PAPER_SENTENCES, recipe.training
        )
        return network

    def phrase_training(self, recipe):
        name, domains = self.model(recipe.packaging.topic_encoder), written_phrases(self.share)
        encoder, tokenizer = hub.pretrained("AutoModel", name).to(self.device), hub.pretrained("AutoTokenizer", name)
        with self.timed("phrase training", sum(map(len, domains)), "clauses"):
            train_phrases(encoder, tokenizer, domains)

    def sentences(self, count):
        return list(islice(cycle(self.examples), self.some(count)))

    def epoch(self, stage, network, count, settings):
        graphs = annotate_graphs(self.sentences(count), "", Counter())
        with tempfile.TemporaryDirectory() as scratch, self.timed(f"an epoch of {stage}", len(graphs), "sentences"):
            train(network, graphs, settings.model_copy(update={"epochs": 1}), 0, Path(scratch))

    def extraction(self, where, runtime, count):
        texts = [f"{i}: {example.text}" for i, example in zip(range(2 * count), cycle(self.examples))]
        extractor = Extractor(runtime, self.scratch, INFO)
        extractor.extract(texts[:count])
        with self.timed(f"extraction on {where}", count, "sentences"):
            extractor.extract(texts[count:])

    def processors(self, network):
        network.parser.cpu()
        network.save(self.scratch)
        export_parser(network, self.scratch / ONNX_FILE, [example.text.split() for example in self.examples[:20]])
        for cores in sorted({2, usable_cores()}):
            os.environ["LOKY_MAX_CPU_COUNT"] = str(cores)
            self.extraction(f"{cores} cores", OnnxRuntime(self.scratch), self.some(2000 * cores))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="auto")
    parser.add_argument("--recipes", nargs="+", default=["default", "paper"])
    parser.add_argument("--share", type=float, default=1.0, help="the share of each stage's work to do")
    parser.add_argument("--tiny", action="store_true", help="one narrow layer a model, to try this file on a processor")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(options, Path(scratch))
        print(torch.cuda.get_device_name(bench.device) if bench.device.type == "cuda" else f"No GPU: {bench.device}")
        for recipe in map(load_recipe, options.recipes):
            print(recipe.name)
            bench.generation(recipe)
            network = bench.training(recipe)
            if recipe.name == options.recipes[0]:
                bench.phrase_training(recipe)
                bench.extraction(bench.device, network, bench.some(EXTRACTED_SENTENCES))
                bench.processors(network)


if __name__ == "__main__":
    main()
