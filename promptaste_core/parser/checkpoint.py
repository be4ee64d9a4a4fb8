"""A training run's state on disk, from which it continues exactly."""

import logging
import os
import time
from dataclasses import asdict, dataclass, field
from io import BytesIO
from pathlib import Path
from pickle import UnpicklingError

import torch

from promptaste.files import atomic_path
from promptaste.parser.network import Network

CHECKPOINT_SECONDS = float(os.environ.get("PROMPTASTE_CHECKPOINT_SECONDS", "20"))
SAVING_SHARE = 0.05
"""A large network is saved less often, so that saving takes at most this share of the time."""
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


class Checkpoint:
    def __init__(self, path: Path, network: Network, optimiser: torch.optim.Optimizer) -> None:
        self.path, self.network, self.optimiser = path, network, optimiser
        self.best: dict[str, torch.Tensor] = {}
        self.losses: list[torch.Tensor] = []
        """Those of the latest steps, still on the device: reading each at once would wait for it at every step."""
        self._due = time.monotonic() + CHECKPOINT_SECONDS

    def trainable(self) -> dict[str, torch.Tensor]:
        return {name: p.detach() for name, p in self.network.parser.named_parameters() if p.requires_grad}

    def record_losses(self, history: History) -> None:
        if self.losses:
            history.loss += [round(loss, 4) for loss in torch.stack(self.losses).tolist()]
            self.losses.clear()

    def save_if_due(self, history: History) -> None:
        if (started := time.monotonic()) < self._due:
            return
        self.record_losses(history)
        on_gpu = self.network.device.type == "cuda"
        state = {
            "weights": self.trainable(),
            "best": self.best,
            "optimiser": self.optimiser.state_dict(),
            "history": asdict(history),
            "random": torch.get_rng_state(),
            "cuda_random": torch.cuda.get_rng_state(self.network.device) if on_gpu else None,
        }
        saved = BytesIO()  # torch's own writer hides a full disk's OSError.
        torch.save(state, saved)
        with atomic_path(self.path) as partial:
            partial.write_bytes(saved.getbuffer())
        now = time.monotonic()
        self._due = now + max(CHECKPOINT_SECONDS, (now - started) / SAVING_SHARE)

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
