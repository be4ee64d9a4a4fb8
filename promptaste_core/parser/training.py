"""Training with token-budget batches, early stopping on held-out data, and checkpoints that continue exactly."""

import logging
import math
import os
import random
import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from pickle import UnpicklingError

import torch

from promptaste import hub, progress, seeds
from promptaste.evaluation.scores import match
from promptaste.extraction.extractor import Runtime
from promptaste.files import atomic_path
from promptaste.graph.decoding import decode, without_overlaps
from promptaste.parser.inputs import token_batches
from promptaste.parser.loss import graph_loss
from promptaste.parser.network import Network
from promptaste.schemas.errors import PromptasteError
from promptaste.schemas.graph import Graph
from promptaste.schemas.recipe import TrainingSettings
from promptaste.schemas.triplets import Example, Triplet
from promptaste.words import split_words

CHECKPOINT_SECONDS = float(os.environ.get("PROMPTASTE_CHECKPOINT_SECONDS", "20"))
WARM_UP = 0.08
logger = logging.getLogger(__name__)


@dataclass
class History:
    """Agreement is F1 against held-out training labels. It selects the epoch, and is no measure of accuracy."""

    step: int = 0
    loss: list[float] = field(default_factory=list)
    agreement: list[float] = field(default_factory=list)
    resumed_at: int = 0

    @property
    def epochs_since_best(self) -> int:
        return len(self.agreement) - 1 - self.agreement.index(max(self.agreement)) if self.agreement else 0


def hold_out(graphs: Sequence[Graph], share: float) -> tuple[list[Graph], list[Graph]]:
    """Split by a hash of the text, so that a held-out sentence stays held out in every copy and every round."""
    if len(graphs) < 2:
        raise PromptasteError(f"Training needs at least 2 sentences, but the recipe made {len(graphs)}.")
    draws = [seeds.derive(graph.example.text) % 10_000 / 10_000 for graph in graphs]
    limit = max(share, min(draws))
    return [g for g, d in zip(graphs, draws) if d > limit], [g for g, d in zip(graphs, draws) if d <= limit]


def predict_triplets(network: Runtime, examples: Sequence[Example], threshold: float) -> list[list[Triplet]]:
    """For examples of one sentence each, such as the rows of a data set."""
    sentences = [split_words(example.text) for example in examples]
    predictions = network.predict([[word.form for word in words] for words in sentences])
    return [
        without_overlaps(decode(e.text, words, p, threshold)) for e, words, p in zip(examples, sentences, predictions)
    ]


def train(network: Network, graphs: Sequence[Graph], settings: TrainingSettings, seed: int, scratch: Path) -> History:
    """Leave the best epoch's weights in `network`. A checkpoint in `scratch` is picked up where it stopped."""
    training, held_out = hold_out(graphs, settings.held_out)
    lengths = [network.vocabulary.length(graph.words) for graph in training]
    per_epoch = len(list(token_batches(lengths, range(len(training)), settings.batch_tokens)))
    total = per_epoch * settings.epochs
    optimiser = _optimiser(network, settings)
    peak_rates = [group["lr"] for group in optimiser.param_groups]
    torch.manual_seed(seed)
    checkpoint = _Checkpoint(scratch / "checkpoint.pt", network, optimiser)
    history = checkpoint.restore()
    while history.step < total and history.epochs_since_best < settings.patience:
        epoch, done = divmod(history.step, per_epoch)
        network.parser.train()
        for batch in _shuffled_batches(lengths, settings.batch_tokens, seeds.derive(seed, epoch))[done:]:
            if history.step % per_epoch:
                checkpoint.save_if_due(history)
            for group, peak in zip(optimiser.param_groups, peak_rates):
                group["lr"] = peak * min((history.step + 1) / math.ceil(WARM_UP * total), 1 - history.step / total)
            with hub.mixed_precision(network.device):
                loss = graph_loss(
                    network, [training[i] for i in batch], settings.label_weight, settings.complaint_weight
                )
            loss.backward()
            torch.nn.utils.clip_grad_norm_(network.parser.parameters(), 1.0, foreach=True)
            optimiser.step()
            optimiser.zero_grad()
            history.loss.append(round(loss.item(), 4))
            history.step += 1
            progress.report("Training", history.step, total)
        examples = [graph.example for graph in held_out]
        history.agreement.append(match(examples, predict_triplets(network, examples, 0.5)).f1)
        if history.epochs_since_best == 0:
            checkpoint.best = {name: w.to("cpu", copy=True) for name, w in checkpoint.trainable().items()}
        checkpoint.save_if_due(history)
    network.parser.load_state_dict(checkpoint.best, strict=False)
    return history


def _shuffled_batches(lengths: Sequence[int], budget: int, seed: int) -> list[list[int]]:
    rng = random.Random(seed)
    batches = list(token_batches(lengths, rng.sample(range(len(lengths)), len(lengths)), budget))
    return rng.sample(batches, len(batches))


def _optimiser(network: Network, settings: TrainingSettings) -> torch.optim.Optimizer:
    encoder = network.parser.encoder
    encoder.requires_grad_(settings.encoder_learning_rate > 0)
    # Generated data holds few of a language's words. Frozen embeddings keep the others beside their synonyms.
    encoder.get_input_embeddings().requires_grad_(False)
    trained = [(name, p) for name, p in network.parser.named_parameters() if p.requires_grad]
    groups = [
        {"params": [p for name, p in trained if name.startswith("encoder.")], "lr": settings.encoder_learning_rate},
        {"params": [p for name, p in trained if not name.startswith("encoder.")], "lr": settings.learning_rate},
    ]
    return torch.optim.AdamW([g for g in groups if g["params"]], weight_decay=settings.weight_decay, fused=True)


class _Checkpoint:
    def __init__(self, path: Path, network: Network, optimiser: torch.optim.Optimizer) -> None:
        self.path, self.network, self.optimiser = path, network, optimiser
        self.best: dict[str, torch.Tensor] = {}
        self._saved_at = time.monotonic()

    def trainable(self) -> dict[str, torch.Tensor]:
        return {name: p.detach() for name, p in self.network.parser.named_parameters() if p.requires_grad}

    def save_if_due(self, history: History) -> None:
        if time.monotonic() - self._saved_at < CHECKPOINT_SECONDS:
            return
        on_gpu = self.network.device.type == "cuda"
        state = {
            "weights": self.trainable(),
            "best": self.best,
            "optimiser": self.optimiser.state_dict(),
            "history": asdict(history),
            "random": torch.get_rng_state(),
            "cuda_random": torch.cuda.get_rng_state(self.network.device) if on_gpu else None,
        }
        with atomic_path(self.path) as partial, partial.open("wb") as file:
            torch.save(state, file)
        self._saved_at = time.monotonic()

    def restore(self) -> History:
        if not self.path.exists():
            return History()
        try:
            state = torch.load(self.path, map_location="cpu", weights_only=True)
        except (RuntimeError, EOFError, OSError, UnpicklingError):
            logger.warning("The checkpoint is damaged, so training starts again.")
            return History()
        self.network.parser.load_state_dict(state["weights"], strict=False)
        self.optimiser.load_state_dict(state["optimiser"])
        self.best = state["best"]
        torch.set_rng_state(state["random"])
        if state["cuda_random"] is not None and self.network.device.type == "cuda":
            torch.cuda.set_rng_state(state["cuda_random"], self.network.device)
        history = History(**state["history"])
        history.resumed_at = history.step
        logger.info("Training continues from step %d.", history.step)
        return history
