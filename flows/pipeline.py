"""The method, stage by stage."""

from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from promptaste import seeds
from promptaste.flows.endpoints import ask_endpoints
from promptaste.flows.general import General, graphs_of, learn_general, teacher_of
from promptaste.grammar.sets import with_sets
from promptaste.recipes import load_recipe
from promptaste.schemas.manifest import Artifact, LexiconInputs
from promptaste.schemas.model import GENERAL
from promptaste.schemas.recipe import DataSetSettings, DistillationSettings, DraftSettings, KernelSettings, Recipe
from promptaste.tasks import generation, learning
from promptaste.tasks.revisions import revisions_of
from promptaste.tasks.stage import subject


class Reviews(NamedTuple):
    file: Path
    text_columns: tuple[str, ...]


class Data(NamedTuple):
    domain: str
    examples: Artifact
    """What training reads, drills included."""
    lexicon: LexiconInputs
    drafts: list[Artifact]
    """Generated free text with its labels, from the local writer and from an endpoint."""
    labelled_reviews: list[Artifact]
    general: General | None


class Lessons(NamedTuple):
    teacher: Artifact
    sentences: Artifact
    """Of the user's reviews."""
    settings: DistillationSettings


def check_models(recipe: Recipe) -> None:
    """Refuse a recipe whose last stages cannot run, before the first."""
    for settings in (recipe.prompting, recipe.parser, recipe.packaging):
        revisions_of(settings)


def generate_data(domain: str, recipe: Recipe, seed: int, reviews: Reviews | None = None) -> Data:
    subject.set(domain)
    aspects = generation.aspect_prompting(domain, recipe.prompting, recipe.aspects)
    sampled = [generation.review_sampling(*reviews, recipe.labelling.review_sentences, seed)] if reviews else []
    written, own = ask_endpoints(domain, aspects, sampled, recipe, seed)
    opinions = generation.opinion_prompting(domain, aspects, recipe.prompting, recipe.opinions)
    drafts = _drafts(domain, aspects, recipe.drafting, seed)

    general = learn_general(recipe) if recipe.general.written else None
    labeller = cache(lambda: _labeller(general))
    drafts = [generation.labelling(labeller(), text) for text in drafts] + written
    own = own or [generation.labelling(labeller(), text) for text in sampled]
    if recipe.verify:
        opinions = generation.opinion_verification(labeller(), opinions)
    lexicon = LexiconInputs(aspects=aspects, opinions=opinions)

    # The user's words stay out of the generated rows, which cards and logs show.
    sentences = _kernel_sentences(domain, lexicon.model_copy(update={"labelled": drafts}), recipe.kernels, seed)
    supplemented = _context_supplement(domain, lexicon, recipe, seed)
    if recipe.verify and supplemented:
        supplemented = [generation.context_verification(labeller(), supplemented)]
    examples = generation.assembly(domain, supplemented + sentences + drafts + own)
    return Data(domain, examples, lexicon, drafts, own, general)


def data_set_of(data: Sequence[Data], recipe: Recipe, seed: int) -> Artifact:
    """What a build stores, shows and exports."""
    parts = [_selected(part, recipe.data_set, seed) for part in data]
    return generation.assembly(" + ".join(part.domain for part in data), parts) if len(parts) > 1 else parts[0]


def _selected(data: Data, settings: DataSetSettings, seed: int) -> Artifact:
    if not settings.select:
        return data.examples
    subject.set(data.domain)
    network = _labeller(data.general)
    return generation.selection(data.domain, data.examples, data.lexicon.aspects, network, settings.rows, seed)


def _labeller(general: General | None) -> Artifact:
    """The paper's recipes have no general network, and borrow the default's only for what they are asked to add."""
    return (general or learn_general(load_recipe("default"))).network


def train_model(
    data: Sequence[Data], recipe: Recipe, seed: int, labels: Sequence[Path] = (), lessons: Lessons | None = None
) -> Artifact:
    domains, general = tuple(part.domain for part in data), data[0].general
    subject.set(" + ".join(domains))
    examples = [made for part in data for made in (part.examples, *_variants(part, recipe, seed))]
    replayed = general.replay(recipe.general.replay, seed) if general else []
    graphs = graphs_of(examples + replayed, recipe)
    network = learning.training([graphs], general.network if general else recipe.parser, recipe.training, seed)
    if lessons:
        network = _distil(network, lessons, general, recipe, seed)
    if labels:
        labelled = graphs_of([learning.label_reading(list(labels))], recipe)
        network = learning.training([labelled], network, recipe.fine_tuning, seed)
    return _package(network, graphs, recipe.training.held_out, domains, recipe, seed)


