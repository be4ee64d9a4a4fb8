"""The method, stage by stage."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from promptaste import seeds
from promptaste.grammar.sets import with_sets
from promptaste.schemas.manifest import Artifact, LexiconInputs
from promptaste.schemas.recipe import DraftSettings, KernelSettings, Recipe
from promptaste.tasks import generation, learning
from promptaste.tasks.revisions import revisions_of
from promptaste.tasks.stage import subject


class Reviews(NamedTuple):
    file: Path
    text_columns: tuple[str, ...]


class Data(NamedTuple):
    domain: str
    examples: Artifact
    lexicon: LexiconInputs
    annotated: list[Artifact]
    """Drafts and reviews with the annotator's labels, if the recipe has any."""


def check_models(recipe: Recipe) -> None:
    """Refuse a recipe whose last stages cannot run, before the first."""
    for settings in (recipe.prompting, recipe.parser, recipe.packaging):
        revisions_of(settings)


def generate_data(domain: str, recipe: Recipe, seed: int, reviews: Reviews | None = None) -> Data:
    subject.set(domain)
    aspects = generation.aspect_prompting(domain, recipe.prompting, recipe.aspects)
    opinions = generation.opinion_prompting(domain, aspects, recipe.prompting, recipe.opinions)
    if recipe.verify:
        opinions = generation.opinion_verification(aspects, opinions, recipe.annotation.model)
    lexicon = LexiconInputs(aspects=aspects, opinions=opinions)

    annotated = _annotated_text(domain, aspects, recipe, seed, reviews)
    sentences = _kernel_sentences(domain, lexicon.model_copy(update={"labelled": annotated}), recipe.kernels, seed)
    supplemented = _context_supplement(domain, lexicon, recipe, seed)
    if recipe.verify and supplemented:
        supplemented = [generation.context_verification(supplemented, recipe.pipeline)]
    variants = _variants(domain, lexicon.model_copy(update={"labelled": annotated}), recipe, seed) if annotated else []
    examples = generation.assembly(domain, supplemented + sentences + annotated + variants)
    return Data(domain, examples, lexicon, annotated)


def train_model(data: Sequence[Data], recipe: Recipe, seed: int, labels: Sequence[Path] = ()) -> Artifact:
    domains = tuple(part.domain for part in data)
    subject.set(" + ".join(domains))
    graphs = [_graphs([part.examples], recipe) for part in data]
    network = learning.training(graphs, recipe.parser, recipe.training, seed)

    rates = recipe.training.model_dump(include={"learning_rate", "encoder_learning_rate"})
    gentler = recipe.training.model_copy(
        update={name: rate * recipe.self_training.rate for name, rate in rates.items()}
    )
    for number in range(1, 1 + recipe.self_training.rounds * any(part.annotated for part in data)):
        graphs = [_relabelled_graphs(part, network, recipe, seeds.derive(seed, "round", number)) for part in data]
        network = learning.training(graphs, network, gentler, seed + number)

    if labels:
        labelled = _graphs([learning.label_reading(list(labels))], recipe)
        network = learning.training([labelled], network, recipe.fine_tuning, seed)
    return _package(network, graphs, domains, recipe, seed)


def train_on_labels(domain: str, labels: Path, recipe: Recipe, seed: int) -> Artifact:
    """The same parser with no generated data. So few sentences need as many epochs as fine-tuning has."""
    subject.set(domain)
    graphs = [_graphs([learning.label_reading([labels])], recipe)]
    longer = {
        name: max(getattr(s, name) for s in (recipe.training, recipe.fine_tuning)) for name in ("epochs", "patience")
    }
    network = learning.training(graphs, recipe.parser, recipe.training.model_copy(update=longer), seed)
    return _package(network, graphs, (domain,), recipe, seed)


def _graphs(examples: list[Artifact], recipe: Recipe) -> Artifact:
    return learning.graph_annotation(examples, recipe.pipeline if recipe.heads == "parsed" else "")


