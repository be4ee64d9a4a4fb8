"""What a build shows in the Prefect UI."""

import json

from prefect.artifacts import create_markdown_artifact

from promptaste.markdown import escape, table
from promptaste.schemas.manifest import Artifact
from promptaste.schemas.model import Version
from promptaste.store.artifacts import folder_of, lineage
from promptaste.store.home import slug
from promptaste.store.versions import DATA_CARD_FILE
from promptaste.tasks.learning import HISTORY_FILE


def _show(domain: str, kind: str, markdown: str) -> None:
    create_markdown_artifact(markdown, key=f"{slug(domain)}-{kind}", description=kind.replace("-", " ").capitalize())


def show_data(domain: str, data: Artifact) -> None:
    _show(domain, "data-card", (folder_of(data) / DATA_CARD_FILE).read_text(encoding="utf-8"))


def show_version(domain: str, version: Version) -> None:
    _show(domain, "training-curve", _training_curve(version.model))
    if version.evaluations:
        rows = [
            (evaluation.gold, measure, *(f"{value:.1f}" for value in (score.precision, score.recall, score.f1)))
            for evaluation in version.evaluations
            for measure, score in evaluation.scores.items()
        ]
        _show(domain, "scores", table(["Gold", "Measure", "Precision", "Recall", "F1"], rows))
    verdict = "is now current" if version.decision.promoted else "was not promoted"
    reasons = "\n".join(f"- {escape(reason)}" for reason in version.decision.reasons)
    _show(domain, "gate-decision", f"## Version {version.number} {verdict}\n\n{reasons}")


def _training_curve(model: Artifact) -> str:
    rounds = [
        Artifact(stage=m.plan.stage, key=key, digest="") for key, m in lineage(model).items() if HISTORY_FILE in m.files
    ]
    sections = []
    for number, artifact in enumerate(rounds, start=1):
        history = json.loads((folder_of(artifact) / HISTORY_FILE).read_bytes())
        losses, agreement = history["loss"], ", ".join(f"{value:.0f}" for value in history["agreement"])
        size = -(-len(losses) // 12)
        means = [sum(part) / len(part) for part in (losses[i : i + size] for i in range(0, len(losses), size))]
        rows = [(i * size, f"{mean:.3f}", "\u2588" * round(30 * mean / max(means))) for i, mean in enumerate(means)]
        note = f"Agreement with held-out training labels after each epoch, which is not accuracy: {agreement}."
        sections.append(f"## {number}. {artifact.stage}\n\n{table(['From step', 'Loss', ''], rows)}\n\n{note}")
    return "\n\n".join(sections)
