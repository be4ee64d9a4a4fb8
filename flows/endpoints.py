"""What a recipe's endpoints add to a domain's data."""

from promptaste.schemas.manifest import Artifact
from promptaste.schemas.recipe import Recipe
from promptaste.tasks import endpoints


def ask_endpoints(
    domain: str, aspects: Artifact, reviews: list[Artifact], recipe: Recipe, seed: int
) -> tuple[list[Artifact], list[Artifact]]:
    """The writer's rows, and `reviews` with the labeller's labels. Either is empty where the recipe names none."""
    writing = endpoints.writing_order(domain, aspects, recipe.writer, seed) if recipe.writer else None
    labelling = [endpoints.labelling_order(text, recipe.labeller) for text in reviews] if recipe.labeller else []
    endpoints.announce(filter(None, [writing, *labelling]))
    written = [endpoints.endpoint_writing(endpoints.asking(writing))] if writing else []
    if not recipe.labeller:
        return written, []
    size = recipe.labeller.sentences_per_request
    return written, [
        endpoints.endpoint_labelling(text, size, endpoints.asking(order)) for text, order in zip(reviews, labelling)
    ]