def prepare_lessons(reviews: Reviews | None, recipe: Recipe, seed: int) -> Lessons | None:
    """None if there are no reviews, or no network to teach on them."""
    teacher, settings = teacher_of(recipe), recipe.distillation
    if not (reviews and teacher and settings):
        return None
    subject.set(GENERAL)
    sampled = generation.review_sampling(*reviews, settings.sampled, seed)
    return Lessons(learn_general(teacher).network, sampled, settings)


def _distil(student: Artifact, lessons: Lessons, general: General | None, recipe: Recipe, seed: int) -> Artifact:
    settings = lessons.settings
    graphs = [learning.distillation(lessons.teacher, student, lessons.sentences, settings.taught)]
    if general and settings.replay:
        graphs.append(graphs_of(general.replay(settings.replay, seeds.derive(seed, "distillation")), recipe))
    return learning.training(graphs, student, settings.training, seed)


def general_model(recipe: Recipe, seed: int) -> tuple[Artifact, Artifact]:
    """The general network as a model, and the corpus as its data set."""
    subject.set(GENERAL)
    general = learn_general(recipe)
    model = _package(general.network, general.graphs, recipe.general.training.held_out, (GENERAL,), recipe, seed)
    return model, generation.assembly(GENERAL, [general.written])


def train_on_labels(domain: str, labels: Path, recipe: Recipe, seed: int) -> Artifact:
    """The same parser with no generated data. So few sentences need as many epochs as fine-tuning has."""
    subject.set(domain)
    graphs = graphs_of([learning.label_reading([labels])], recipe)
    longer = {
        name: max(getattr(s, name) for s in (recipe.training, recipe.fine_tuning)) for name in ("epochs", "patience")
    }
    network = learning.training([graphs], recipe.parser, recipe.training.model_copy(update=longer), seed)
    return _package(network, graphs, recipe.training.held_out, (domain,), recipe, seed)


def _package(
    network: Artifact, graphs: Artifact, held_out: float, domains: tuple[str, ...], recipe: Recipe, seed: int
) -> Artifact:
    topics = learning.phrase_training(recipe.packaging.topic_encoder, recipe.packaging.clauses)
    return learning.packaging(network, [graphs], topics, held_out, recipe.packaging, domains, recipe.name, seed)


def _drafts(domain: str, aspects: Artifact, settings: DraftSettings, seed: int) -> list[Artifact]:
    shards = [
        (settings.model_copy(update={"drafts": size, "prompts": (prompt,)}), seeds.derive(seed, "drafting", number))
        for number, (prompt, size) in enumerate(draft_shards(settings))
    ]
    drafts = generation.drafting.map([generation.drafting.bind(domain, aspects, *shard) for shard in shards])
    return [generation.draft_splitting(drafts)] if drafts else []


def draft_shards(settings: DraftSettings) -> Iterator[tuple[str, int]]:
    """Each shard's prompt, whose key-value cache its drafts share, and its size. Every prompt gets an equal share."""
    for number, prompt in enumerate(settings.prompts):
        share = len(range(number, settings.drafts, len(settings.prompts)))
        yield from ((prompt, min(settings.shard_size, share - start)) for start in range(0, share, settings.shard_size))


def _kernel_sentences(domain: str, lexicon: LexiconInputs, settings: KernelSettings, seed: int) -> list[Artifact]:
    if not settings.sentences and not settings.opinion_free:
        return []
    return [generation.kernel_filling(domain, lexicon, with_sets(settings), seed)]


def _variants(data: Data, recipe: Recipe, seed: int) -> list[Artifact]:
    lexicon = data.lexicon.model_copy(update={"labelled": data.drafts + data.labelled_reviews})
    if not (recipe.substitution.variants and lexicon.labelled):
        return []
    # The new words come from phrases of the extended set, whichever kernels the recipe uses.
    settings = recipe.kernels.model_copy(update={"sets": ("paper", "extended"), "sentences": 0, "opinion_free": 0})
    grammar, own_seed = with_sets(settings), seeds.derive(seed, "substitution")
    return [generation.substitution(data.domain, lexicon, grammar, recipe.substitution.variants, own_seed)]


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


def _shards(total: int, size: int, seed: int, purpose: str) -> Iterator[tuple[int, int]]:
    """Each shard's size and seed."""
    return ((min(size, total - start), seeds.derive(seed, purpose, start)) for start in range(0, total, size))
