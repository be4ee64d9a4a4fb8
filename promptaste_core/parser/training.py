"""Training with token-budget batches, early stopping on held-out data, and checkpoints that continue exactly."""

import math
import random
from collections.abc import Sequence
from pathlib import Path

import torch

from promptaste import progress, seeds
from promptaste.batches import of_similar_length
from promptaste.graph.runtime import predict_triplets
from promptaste.lm import devices
from promptaste.matching import match
from promptaste.parser.checkpoint import Checkpoint, History
from promptaste.parser.loss import GraphLoss
from promptaste.parser.network import Network
from promptaste.schemas.errors import PromptasteError
from promptaste.schemas.graph import Graph
from promptaste.schemas.model import Policy
from promptaste.schemas.recipe import TrainingSettings

WARM_UP = 0.08


def hold_out(graphs: Sequence[Graph], share: float) -> tuple[list[Graph], list[Graph]]:
    """Split by a hash of the text, so that a held-out sentence stays held out in every copy and every stage."""
    if len(graphs) < 2:
        raise PromptasteError(f"Training needs at least 2 sentences, but the recipe made {len(graphs)}.")
    draws = [seeds.derive(graph.example.text) % 10_000 / 10_000 for graph in graphs]
    limit = max(share, min(draws))
    return [g for g, d in zip(graphs, draws) if d > limit], [g for g, d in zip(graphs, draws) if d <= limit]


def train(network: Network, graphs: Sequence[Graph], settings: TrainingSettings, seed: int, scratch: Path) -> History:
    """Leave the best epoch's weights in `network`. A checkpoint in `scratch` is picked up where it stopped."""
    training, held_out = hold_out(graphs, settings.held_out)
    loss = GraphLoss(network, training, settings.label_weight)
    lengths = loss.encoded.lengths
    per_epoch = len(list(of_similar_length(lengths, range(len(training)), settings.batch_tokens)))
    total = per_epoch * settings.epochs
    optimiser = _optimiser(network, settings)
    peak_rates = [group["lr"] for group in optimiser.param_groups]
    if network.device.type == "cpu":  # The fused kernel's backward pass is the slower one there.
        network.parser.encoder.set_attn_implementation("eager")
    torch.manual_seed(seed)
    checkpoint = Checkpoint(scratch / "checkpoint.pt", network, optimiser)
    history = checkpoint.restore()
    while history.step < total and history.epochs_since_best < settings.patience:
        epoch, done = divmod(history.step, per_epoch)
        network.parser.train()
        for batch in _shuffled_batches(lengths, settings.batch_tokens, seeds.derive(seed, epoch))[done:]:
            if history.step % per_epoch:
                checkpoint.save_if_due(history)
            for group, peak in zip(optimiser.param_groups, peak_rates):
                group["lr"] = peak * min((history.step + 1) / math.ceil(WARM_UP * total), 1 - history.step / total)
            checkpoint.losses.append(backward(loss, batch))
            torch.nn.utils.clip_grad_norm_(network.parser.parameters(), 1.0, foreach=True)
            optimiser.step()
            optimiser.zero_grad()
            history.step += 1
            progress.report("Training", history.step, total)
        examples = [graph.example for graph in held_out]
        history.agreement.append(match(examples, predict_triplets(network, examples, Policy(threshold=0.5))).f1)
        if history.epochs_since_best == 0:
            checkpoint.best = {name: w.to("cpu", copy=True) for name, w in checkpoint.trainable().items()}
        checkpoint.record_losses(history)
        checkpoint.save_if_due(history)
    network.parser.load_state_dict(checkpoint.best, strict=False)
    return history


def backward(loss: GraphLoss, batch: Sequence[int]) -> torch.Tensor:
    """The batch's loss per word, with its gradients left in the parser. A batch that does not fit is read in parts."""
    size = len(batch)
    while True:
        try:
            parts = [batch[start : start + size] for start in range(0, len(batch), size)]
            return torch.stack([_backward_part(loss, part, loss.words(batch)) for part in parts]).sum()
        except torch.OutOfMemoryError:
            if size == 1:
                raise
        loss.network.parser.zero_grad()  # A backward pass that was cut short has added to some of them.
        size = math.ceil(size / 2)


def _backward_part(loss: GraphLoss, part: Sequence[int], words: int) -> torch.Tensor:
    with devices.mixed_precision(loss.network.device):
        share = loss(part) / words
    share.backward()
    return share.detach()


def _shuffled_batches(lengths: Sequence[int], budget: int, seed: int) -> list[list[int]]:
    rng = random.Random(seed)
    batches = list(of_similar_length(lengths, rng.sample(range(len(lengths)), len(lengths)), budget))
    return rng.sample(batches, len(batches))


def _optimiser(network: Network, settings: TrainingSettings) -> torch.optim.Optimizer:
    encoder = network.parser.encoder
    encoder.requires_grad_(settings.encoder_learning_rate > 0)
    # Generated data holds few of a language's words. Frozen embeddings keep the others beside their synonyms.
    encoder.get_input_embeddings().requires_grad_(False)
    if settings.frozen_layers:
        layers = next(module for module in encoder.modules() if isinstance(module, torch.nn.ModuleList))
        encoder.requires_grad_(False)
        layers[settings.frozen_layers :].requires_grad_(settings.encoder_learning_rate > 0)
    trained = [(name, p) for name, p in network.parser.named_parameters() if p.requires_grad]
    groups = [
        {"params": [p for name, p in trained if name.startswith("encoder.")], "lr": settings.encoder_learning_rate},
        {"params": [p for name, p in trained if not name.startswith("encoder.")], "lr": settings.learning_rate},
    ]
    return torch.optim.AdamW([g for g in groups if g["params"]], weight_decay=settings.weight_decay, fused=True)
