"""The stages that no domain affects, which a store therefore runs once."""

import logging
import random

from promptaste import progress
from promptaste.grammar.filling import KernelFiller, fill_sentences
from promptaste.grammar.lexicon import general_lexicon
from promptaste.schemas.manifest import Artifact
from promptaste.schemas.recipe import KernelSettings, ParserSettings, TrainingSettings
from promptaste.schemas.triplets import Example
from promptaste.store.artifacts import Output, rows
from promptaste.tasks.learning import training
from promptaste.tasks.stage import stage
from promptaste.text.careless import carelessly
from promptaste.writing.written import CORPUS, written_domains, written_examples

ANY_DOMAIN = "product"
logger = logging.getLogger(__name__)


@stage(version=2, reads=[CORPUS])
def corpus_reading(out: Output, share: float) -> None:
    """A fixed random choice of its lines, in their order."""
    examples = list(written_examples())
    chosen = random.Random(0).sample(range(len(examples)), max(round(share * len(examples)), 1))
    out.write(Example, (examples[line] for line in sorted(chosen)))


@stage(version=1)
def careless_typing(out: Output, written: Artifact, share: float, seed: int) -> None:
    out.write(Example, carelessly(list(rows(Example, written)), share, random.Random(seed)))


@stage(version=2, reads=[CORPUS])
def general_filling(out: Output, written: Artifact, kernels: KernelSettings, seed: int) -> None:
    """Kernels teach syntax, and the corpus teaches meaning."""
    filler = KernelFiller(kernels, general_lexicon(rows(Example, written), written_domains()), ANY_DOMAIN, seed)
    out.write(Example, fill_sentences(filler, kernels, out.drops))


@stage(version=training.version, on_gpu=True)
def general_training(
    out: Output, graphs: Artifact, parser: ParserSettings, settings: TrainingSettings, seed: int
) -> None:
    def announce(minutes: int) -> None:
        logger.info("Training %s takes about %d min here. It is done once for a store.", parser.encoder, minutes)

    with progress.foretold(announce):
        training.body(out, [graphs], parser, settings, seed)


@stage(version=1)
def replay(out: Output, written: Artifact, sentences: int, seed: int) -> None:
    examples = list(rows(Example, written))
    out.write(Example, random.Random(seed).sample(examples, min(sentences, len(examples))))
