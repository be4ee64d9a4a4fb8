"""Commands that make and score models."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

import promptaste
from promptaste.deployments.options import Domain, Model, RecipeName, Reviews, Seed, TextColumns, Threshold

app = Typer()


@contextmanager
def quiet_flow(recipe: str, *domains: str) -> Iterator[None]:
    """Check the quick things before a server starts, then show progress in place of Prefect's log."""
    from promptaste.deployments.terminal import progress_bars
    from promptaste.recipes import load_recipe
    from promptaste.store.home import domain_name
    from promptaste.tasks.local_server import start_early

    for domain in domains:
        domain_name(domain)
    load_recipe(recipe)
    start_early()
    os.environ.setdefault("PREFECT_LOGGING_LEVEL", "CRITICAL")
    os.environ.setdefault("PREFECT_INTERNAL_LOGGING_LEVEL", "CRITICAL")
    os.environ.setdefault("HF_HUB_VERBOSITY", "error")
    with progress_bars():
        yield


@app.command()
def build(
    domain: Domain,
    recipe: RecipeName = "default",
    reviews: Reviews = None,
    text_columns: TextColumns = None,
    gold: Annotated[list[str] | None, Option(help="Gold labels to score on: a file, or a name such as 14res.")] = None,
    seed: Seed = 0,
    out: Annotated[Path | None, Option(help="Also copy the model to this folder.")] = None,
    merge: Annotated[list[str] | None, Option(help="Another domain to train the same model on.")] = None,
    labels: Annotated[list[Path] | None, Option(help="Labelled texts to fine-tune on, in a gold format.")] = None,
    promote: Annotated[bool, Option("--promote", help="Make it current even if the current model is better.")] = False,
) -> None:
    """Generate a data set for a domain, and train an extractor on it."""
    from promptaste.deployments import terminal
    from promptaste.store.versions import Versions

    with quiet_flow(recipe, domain, *merge or ()):
        from promptaste import flows

        version = flows.build(
            domain,
            recipe,
            reviews,
            text_columns or [],
            gold or [],
            seed,
            out,
            merge or [],
            labels or [],
            promote=promote,
        )
    if not version.info.is_general:
        terminal.show_data(version.data)
    terminal.show_scores(version.evaluations)
    name = " + ".join(version.info.domains)
    terminal.out.print(f"\nVersion {version.number} of {name} is in {out or Versions(name).folder(version.number)}")
    terminal.show_decision(name, version)


@app.command()
def generate(
    domain: Domain,
    out: Annotated[Path, Option(help="A folder to publish, or a .parquet, .jsonl or ASTE-V2 .txt file.")],
    recipe: RecipeName = "default",
    reviews: Reviews = None,
    text_columns: TextColumns = None,
    seed: Seed = 0,
    include_reviews: Annotated[
        bool, Option("--include-reviews", help="Put sentences of --reviews into the folder too.")
    ] = False,
) -> None:
    """Generate a domain's data set, with its card."""
    from promptaste.deployments import terminal
    from promptaste.formats.hub_folder import CARD_FILE, is_folder

    with quiet_flow(recipe, domain):
        from promptaste import flows

        data = flows.generate(domain, out, recipe, reviews, text_columns or [], seed, include_reviews)
    terminal.show_data(data)
    card = out / CARD_FILE if is_folder(out) else out.with_suffix(".card.md")
    terminal.out.print(f"\nThe data set is in {out}, and its card in {card}")
    if reviews and is_folder(out) and not include_reviews:
        terminal.out.print("Your reviews are left out of it. To publish their sentences too, add --include-reviews.")


@app.command()
def reproduce(
    out: Annotated[Path, Option(help="The folder for the tables, the figures and their page.")],
    recipe: RecipeName = "paper-cpu",
    gold_dir: Annotated[Path | None, Option(help="A copy of ASTE-V2, in place of downloading it.")] = None,
    seed: Seed = 0,
) -> None:
    """Run the paper's experiments, and write its tables and figures with ours beside them."""
    from promptaste.deployments import terminal

    with quiet_flow(recipe):
        from promptaste import flows

        page = flows.reproduce(out, recipe, gold_dir, seed)
    terminal.out.print(f"\nThe tables and figures are in {out}. Open {page}")


@app.command()
def evaluate(
    model: Model,
    gold: Annotated[list[str], Argument(help="Files of labels or marked complaints, or names such as 14res.")],
    as_json: Annotated[bool, Option("--json", help="Print JSON.")] = False,
    threshold: Threshold = None,
) -> None:
    """Score a model against gold labels."""
    from promptaste.deployments.terminal import show_scores
    from promptaste.evaluation.gold import score_model

    extractor = promptaste.load(model, threshold)
    evaluations = [score_model(extractor, name, name) for name in gold]
    if as_json:
        print(json.dumps([evaluation.model_dump() for evaluation in evaluations], indent=2))
    else:
        show_scores(evaluations)
