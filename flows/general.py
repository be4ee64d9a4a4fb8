"""The general network, which labels a domain's text and from which the domain's training goes on."""

from typing import NamedTuple

from promptaste.grammar.sets import general_kernels
from promptaste.schemas.manifest import Artifact
from promptaste.schemas.recipe import Recipe
from promptaste.tasks import general, learning


class General(NamedTuple):
    network: Artifact
    written: Artifact

    def replay(self, sentences: int, seed: int) -> list[Artifact]:
        return [general.replay(self.written, sentences, seed)] if sentences else []


def learn_general(recipe: Recipe) -> General:
    settings = recipe.general
    written = general.corpus_reading(settings.written)
    drills = general.general_filling(written, general_kernels(settings.kernels), settings.seed)
    graphs = graphs_of([written, drills], recipe)
    return General(general.general_training(graphs, recipe.parser, settings.training, settings.seed), written)


def graphs_of(examples: list[Artifact], recipe: Recipe) -> Artifact:
    return learning.graph_annotation(examples, recipe.pipeline if recipe.heads == "parsed" else "")
