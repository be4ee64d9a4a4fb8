"""Recipes: one frozen settings object per stage, so that a cache key holds only what its stage reads."""

from string import Formatter
from typing import Annotated, Literal, Self

from pydantic import (
    AfterValidator,
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    model_validator,
)

from promptaste.schemas.endpoint import LabellerSettings, WriterSettings
from promptaste.schemas.model import Scoring
from promptaste.schemas.sources import HubModel, Pipeline, Vectors
from promptaste.schemas.triplets import POLARITIES, Polarity, Record


def _template(required: str, optional: str) -> AfterValidator:
    def check(template: str) -> str:
        fields = [name for _, name, _, _ in Formatter().parse(template) if name is not None]
        if unknown := set(fields) - {*required.split(), *optional.split()}:
            raise ValueError(f"unknown field {{{min(unknown)}}} in {template!r}")
        if missing := [name for name in required.split() if fields.count(name) != 1]:
            raise ValueError(f"{template!r} needs {{{missing[0]}}} exactly once")
        return template

    return AfterValidator(check)


Share = Annotated[float, Field(ge=0, le=1)]
Phrase = tuple[str, ...] | dict[Polarity, tuple[str, ...]]
"""Patterns to choose from: for any polarity, or for each."""


class PromptingSettings(Record):
    model: HubModel
    domain_prefix: Annotated[str, _template("", "domain")]
    hints: Annotated[dict[Polarity, str], Field(min_length=len(POLARITIES))]


class AspectSettings(Record):
    prompts: Annotated[tuple[Annotated[str, _template("mask", "hint")], ...], Field(min_length=1)]
    beam: PositiveInt
    max_tokens: PositiveInt
    temperature: PositiveFloat
    keep: PositiveInt
    seeds: tuple[Annotated[str, Field(pattern=r"\w")], ...] = ()


class OpinionSettings(Record):
    prompts: dict[str, Annotated[str, _template("mask", "aspect hint")]]
    beam: PositiveInt
    max_tokens: PositiveInt
    contrast: NonNegativeFloat
    aspects: PositiveInt
    """How many of the likeliest aspects get prompts of their own. The others borrow their opinions."""


class Kernel(Record):
    name: str
    pattern: str
    polarities: Annotated[tuple[Polarity, ...], Field(min_length=1)] = POLARITIES
    weight: PositiveFloat = 1.0
    temperature: PositiveFloat = 1.5


class Grammar(Record):
    kernels: tuple[Kernel, ...] = ()
    phrases: dict[str, Phrase] = Field(default_factory=dict)


class KernelSettings(Grammar):
    sets: tuple[Literal["paper", "extended"], ...]
    sentences: NonNegativeInt
    opinion_free: NonNegativeInt = 0
    polarity_weights: Annotated[dict[Polarity, PositiveFloat], Field(min_length=len(POLARITIES))]
    restyle: Share = 0.0
    """The share of sentences put in upper or lower case, or stripped of punctuation."""


class ContextSettings(Record):
    model: HubModel
    prefixed: NonNegativeInt
    merged: NonNegativeInt
    postfix: bool = False
    max_masks: PositiveInt
    temperature: PositiveFloat
    top_k: PositiveInt
    shard_size: PositiveInt


class DraftSettings(Record):
    model: HubModel
    drafts: NonNegativeInt
    prompts: Annotated[tuple[Annotated[str, _template("", "domain")], ...], Field(min_length=1)]
    openings: Annotated[tuple[Annotated[str, _template("", "aspect")], ...], Field(min_length=1)]
    tokens: PositiveInt
    temperature: PositiveFloat
    shard_size: PositiveInt = 200
    chat: bool = False
    """Whether prompts go into the model's chat template, where it has one."""


class LabellingSettings(Record):
    review_sentences: PositiveInt
    """The most that are sampled from the user's reviews."""


class SubstitutionSettings(Record):
    variants: NonNegativeInt
    """How many are made of each labelled sentence of free text."""


class DataSetSettings(Record):
    select: bool = False
    """Whether the data set is a selection of fluent rows with checked labels, or every row that was assembled."""
    rows: NonNegativeInt = 0
    """Plain kernels bring a selection up to this size."""


