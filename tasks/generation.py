"""The stages that make a data set. Each imports its algorithm when it runs, so that a cached build loads none."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from promptaste.formats.data_set import Statistics
from promptaste.grammar.filling import KernelFiller, fill_sentences
from promptaste.grammar.lexicon import Lexicon, aspect_texts
from promptaste.grammar.substitution import substitute
from promptaste.schemas.lexicon import Aspect, Draft, Opinion
from promptaste.schemas.manifest import Artifact, LexiconInputs
from promptaste.schemas.recipe import (
    AspectSettings,
    ContextSettings,
    DraftSettings,
    KernelSettings,
    OpinionSettings,
    PromptingSettings,
)
from promptaste.schemas.triplets import Example
from promptaste.selection.plain import PLAIN_KERNELS
from promptaste.store.artifacts import Output, drops_of, rows
from promptaste.store.versions import DATA_CARD_FILE
from promptaste.tasks import models
from promptaste.tasks.stage import stage
from promptaste.text.sentences import distinct, sentences_of
from promptaste.writing.written import CORPUS, written_examples


@stage(version=1, on_gpu=True)
def aspect_prompting(out: Output, domain: str, prompting: PromptingSettings, settings: AspectSettings) -> None:
    from promptaste.prompting.aspects import prompt_aspects

    out.write(Aspect, prompt_aspects(models.masked_lm(prompting.model), domain, prompting, settings, out.drops))


@stage(version=1, on_gpu=True)
def opinion_prompting(
    out: Output, domain: str, aspects: Artifact, prompting: PromptingSettings, settings: OpinionSettings
) -> None:
    from promptaste.prompting.opinions import prompt_opinions

    lm, texts = models.masked_lm(prompting.model), aspect_texts(rows(Aspect, aspects))
    out.write(Opinion, prompt_opinions(lm, domain, texts, prompting, settings, out.drops))


@stage(version=3)
def opinion_verification(out: Output, network: Artifact, opinions: Artifact) -> None:
    from promptaste.labelling.verification import verify_opinions

    out.write(Opinion, verify_opinions(models.network(network), list(rows(Opinion, opinions)), out.drops))


@stage(version=1, on_gpu=True)
def drafting(out: Output, domain: str, aspects: Artifact, settings: DraftSettings, seed: int) -> None:
    from promptaste.writing.drafting import draft_reviews

    out.write(
        Draft, draft_reviews(models.causal_lm(settings.model), domain, list(rows(Aspect, aspects)), settings, seed)
    )


@stage(version=2)
def review_sampling(out: Output, file: Path, text_columns: tuple[str, ...], sentences: int, seed: int) -> None:
    from promptaste.reviews.reader import ReviewTable
    from promptaste.reviews.sampling import sample_sentences

    out.write(Example, sample_sentences(ReviewTable(file, text_columns), sentences, seed, out.drops))


@stage(version=1)
def draft_splitting(out: Output, drafts: list[Artifact]) -> None:
    out.write(Example, sentences_of([draft.text for draft in rows(Draft, *drafts)], "drafting", out.drops))


@stage(version=2, on_gpu=True)
def labelling(out: Output, network: Artifact, sentences: Artifact) -> None:
    from promptaste.labelling.by_network import label

    out.write(Example, label(models.network(network), list(distinct(rows(Example, sentences), out.drops))))


def read_lexicon(lexicon: LexiconInputs) -> Lexicon:
    aspects, opinions = list(rows(Aspect, lexicon.aspects)), list(rows(Opinion, lexicon.opinions))
    return Lexicon(aspects, opinions, rows(Example, *lexicon.labelled))


def _filler(domain: str, lexicon: LexiconInputs, kernels: KernelSettings, seed: int) -> KernelFiller:
    return KernelFiller(kernels, read_lexicon(lexicon), domain, seed)


@stage(version=3)
def kernel_filling(out: Output, domain: str, lexicon: LexiconInputs, kernels: KernelSettings, seed: int) -> None:
    out.write(Example, fill_sentences(_filler(domain, lexicon, kernels, seed), kernels, out.drops))


@stage(version=4)
def substitution(
    out: Output, domain: str, lexicon: LexiconInputs, kernels: KernelSettings, variants: int, seed: int
) -> None:
    originals = rows(Example, *lexicon.labelled * variants)
    out.write(Example, substitute(_filler(domain, lexicon, kernels, seed), originals, out.drops))


@stage(version=2, on_gpu=True)
def prefix_filling(
    out: Output, domain: str, lexicon: LexiconInputs, kernels: KernelSettings, settings: ContextSettings, seed: int
) -> None:
    from promptaste.prompting import context

    spans = _filler(domain, lexicon, kernels, seed).spans(settings.prefixed, out.drops)
    out.write(Example, context.prefix_filling(models.masked_lm(settings.model), spans, settings, seed))


@stage(version=2, on_gpu=True)
def kernel_merging(
    out: Output, domain: str, lexicon: LexiconInputs, kernels: KernelSettings, settings: ContextSettings, seed: int
) -> None:
    from promptaste.prompting import context

    spans = _filler(domain, lexicon, kernels, seed).spans(2 * settings.merged, out.drops)
    out.write(Example, context.kernel_merging(models.masked_lm(settings.model), spans, settings, seed))


@stage(version=4)
def context_verification(out: Output, network: Artifact, examples: list[Artifact]) -> None:
    from promptaste.labelling.verification import verify_contexts

    out.write(Example, verify_contexts(models.network(network), list(rows(Example, *examples)), out.drops))


@stage(version=4)
def assembly(out: Output, domain: str, parts: list[Artifact]) -> None:
    _write_with_card(out, "assembly", domain, distinct(rows(Example, *parts), out.drops), parts)


@stage(version=2, on_gpu=True, reads=[CORPUS, PLAIN_KERNELS])
def selection(
    out: Output, domain: str, assembled: Artifact, aspects: Artifact, network: Artifact, size: int, seed: int
) -> None:
    from promptaste.selection.selecting import Selector

    reader = models.network(network)
    selector = Selector(reader, list(written_examples()), reader.vocabulary.is_one_token, out.drops)
    kept = selector.select(list(rows(Example, assembled)), list(rows(Aspect, aspects)), size, seed)
    _write_with_card(out, "selection", domain, kept, [assembled])


def _write_with_card(out: Output, name: str, domain: str, examples: Iterable[Example], parts: list[Artifact]) -> None:
    statistics = Statistics()
    out.write(Example, statistics.counting(examples))
    drops = Counter({(name, reason): count for reason, count in out.drops.items()})
    drops.update(drops_of(*parts))
    (out.folder / DATA_CARD_FILE).write_text(statistics.card(domain, drops), encoding="utf-8")
