"""General networks, which know no domain. One labels a domain's text and starts its training, and one teaches."""

from typing import NamedTuple

from promptaste.grammar.sets import general_kernels
from promptaste.recipes import load_recipe
from promptaste.schemas.errors import PromptasteError
from promptaste.schemas.manifest import Artifact
from promptaste.schemas.recipe import Recipe
from promptaste.tasks import general, learning


class General(NamedTuple):
    network: Artifact
    written: Artifact
    graphs: Artifact
    """What it learned."""

    def replay(self, sentences: int, seed: int) -> list[Artifact]:
        return [general.replay(self.written, sentences, seed)] if sentences else []


def learn_general(recipe: Recipe) -> General:
    settings = recipe.general
    tidy = general.corpus_reading(settings.written)
    drills = general.general_filling(tidy, general_kernels(settings.kernels), settings.seed)
    written = general.careless_typing(tidy, settings.careless, settings.seed) if settings.careless else tidy
    graphs = graphs_of([written, drills], recipe)
    return General(general.general_training(graphs, recipe.parser, settings.training, settings.seed), written, graphs)


def teacher_of(recipe: Recipe) -> Recipe | None:
    """The recipe whose general network teaches this one on the user's reviews. An endpoint takes its place."""
    if recipe.labeller or not recipe.distillation or not recipe.distillation.teacher:
        return None
    teacher = load_recipe(recipe.distillation.teacher)
    if not teacher.general.written:
        raise PromptasteError(f"The recipe {teacher.name} has no general network, so it cannot be a teacher.")
    return teacher


def graphs_of(examples: list[Artifact], recipe: Recipe) -> Artifact:
    return learning.graph_annotation(examples, recipe.pipeline if recipe.heads == "parsed" else "")
