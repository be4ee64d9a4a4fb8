"""A parser with its vocabulary: started from pretrained parts, saved, and loaded again."""

import csv
import json
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load_file, save
from tokenizers import normalizers

from promptaste.batches import of_similar_length
from promptaste.graph.inputs import ParserInputs, Vocabulary
from promptaste.graph.runtime import unpadded
from promptaste.lm import devices, hub
from promptaste.parser.model import Parser
from promptaste.schemas.errors import PromptasteError
from promptaste.schemas.graph import ANCHORS, NEGATIVE, Label
from promptaste.schemas.recipe import ParserSettings

WEIGHTS_FILE = "model.safetensors"
PARSER_FILE = "parser.json"
BATCHES_AT_ONCE, CHARACTERS_A_TOKEN = 4, 4
"""Sentences are sorted by length across this many batches, which keeps their padding small."""


@dataclass
class Network:
    parser: Parser
    vocabulary: Vocabulary
    rounded: bool = False
    """Whether predictions may use bfloat16, which is exact enough for labelling."""

    @classmethod
    def pretrained(cls, settings: ParserSettings, device: torch.device, seed: int) -> "Network":
        torch.manual_seed(seed)
        words, glove = _read_glove(Path(settings.glove)) if settings.glove else ([], None)
        depth = {"num_hidden_layers": settings.layers} if settings.layers else {}
        encoder = hub.pretrained("AutoModel", settings.encoder, dtype=torch.float32, **depth)
        tokenizer = hub.pretrained("AutoTokenizer", settings.encoder).backend_tokenizer
        # Letter case must not change a reading, whatever the encoder.
        tokenizer.normalizer = normalizers.Sequence([*filter(None, [tokenizer.normalizer]), normalizers.Lowercase()])
        return cls(Parser(_without_pooler(encoder), settings, glove).to(device), Vocabulary(tokenizer, words))

    @classmethod
    def load(cls, folder: Path, device: torch.device) -> "Network":
        from transformers import AutoConfig, AutoModel

        saved = json.loads((folder / PARSER_FILE).read_text(encoding="utf-8"))
        weights = load_file(folder / WEIGHTS_FILE)
        encoder = _without_pooler(AutoModel.from_config(AutoConfig.for_model(**saved["encoder"])))
        parser = Parser(encoder, ParserSettings.model_validate(saved["settings"]), weights.get("glove.weight"))
        parser.load_state_dict(weights)
        if bias := saved.get("complaint_bias"):
            parser.register_forward_hook(lambda _parser, _inputs, chances: _as_exported(chances, bias))
        return cls(parser.to(device).eval(), Vocabulary.load(folder))

    def save(self, folder: Path) -> None:
        encoder = {k: v for k, v in self.parser.encoder.config.to_dict().items() if not k.startswith("_")}
        saved = {"settings": self.parser.settings.model_dump(), "encoder": encoder}
        (folder / PARSER_FILE).write_text(json.dumps(saved, indent=2), encoding="utf-8")
        weights = {name: w.cpu().contiguous() for name, w in self.parser.state_dict().items()}
        (folder / WEIGHTS_FILE).write_bytes(save(weights))  # safetensors' own writer hides a full disk's OSError.
        self.vocabulary.save(folder)

    @property
    def device(self) -> torch.device:
        return self.parser.anchors.device

    @property
    def characters_at_once(self) -> int:
        return BATCHES_AT_ONCE * CHARACTERS_A_TOKEN * max(devices.inference_tokens(self.device), 4096)

    def tensors(self, inputs: ParserInputs) -> list[torch.Tensor]:
        return [devices.put(array, self.device) for array in inputs]

    @torch.inference_mode()
    def start(self, sentences: Sequence[Sequence[str]]) -> Iterator[np.ndarray]:
        """Each sentence's edge probabilities `[labels, nodes, nodes]`. A GPU may still be at work when it returns."""
        self.parser.eval()
        encoded = self.vocabulary.encode(sentences)

        def run(indices: Sequence[int]) -> torch.Tensor:
            with devices.mixed_precision(self.device) if self.rounded else nullcontext():
                return devices.fetch_later(self.parser(*self.tensors(encoded.padded(indices))))

        batches = of_similar_length(encoded.lengths, range(len(sentences)), devices.inference_tokens(self.device))
        return self._unpadded(sentences, [done for batch in batches for done in devices.within_memory(run, batch)])

    def _unpadded(
        self, sentences: Sequence[Sequence[str]], batches: Sequence[tuple[Sequence[int], torch.Tensor]]
    ) -> Iterator[np.ndarray]:
        devices.wait(self.device)
        yield from unpadded(sentences, [(indices, batch.numpy()) for indices, batch in batches])


def _as_exported(chances: torch.Tensor, bias: float) -> torch.Tensor:
    """A model of format 1 can state a bias on complaints' view-on edges, which its exported graph holds too."""
    edges = chances.sum(1, keepdim=True).clamp(1e-9, 1)
    negative = edges[:, :, NEGATIVE] / edges[:, :, :ANCHORS].sum(2)
    odds = (bias * negative[..., None] * chances[:, Label.VIEW_ON, None] / edges).exp()
    return chances * odds / (edges * odds + 1 - edges)


def _without_pooler(encoder: torch.nn.Module) -> torch.nn.Module:
    if getattr(encoder, "pooler", None) is not None:
        encoder.register_module("pooler", None)
    return encoder


def _read_glove(path: Path) -> tuple[list[str], torch.Tensor]:
    """The words, and their vectors after two zero rows: for padding and for unknown words."""
    import pandas as pd

    try:
        table = pd.read_csv(
            path, sep=" ", header=None, index_col=0, dtype={0: str}, quoting=csv.QUOTE_NONE, na_filter=False
        )
        vectors = torch.tensor(table.to_numpy(np.float32))
    except (OSError, ValueError) as error:
        raise PromptasteError(f"Cannot read GloVe vectors from {path}: {error}") from error
    return list(table.index), torch.nn.functional.pad(vectors, (0, 0, 2, 0))
