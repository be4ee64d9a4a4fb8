"""The stages in which an endpoint writes or labels."""

import logging
from collections import Counter
from collections.abc import Iterable

from prefect import Task
from prefect.cache_policies import NO_CACHE

from promptaste.grammar.lexicon import aspect_texts
from promptaste.labelling.by_endpoint import NumberedSentence, labelled_rows, labelling_requests
from promptaste.schemas.endpoint import LabellerSettings, Reply, WriterSettings
from promptaste.schemas.errors import PromptasteError
from promptaste.schemas.lexicon import Aspect
from promptaste.schemas.manifest import Artifact
from promptaste.schemas.triplets import Example
from promptaste.store.artifacts import Output, rows
from promptaste.store.replies import Order
from promptaste.tasks.stage import progress_artifact, stage, subject
from promptaste.text.sentences import distinct
from promptaste.writing.by_endpoint import WrittenSentence, writing_requests, written_rows
from promptaste.writing.written import CORPUS

logger = logging.getLogger(__name__)


def writing_order(domain: str, aspects: Artifact, settings: WriterSettings, seed: int) -> Order:
    requests = writing_requests(domain, aspect_texts(rows(Aspect, aspects)), settings, seed)
    return Order("writer", settings, requests, WrittenSentence, private=False)


def labelling_order(sentences: Artifact, settings: LabellerSettings) -> Order:
    requests = labelling_requests(list(distinct(rows(Example, sentences), Counter())), settings.sentences_per_request)
    return Order("labeller", settings, requests, NumberedSentence, private=True)


def announce(orders: Iterable[Order]) -> None:
    for order in orders:
        order.check()
        logger.info("%s", order)


def asking(order: Order) -> list[Artifact]:
    """The client retries, so the task does not. It has no parameters for Prefect to record."""
    title = f"{subject.get()}: asking the {order.role}"

    def run() -> list[Artifact]:
        with progress_artifact(title):
            return order.replies()

    return Task(run, name="asking", task_run_name=lambda: title, cache_policy=NO_CACHE, persist_result=False)()


@stage(version=2, reads=[CORPUS])
def endpoint_writing(out: Output, replies: list[Artifact]) -> None:
    _write_checked(out, "writer", distinct(written_rows(rows(Reply, *replies), out.drops), out.drops))


@stage(version=1)
def endpoint_labelling(out: Output, sentences: Artifact, size: int, replies: list[Artifact]) -> None:
    sent = list(distinct(rows(Example, sentences), out.drops))
    _write_checked(out, "labeller", labelled_rows(sent, size, rows(Reply, *replies), out.drops))


def _write_checked(out: Output, role: str, examples: Iterable[Example]) -> None:
    out.write(Example, examples)
    dropped = ", ".join(f"{reason}: {count:,}" for reason, count in out.drops.most_common()) or "nothing"
    if out.drops and not out.counts["rows"]:
        raise PromptasteError(f"No sentence from the {role} passed the checks ({dropped}). Choose a stronger model.")
    logger.info("Kept %s sentences from the %s. Dropped %s.", f"{out.counts['rows']:,}", role, dropped)