def _package(
    network: Artifact, graphs: list[Artifact], domains: tuple[str, ...], recipe: Recipe, seed: int
) -> Artifact:
    topics = learning.topic_encoding(recipe.packaging.topic_encoder)
    held_out = recipe.training.held_out
    return learning.packaging(network, graphs, topics, held_out, recipe.packaging, domains, recipe.name, seed)


def _annotated_text(
    domain: str, aspects: Artifact, recipe: Recipe, seed: int, reviews: Reviews | None
) -> list[Artifact]:
    settings = recipe.drafting
    shards = [
        (settings.model_copy(update={"drafts": size, "prompts": (prompt,)}), seeds.derive(seed, "drafting", number))
        for number, (prompt, size) in enumerate(draft_shards(settings))
    ]
    drafts = generation.drafting.map([generation.drafting.bind(domain, aspects, *shard) for shard in shards])
    own = [generation.review_sampling(*reviews, recipe.annotation.review_sentences, seed)] if reviews else []
    if not drafts and not own:
        return []
    pipeline = recipe.annotation.pipeline or recipe.pipeline
    return [generation.annotation(aspects, drafts, own, recipe.annotation.model, pipeline)]


def draft_shards(settings: DraftSettings) -> Iterator[tuple[str, int]]:
    """Each shard's prompt, whose key-value cache its drafts share, and its size. Every prompt gets an equal share."""
    for number, prompt in enumerate(settings.prompts):
        share = len(range(number, settings.drafts, len(settings.prompts)))
        yield from ((prompt, min(settings.shard_size, share - start)) for start in range(0, share, settings.shard_size))


def _kernel_sentences(domain: str, lexicon: LexiconInputs, settings: KernelSettings, seed: int) -> list[Artifact]:
    if not settings.sentences and not settings.opinion_free:
        return []
    return [generation.kernel_filling(domain, lexicon, with_sets(settings), seed)]


def _variants(domain: str, lexicon: LexiconInputs, recipe: Recipe, seed: int) -> list[Artifact]:
    if not recipe.substitution.variants:
        return []
    # The new words come from phrases of the extended set, whichever kernels the recipe uses.
    settings = recipe.kernels.model_copy(update={"sets": ("paper", "extended"), "sentences": 0, "opinion_free": 0})
    grammar, own_seed = with_sets(settings), seeds.derive(seed, "substitution")
    return [generation.substitution(domain, lexicon, grammar, recipe.substitution.variants, own_seed)]


def _context_supplement(domain: str, lexicon: LexiconInputs, recipe: Recipe, seed: int) -> list[Artifact]:
    # A shard's key holds its own size and no total, so a larger data set reuses the shards of a smaller one.
    grammar = with_sets(recipe.kernels.model_copy(update={"sentences": 0, "opinion_free": 0}))
    made = []
    for stage, count in ((generation.prefix_filling, "prefixed"), (generation.kernel_merging, "merged")):
        shards = [
            (recipe.context.model_copy(update={"prefixed": 0, "merged": 0, count: size}), shard_seed)
            for size, shard_seed in _shards(getattr(recipe.context, count), recipe.context.shard_size, seed, count)
        ]
        made += stage.map([stage.bind(domain, lexicon, grammar, *shard) for shard in shards])
    return made


def _relabelled_graphs(data: Data, network: Artifact, recipe: Recipe, seed: int) -> Artifact:
    """A round of self-training sees the text with new labels, and kernel sentences that it has not seen before."""
    relabelled = [learning.relabelling(network, annotated) for annotated in data.annotated]
    count = recipe.self_training.sentences
    free = count * recipe.kernels.opinion_free // max(recipe.kernels.sentences, 1)
    settings = recipe.kernels.model_copy(update={"sentences": count, "opinion_free": free})
    sentences = _kernel_sentences(data.domain, data.lexicon.model_copy(update={"labelled": relabelled}), settings, seed)
    return _graphs(sentences + relabelled, recipe)


def _shards(total: int, size: int, seed: int, purpose: str) -> Iterator[tuple[int, int]]:
    """Each shard's size and seed."""
    return ((min(size, total - start), seeds.derive(seed, purpose, start)) for start in range(0, total, size))
