"""From a domain's name to a data set, a model and its scores."""

from collections.abc import Sequence
from pathlib import Path

from promptaste.evaluation import gate
from promptaste.evaluation.gold import gold_texts, locate_gold, read_gold, score_model
from promptaste.extraction.folder import check_destination, copy_model, open_model
from promptaste.files import check_output, write_text
from promptaste.flows.factory_flow import factory_flow
from promptaste.flows.pipeline import (
    Reviews,
    check_models,
    data_set_of,
    general_model,
    generate_data,
    prepare_lessons,
    train_model,
)
from promptaste.formats import data_set, hub_folder
from promptaste.formats.hub_card import Making
from promptaste.grammar.lexicon import aspect_texts
from promptaste.recipes import load_recipe
from promptaste.reviews.reader import ReviewTable
from promptaste.schemas.errors import PromptasteError
from promptaste.schemas.lexicon import Aspect
from promptaste.schemas.manifest import Artifact
from promptaste.schemas.model import GENERAL, Decision, Version
from promptaste.schemas.recipe import Recipe
from promptaste.schemas.scores import Evaluation
from promptaste.schemas.triplets import Example
from promptaste.store.artifacts import drops_of, folder_of, lineage, rows
from promptaste.store.home import domain_name, slug
from promptaste.store.pruning import lease
from promptaste.store.versions import DATA_CARD_FILE, Versions
from promptaste.tasks import learning, story
from promptaste.tasks.stage import retried

ASKED = Decision(promoted=True, reasons=("Promoted on request, so no gate applies",))


@factory_flow("generate {domain}")
def generate(
    domain: str,
    out: Path,
    recipe: str | Path | Recipe = "default",
    reviews: Path | None = None,
    text_columns: Sequence[str] = (),
    seed: int = 0,
    include_reviews: bool = False,
) -> Artifact:
    """Write a domain's data set to a folder to publish, or to a .parquet, .jsonl or ASTE-V2 .txt file and its card.

    A folder has rows from `reviews` only with `include_reviews`.
    """
    name, settings, own = domain_name(domain), load_recipe(recipe), _reviews(reviews, text_columns)
    if include_reviews and not own:
        raise PromptasteError("There are no reviews to include. Name their file with --reviews.")
    as_folder = hub_folder.is_folder(out)
    if as_folder:
        hub_folder.check_hub_folder(out)
    else:
        check_output(out, data_set.SUFFIXES, [reviews] if reviews else [])
        data_set.check_card(out.with_suffix(".card.md"))
    if as_folder and not include_reviews:
        own = None  # Reviews shape no generated row, so they need not be read, let alone sent to a labeller.
    with lease():
        examples = data_set_of([generate_data(name, settings, seed, own)], settings, seed)
        story.show_data(name, examples)
        if as_folder:
            making = Making(name, settings.name, seed, settings.data_set.select, _sources(examples), drops_of(examples))
            hub_folder.write_hub_folder(out, list(rows(Example, examples)), making)
        else:
            data_set.export_data_set(out, rows(Example, examples))
            write_text(out.with_suffix(".card.md"), (folder_of(examples) / DATA_CARD_FILE).read_text(encoding="utf-8"))
    return examples


def _sources(examples: Artifact) -> dict[str, str]:
    """The models and the corpus, without the package's lists and the user's file."""
    plans = (manifest.plan for manifest in lineage(examples).values() if manifest.plan.stage != "review-sampling")
    return {name: revision for plan in plans for name, revision in plan.revisions.items() if not name.endswith(".toml")}


@factory_flow("build {domain}")
def build(
    domain: str,
    recipe: str | Path | Recipe = "default",
    reviews: Path | None = None,
    text_columns: Sequence[str] = (),
    gold: Sequence[str | Path] = (),
    seed: int = 0,
    out: Path | None = None,
    merge: Sequence[str] = (),
    labels: Sequence[Path] = (),
    gate_tolerance: float | None = None,
    promote: bool = False,
) -> Version:
    """Build a version of a domain. It becomes current if it passes the gate, or with `promote`.

    A `gate_tolerance` chooses the gate of scheduled runs.
    """
    domains = [domain_name(each) for each in (domain, *merge)]
    settings, own = load_recipe(recipe), _reviews(reviews, text_columns)
    _check_inputs(settings, gold, labels, out)
    name = " + ".join(domains)
    is_general = slug(name) == GENERAL
    if is_general and (own or labels or not settings.general.written):
        raise PromptasteError(
            "The general model learns from the written corpus alone, which the paper's recipes leave out. "
            "To use those, --reviews or --labels, name a domain, such as hotel."
        )
    with lease():
        if is_general:
            model, examples, aspects = *general_model(settings, seed), None
        else:
            lessons = prepare_lessons(own, settings, seed)
            data = [generate_data(each, settings, seed, None if lessons else own) for each in domains]
            examples, aspects = data_set_of(data, settings, seed), data[0].lexicon.aspects
            story.show_data(name, examples)
            model = train_model(data, settings, seed, labels, lessons)
        scores = [learning.read_evaluation(learning.evaluation(model, locate_gold(g), str(g))) for g in gold]
        versions = Versions(name)
        version = versions.publish(
            model,
            examples,
            scores,
            lambda: ASKED if promote else _decide(versions, model, aspects, scores, gate_tolerance),
        )
        story.show_version(name, version)
        if out:
            copy_model(versions.folder(version.number), out)
            open_model(out).extract([next(rows(Example, examples)).text])
    return version


def _reviews(file: Path | None, text_columns: Sequence[str]) -> Reviews | None:
    return Reviews(file, tuple(ReviewTable(file, text_columns).text_columns)) if file else None


def _check_inputs(recipe: Recipe, gold: Sequence[str | Path], labels: Sequence[Path], out: Path | None) -> None:
    """What only the last stages read is checked before the first."""
    retried(lambda: check_models(recipe), "model-check", "Checking the recipe's models")()
    scored = {text for name in gold for text in gold_texts(name)}
    if shared := scored & {example.text for file in labels for example in read_gold(file)}:
        raise PromptasteError(
            f"{len(shared)} texts are in both the labels and the gold. Scores on them would be false."
        )
    if out:
        check_destination(out)


def _decide(
    versions: Versions, model: Artifact, aspects: Artifact | None, scores: Sequence[Evaluation], tolerance: float | None
) -> Decision:
    new, current = gate.Contender(open_model(folder_of(model)), scores), None
    if number := versions.incumbent():
        extractor = open_model(versions.folder(number))
        current = gate.Contender(extractor, [score_model(extractor, each.gold, each.gold) for each in scores])
    if tolerance is None or aspects is None:
        return gate.by_hand(new, current)
    return gate.scheduled(new, current, aspect_texts(rows(Aspect, aspects)), tolerance)
