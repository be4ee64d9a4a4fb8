"""The graph parser (paper, section 4.2)."""

from typing import Any

import torch
from torch import nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

from promptaste.parser.aoi import AOI, TriAOI
from promptaste.parser.mean_field import mean_field
from promptaste.schemas.graph import ANCHORS, Label
from promptaste.schemas.recipe import ParserSettings

MAX_DISTANCE = 16
BIAS_GAIN = 10.0
"""Adam moves a weight by about the learning rate each step, and a bias has several nats to cover in a short run."""
FULL_ATTENTION = ("bert", "roberta")
"""Encoders in which every token attends to every other, so that padding is all that is masked."""


class Parser(nn.Module):
    """Its tensor arguments are those of `ParserInputs`."""

    def __init__(self, encoder: Any, settings: ParserSettings, glove: torch.Tensor | None = None) -> None:
        super().__init__()
        self.settings = settings
        self.encoder = encoder
        if not settings.encoder_dropout:
            for layer in encoder.modules():
                if isinstance(layer, nn.Dropout):
                    layer.p = 0.0
        size = settings.projection or encoder.config.hidden_size
        self.projection = nn.Linear(encoder.config.hidden_size, size) if settings.projection else nn.Identity()
        self.norm = nn.LayerNorm(size)
        self.glove = None if glove is None else nn.Embedding.from_pretrained(glove)
        size += 0 if glove is None else glove.shape[1]
        self.anchors = nn.Parameter(torch.randn(ANCHORS, size))
        self.lstm = None
        if layers := settings.lstm_layers:
            between = settings.lstm_dropout if layers > 1 else 0.0
            self.lstm = nn.LSTM(size, settings.lstm_size, layers, batch_first=True, dropout=between, bidirectional=True)
            size = 2 * settings.lstm_size
        self.dropout = nn.Dropout(settings.lstm_dropout if layers else 0.0)
        heads = settings.attention_heads
        self.edges = AOI(size, settings.edge_size, 1, heads, settings.edge_dropout, settings.rotary)
        self.labels = AOI(size, settings.label_size, len(Label), heads, settings.label_dropout, settings.rotary)
        self.second_order = None
        if settings.iterations:
            self.second_order = TriAOI(size, settings.second_order_size, heads, settings.edge_dropout)
        self.distance = nn.Embedding.from_pretrained(_distance_prior() / BIAS_GAIN, freeze=False)

    def forward(self, tokens: torch.Tensor, owners: torch.Tensor, words: torch.Tensor) -> torch.Tensor:
        """`[batch, labels, nodes, nodes]`: the chance that an edge exists and has that label."""
        edges, labels, allowed = self.scores(tokens, owners, words)
        return (edges.sigmoid() * allowed)[:, None] * labels.softmax(1)

    def scores(self, tokens: torch.Tensor, owners: torch.Tensor, words: torch.Tensor) -> tuple[torch.Tensor, ...]:
        """Edge logits `[batch, n, n]`, label logits `[batch, labels, n, n]`, and the possible edges `[batch, n, n]`."""
        mask = nn.functional.pad(words, (ANCHORS, 0), value=1) > 0
        nodes = self._nodes(tokens, owners, words, mask)
        position = torch.arange(nodes.shape[1], device=nodes.device)
        offset = position[None] - position[:, None]
        allowed = mask[:, :, None] & mask[:, None] & (offset != 0) & (position >= ANCHORS)
        bucket = offset.clamp(-MAX_DISTANCE, MAX_DISTANCE) + MAX_DISTANCE
        bias = BIAS_GAIN * self.distance(bucket.masked_fill(position[:, None] < ANCHORS, 2 * MAX_DISTANCE + 1)).permute(
            2, 0, 1
        )
        edges = self.edges(nodes, mask)[:, 0].float() + bias[0]
        if self.second_order is not None:
            edges = mean_field(edges, self.second_order(nodes, mask), allowed, self.settings.iterations)
        return edges, self.labels(nodes, mask).float() + bias[1:], allowed

    def _nodes(
        self, tokens: torch.Tensor, owners: torch.Tensor, words: torch.Tensor, mask: torch.Tensor
    ) -> torch.Tensor:
        # A lone sentence has no padding. Its export then holds neither attention masks nor packed sequences.
        padded = not torch.compiler.is_exporting() and not torch.jit.is_tracing() and len(tokens) > 1
        attended = owners > -2 if padded else None
        if attended is not None and not attended.is_cpu and self.encoder.config.model_type in FULL_ATTENTION:
            attended = attention_bias(attended)
        encoded = self.encoder(input_ids=tokens, attention_mask=attended, output_hidden_states=True)
        states = encoded.hidden_states[-self.settings.last_layers :]
        pooling = (torch.arange(words.shape[1], device=words.device)[:, None] == owners[:, None]).float()
        mean_state = sum(states[1:], states[0]) / len(states)
        vectors = self.projection(pooling / pooling.sum(-1, keepdim=True).clamp(min=1) @ mean_state)
        vectors = self.norm(vectors)
        if self.glove is not None:
            vectors = torch.cat([vectors, self.glove(words)], -1)
        nodes = torch.cat([self.anchors.expand(vectors.shape[0], -1, -1), vectors], 1)
        return self.dropout(self._in_context(nodes, mask, padded))

    def _in_context(self, nodes: torch.Tensor, mask: torch.Tensor, padded: bool) -> torch.Tensor:
        if self.lstm is None:
            return nodes
        # Autocast can run cuDNN's LSTM in float16 though bfloat16 was asked for, and no loss is scaled here.
        with torch.autocast("cuda", enabled=False):
            if not padded:
                return self.lstm(nodes)[0]
            packed = pack_padded_sequence(nodes, mask.sum(1).cpu(), batch_first=True, enforce_sorted=False)
            return pad_packed_sequence(self.lstm(packed)[0], batch_first=True)[0]


def attention_bias(attended: torch.Tensor) -> torch.Tensor:
    """`[batch, tokens]` to `[batch, 1, 1, tokens]`. transformers would wait for the GPU to see if any is padding."""
    return (attended.float() - 1)[:, None, None] * 1e4


def _distance_prior() -> torch.Tensor:
    """A row per distance and a last for edges from anchors; a column for the edge and one per label.

    Edges are rare, and rarer with distance. Starting there saves most of an epoch.
    """
    offsets = torch.arange(-MAX_DISTANCE, MAX_DISTANCE + 1)
    prior = torch.zeros(len(offsets) + 1, 1 + len(Label))
    edge, labels = prior[:, 0], prior[:, 1:]
    edge[:-1], edge[-1] = -3 - offsets.abs() / 4, -3
    labels[:-1, Label.POLARITY], labels[-1, Label.POLARITY] = -8, 8
    labels[:-1, Label.LEFT], labels[:-1, Label.RIGHT] = -8.0 * (offsets > 0), -8.0 * (offsets < 0)
    return prior
