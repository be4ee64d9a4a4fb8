"""The paper's experiments (sections 5 and 6), from the stages that builds use."""

from pathlib import Path

from promptaste.evaluation.gold import BENCHMARKS, SPLITS, benchmark_file, read_gold
from promptaste.files import check_folder
from promptaste.flows.factory_flow import factory_flow
from promptaste.flows.pipeline import check_models, generate_data, train_model, train_on_labels
from promptaste.recipes import load_recipe, vary
from promptaste.reproduction import experiments
from promptaste.reproduction.experiments import LAPTOP, MERGED, NO_CONTRAST, NO_PREFIX, RESTAURANT, SUPERVISED
from promptaste.reproduction.sampling import sample_aspects, sample_opinions
from promptaste.schemas.manifest import Artifact
from promptaste.schemas.recipe import Recipe
from promptaste.schemas.scores import Evaluation
from promptaste.store.pruning import lease
from promptaste.tasks import learning
from promptaste.tasks.generation import read_lexicon


@factory_flow("reproduce the paper")
def reproduce(
    out: Path, recipe: str | Path | Recipe = "paper-cpu", gold_dir: Path | None = None, seed: int = 0
) -> Path:
    """Write the paper's tables and figures to `out`, and return the page that holds them. No version is published."""
    from promptaste.reproduction.page import write_reproduction

    settings = load_recipe(recipe)
    check_models(settings)
    files = {(name, split): benchmark_file(name, split, gold_dir) for name in BENCHMARKS for split in SPLITS}
    gold = {name: [example for split in SPLITS for example in read_gold(files[name, split])] for name in BENCHMARKS}
    check_folder(out)

    def score(model: Artifact, *names: str) -> dict[str, Evaluation]:
        return {name: learning.read_evaluation(learning.evaluation(model, files[name, "test"], name)) for name in names}

    with lease():
        data = {domain: generate_data(domain, settings, seed) for domain in (RESTAURANT, LAPTOP)}
        parts = {domain: [part] for domain, part in data.items()} | {MERGED: list(data.values())}
        scores = {name: score(train_model(part, settings, seed), *BENCHMARKS) for name, part in parts.items()}
        for name, changes in experiments.ABLATIONS.items():
            varied = vary(settings, **changes)
            data[name] = generate_data(RESTAURANT, varied, seed)
            scores[name] = score(train_model([data[name]], varied, seed), experiments.ABLATION_FILE)
        scores[SUPERVISED] = {}
        for name in BENCHMARKS:
            scores[SUPERVISED] |= score(train_on_labels(name, files[name, "train"], settings, seed), name)
        lexicons = {name: read_lexicon(data[name].lexicon) for name in (RESTAURANT, LAPTOP, NO_PREFIX, NO_CONTRAST)}

    aspects = {name: sample_aspects(lexicons[name], settings.kernels, seed) for name in (RESTAURANT, LAPTOP, NO_PREFIX)}
    opinions = {name: sample_opinions(lexicons[name], settings.kernels, seed) for name in (RESTAURANT, NO_CONTRAST)}
    return write_reproduction(experiments.Outcomes(settings.name, seed, scores, gold, aspects, opinions), out)
