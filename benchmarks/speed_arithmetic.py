"""The share of the machine's matrix-product rate that a recipe's masked-LM stages and training sustain.

Only the products of linear layers count, and only on real tokens. So does all time but a model's loading.
A processor with native bfloat16 multiplies in it, so its share of the float32 rate can pass 100%.
"""

import sys
import tempfile
import time
from collections import Counter
from contextlib import ExitStack
from pathlib import Path

import torch

from promptaste.grammar.filling import KernelFiller
from promptaste.grammar.lexicon import Lexicon, aspect_texts
from promptaste.grammar.sets import with_sets
from promptaste.graph.annotation import annotate_graphs
from promptaste.lm.masked import MaskedLM
from promptaste.parser.network import Network
from promptaste.parser.training import hold_out, train
from promptaste.prompting import context
from promptaste.prompting.aspects import prompt_aspects
from promptaste.prompting.opinions import prompt_opinions
from promptaste.recipes import load_recipe

CPU = torch.device("cpu")


def matrix_rate():
    square, seconds = torch.randn(2048, 2048), []
    for _ in range(10):
        started = time.perf_counter()
        square @ square
        seconds.append(time.perf_counter() - started)
    return 2 * len(square) ** 3 / min(seconds)


def linear_layers(module):
    return [layer for layer in module.modules() if isinstance(layer, torch.nn.Linear)]


def main(domain, name):
    recipe, drops, peak = load_recipe(name), Counter(), matrix_rate()
    print(f"Float32 matrix products: {peak / 1e9:.0f} GFLOP/s")

    def show(title, operations, started):
        rate = operations / (time.perf_counter() - started)
        print(f"  {title}: {rate / 1e9:.0f} GFLOP/s, {rate / peak:.0%}")

    def stage(title, lm, work):
        """Its batches hold prompts of one length, so every row is a real token."""
        operations = []

        def count(layer, inputs):
            operations.append(2 * inputs[0].numel() * layer.out_features)

        with ExitStack() as hooks:
            for layer in linear_layers(lm.model):
                hooks.enter_context(layer.register_forward_pre_hook(count))
            started = time.perf_counter()
            made = work()
        show(title, sum(operations), started)
        return made

    lm, prompting = MaskedLM(recipe.prompting.model, CPU), recipe.prompting
    aspects = stage("aspect prompting", lm, lambda: prompt_aspects(lm, domain, prompting, recipe.aspects, drops))
    texts = aspect_texts(aspects)
    opinions = stage(
        "opinion prompting", lm, lambda: prompt_opinions(lm, domain, texts, prompting, recipe.opinions, drops)
    )

    filler = KernelFiller(with_sets(recipe.kernels), Lexicon(aspects, opinions), domain, 0)
    small, settings = MaskedLM(recipe.context.model, CPU), recipe.context
    spans = filler.spans(settings.prefixed + 2 * settings.merged, drops)
    stage("prefix filling", small, lambda: context.prefix_filling(small, spans[: settings.prefixed], settings, 0))
    stage("kernel merging", small, lambda: context.kernel_merging(small, spans[settings.prefixed :], settings, 0))

    graphs = annotate_graphs(list(filler.distinct("{sentence}", "", recipe.kernels.sentences, drops)), "", drops)
    network = Network.pretrained(recipe.parser, CPU, 0)
    parts = hold_out(graphs, recipe.training.held_out)
    learned, checked = (len(network.vocabulary.encode([graph.words for graph in part]).tokens) for part in parts)
    weights = sum(layer.weight.numel() for layer in linear_layers(network.parser))
    with tempfile.TemporaryDirectory() as scratch:
        started = time.perf_counter()
        epochs = len(train(network, graphs, recipe.training, 0, Path(scratch)).agreement)
        show("training", epochs * weights * (6 * learned + 2 * checked), started)


if __name__ == "__main__":
    main(*sys.argv[1:])