class ParserSettings(Record):
    encoder: HubModel
    layers: NonNegativeInt = 0
    """How many of the encoder's layers are kept, from the bottom. 0 keeps all."""
    last_layers: PositiveInt
    projection: NonNegativeInt
    glove: Vectors
    lstm_layers: NonNegativeInt
    lstm_size: PositiveInt
    edge_size: PositiveInt
    label_size: PositiveInt
    second_order_size: PositiveInt
    iterations: NonNegativeInt
    attention_heads: NonNegativeInt
    rotary: bool = False
    """Whether first-order scores see how far apart two words are. Stored models of format 1 do not say."""
    encoder_dropout: bool = True
    """In a single pass over the data it gains nothing, and on a processor it takes a fifth of the time."""
    lstm_dropout: Share
    edge_dropout: Share
    label_dropout: Share

    @model_validator(mode="after")
    def _heads_divide_sizes(self) -> Self:
        for size in (self.edge_size, self.label_size, self.second_order_size):
            if self.attention_heads and size % self.attention_heads:
                raise ValueError(f"{self.attention_heads} attention heads do not divide the size {size}")
        return self


class TrainingSettings(Record):
    epochs: PositiveInt
    patience: PositiveInt
    batch_tokens: PositiveInt
    learning_rate: PositiveFloat
    encoder_learning_rate: NonNegativeFloat
    frozen_layers: NonNegativeInt = 0
    """How many of the encoder's layers stay as they are, from the bottom. Each saves two thirds of its time."""
    weight_decay: NonNegativeFloat
    label_weight: Share
    held_out: Annotated[float, Field(gt=0, lt=1)]


class GeneralSettings(Record):
    """The network that every domain goes on from. Nothing about a domain or a build's seed reaches it."""

    written: Share
    """How much of the written corpus it learns. With 0 there is none, and a domain's network starts afresh."""
    careless: Share = 0.0
    """How much of that is run together with no punctuation, and some words left out."""
    kernels: NonNegativeInt
    seed: NonNegativeInt
    replay: NonNegativeInt
    """Written sentences that a domain's training sees again, so that it does not forget."""
    training: TrainingSettings


class DistillationSettings(Record):
    """A larger network reads the user's reviews, and the domain's network learns its chance of every edge."""

    teacher: str
    """The recipe whose general network teaches. With none, the reviews are labelled as drafts are."""
    sampled: PositiveInt
    """The most sentences that are sampled from the reviews."""
    taught: PositiveInt
    """How many of those the teacher reads: the ones of which the student is least sure."""
    replay: NonNegativeInt = 0
    """Written sentences that it sees again beside those, so that it does not forget what is no opinion."""
    training: TrainingSettings


class PackagingSettings(Record):
    thresholds: Annotated[tuple[Annotated[float, Field(ge=0.1, le=1)], ...], Field(min_length=1)]
    """The candidates for the model's decision threshold."""
    complaint_threshold: Annotated[float, Field(ge=0.01, lt=1)] | None = None
    """The score from which a complaint is reported, if not the threshold. Its scores are then no longer calibrated."""
    scoring: Scoring = Scoring()
    topic_encoder: HubModel
    """The sentence encoder from which the phrase encoder starts."""
    clauses: Annotated[float, Field(ge=0.01, le=1)] = 1.0
    """How much of the written clauses it learns."""


class Recipe(Record):
    name: str
    pipeline: Pipeline
    """The spaCy pipeline that finds parsed heads, by name or folder."""
    verify: bool
    heads: Literal["parsed", "last"]
    """A span's head: from the parse, or else an aspect's last word and an opinion's first telling one."""
    general: GeneralSettings
    prompting: PromptingSettings
    aspects: AspectSettings
    opinions: OpinionSettings
    kernels: KernelSettings
    context: ContextSettings
    drafting: DraftSettings
    writer: WriterSettings | None = None
    labelling: LabellingSettings
    labeller: LabellerSettings | None = None
    substitution: SubstitutionSettings
    data_set: DataSetSettings = DataSetSettings()
    parser: ParserSettings
    training: TrainingSettings
    fine_tuning: TrainingSettings
    distillation: DistillationSettings | None = None
    packaging: PackagingSettings
