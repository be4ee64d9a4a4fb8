"""The stages from a data set to a scored model."""

import json
import random
import shutil
from pathlib import Path

from promptaste.extraction.extractor import EXTRACTION_VERSION
from promptaste.grouping.theme_examples import EXAMPLES
from promptaste.schemas.graph import Graph
from promptaste.schemas.manifest import Artifact
from promptaste.schemas.model import Origin
from promptaste.schemas.recipe import PackagingSettings, ParserSettings, TrainingSettings
from promptaste.schemas.scores import Evaluation
from promptaste.schemas.sources import HubModel, Pipeline
from promptaste.schemas.triplets import Example
from promptaste.store.artifacts import Output, folder_of, lineage, read_manifest, rows
from promptaste.tasks import models
from promptaste.tasks.stage import stage
from promptaste.text.sentences import distinct
from promptaste.writing.phrases import CLAUSES

HISTORY_FILE = "history.json"
EVALUATION_FILE = "evaluation.json"
CALIBRATION_SENTENCES = 400


@stage(version=3)
def graph_annotation(out: Output, examples: list[Artifact], pipeline: Pipeline) -> None:
    from promptaste.graph.annotation import annotate_graphs

    out.write(Graph, annotate_graphs(list(rows(Example, *examples)), pipeline, out.drops))


@stage(version=3, on_gpu=True)
def training(
    out: Output, graphs: list[Artifact], start: Artifact | ParserSettings, settings: TrainingSettings, seed: int
) -> None:
    """`start` is a trained network to go on with, or the settings of a new one."""
    from promptaste.parser.network import Network
    from promptaste.parser.training import train

    models.release()
    network = models.network(start) if isinstance(start, Artifact) else Network.pretrained(start, models.device(), seed)
    history = train(network, list(rows(Graph, *graphs)), settings, seed, out.scratch)
    network.save(out.folder)
    out.counts.update({"steps": history.step, "resumed at step": history.resumed_at})
    curve = {"loss": history.loss, "agreement": history.agreement}
    (out.folder / HISTORY_FILE).write_text(json.dumps(curve), encoding="utf-8")


@stage(version=3, on_gpu=True)
def distillation(out: Output, teacher: Artifact, student: Artifact, reviews: Artifact, count: int) -> None:
    from promptaste.labelling.by_network import least_sure, teach

    chosen = least_sure(models.network(student), list(distinct(rows(Example, reviews), out.drops)), count)
    out.write(Graph, teach(models.network(teacher), chosen))


@stage(version=2)
def label_reading(out: Output, files: list[Path]) -> None:
    from promptaste.evaluation.gold import read_gold
    from promptaste.labelling.supplied import labelled_sentences

    texts = [example for file in files for example in read_gold(file)]
    out.counts["labelled texts"] = len(texts)
    out.write(Example, labelled_sentences(texts, out.drops))


@stage(version=1, on_gpu=True, reads=[CLAUSES, EXAMPLES])
def phrase_training(out: Output, encoder: HubModel, share: float) -> None:
    from promptaste.packaging.export import export_phrase_encoder

    export_phrase_encoder(encoder, share, models.device(), out.folder)


@stage(version=7)
def packaging(
    out: Output,
    network: Artifact,
    graphs: list[Artifact],
    topics: Artifact,
    held_out: float,
    settings: PackagingSettings,
    domains: tuple[str, ...],
    recipe: str,
    seed: int,
) -> None:
    from promptaste.lm.devices import pick_device
    from promptaste.packaging.package import choose_policy, package
    from promptaste.parser.network import Network
    from promptaste.parser.training import hold_out

    manifests = lineage(network, topics).values()
    labelled = sum(manifest.counts.get("labelled texts", 0) for manifest in manifests)
    sources = {name: revision for manifest in manifests for name, revision in manifest.plan.revisions.items()}
    own = max((m.counts["rows"] for m in manifests if m.plan.stage == "review-sampling"), default=0)
    origin = Origin(
        domains=domains, recipe=recipe, seed=seed, labelled_texts=labelled, review_sentences=own, sources=sources
    )
    examples = list(dict.fromkeys(graph.example for graph in hold_out(list(rows(Graph, *graphs)), held_out)[1]))
    examples = random.Random(seed).sample(examples, min(len(examples), CALIBRATION_SENTENCES))
    trained = Network.load(folder_of(network), pick_device("cpu"))
    for name in read_manifest(folder_of(topics)).files:
        shutil.copyfile(folder_of(topics) / name, out.folder / name)
    agreement = package(trained, examples, choose_policy(trained, examples, settings), origin, out.folder)
    out.counts["export agreement"] = int(agreement)


@stage(version=EXTRACTION_VERSION)
def evaluation(out: Output, model: Artifact, gold: Path, name: str) -> None:
    from promptaste.evaluation.gold import score_model
    from promptaste.extraction.folder import open_model

    scores = score_model(open_model(folder_of(model)), gold, name)
    (out.folder / EVALUATION_FILE).write_text(scores.model_dump_json(indent=2), encoding="utf-8")


def read_evaluation(artifact: Artifact) -> Evaluation:
    return Evaluation.model_validate_json((folder_of(artifact) / EVALUATION_FILE).read_bytes())
