"""An endpoint's replies. Each is an artifact as soon as it arrives, so none is paid for twice."""

import hashlib
from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import closing
from typing import TYPE_CHECKING

from pydantic import BaseModel

from promptaste import progress
from promptaste.formats.quoted import read_sentences
from promptaste.schemas.endpoint import REFUSED, EndpointSettings, Reply, Request
from promptaste.schemas.errors import PromptasteError
from promptaste.schemas.manifest import Artifact, Plan
from promptaste.store import artifacts

if TYPE_CHECKING:
    from promptaste.lm.endpoint import Endpoint

STAGE = "endpoint-reply"
SERVED = "served by an endpoint"
"""Stands for the revision of an endpoint's model, which no server tells."""
TRIALS = 3


class _RefusedError(Exception):
    """A trial was refused, which says nothing of the set-up."""


class Order:
    """What one `role` of a recipe asks of its endpoint. Replies list sentences of the type `expected`."""

    def __init__(
        self,
        role: str,
        settings: EndpointSettings,
        requests: Sequence[Request],
        expected: type[BaseModel],
        private: bool,
    ) -> None:
        self.role, self.settings, self.requests = role, settings, requests
        self.expected, self.private = expected, private
        self.plans = [_plan(settings, request) for request in requests]
        self.unsent = [i for i, plan in enumerate(self.plans) if not artifacts.find(STAGE, artifacts.key_of(plan))]

    def __str__(self) -> str:
        kept = len(self.requests) - len(self.unsent)
        holding = ", holding sentences of your reviews" if self.private and self.unsent else ""
        return (
            f"The {self.role} needs {len(self.unsent):,} requests to {self.settings.model} at {self.settings.url}"
            f"{holding} ({kept:,} more are answered already)."
        )

    def check(self) -> None:
        """Refuse it before anything is sent."""
        if len(self.unsent) > self.settings.max_requests:
            raise PromptasteError(
                f"{self} That is over {self.role}.max_requests, which is {self.settings.max_requests:,}. "
                "Raise it, or ask for less."
            )
        if self.unsent:
            from promptaste.lm.endpoint import read_key

            read_key(self.settings)

    def replies(self) -> list[Artifact]:
        """One for each request, in their order."""
        if self.unsent:
            from promptaste.lm.endpoint import Endpoint

            with closing(Endpoint(self.settings, self.private)) as endpoint:
                self._send(endpoint)
        found = [artifacts.find(STAGE, artifacts.key_of(plan)) for plan in self.plans]
        if None in found:
            raise PromptasteError("A reply of the endpoint has gone from the store. Run it again.")
        return list(filter(None, found))

    def _send(self, endpoint: "Endpoint") -> None:
        title = f"Asking the {self.role}"
        progress.report(title, 0, len(self.unsent))
        if self.unsent[0] == 0:
            self._try_out(endpoint)
        self._keep(self.unsent[0], endpoint.ask)
        with ThreadPoolExecutor(self.settings.side_by_side) as pool:
            try:
                futures = [pool.submit(self._keep, number, endpoint.ask) for number in self.unsent]
                for done, future in enumerate(as_completed(futures), start=1):
                    future.result()
                    progress.report(title, done, len(self.unsent))
            finally:
                endpoint.stop()
                pool.shutdown(cancel_futures=True)

    def _keep(self, number: int, ask: Callable[[Request], Reply]) -> None:
        artifacts.make(self.plans[number], lambda out: out.write(Reply, [ask(self.requests[number])]))

    def _try_out(self, endpoint: "Endpoint") -> None:
        """Requests go alone until one gets a usable reply, so that a wrong set-up costs little.

        Refusals are kept only after that: a filter that stops everything must not outlast its repair.
        """
        refused = []
        for number in self.unsent:
            try:
                self._keep(number, lambda request: self._trial(endpoint, request))
                break
            except _RefusedError:
                refused.append(number)
        if len(refused) == len(self.requests):
            raise PromptasteError(
                f"{self.settings.model} refused every request. Loosen the server's content filter, or choose another "
                f"{self.role}."
            )
        for number in refused:
            self._keep(number, lambda _: REFUSED)

    def _trial(self, endpoint: "Endpoint", request: Request) -> Reply:
        faults: Counter[str] = Counter()
        for _ in range(TRIALS):
            reply = endpoint.ask(request)
            if reply.refused:
                raise _RefusedError
            if read_sentences(reply, self.expected, faults):
                return reply
        raise PromptasteError(
            f"{self.settings.model} gave no usable reply in {TRIALS} tries ({', '.join(faults) or 'no sentences'}), so "
            f"nothing more was sent. In {self.role}.options, raise max_tokens or lower reasoning_effort. Or give the "
            "server a longer context, or choose a model that can write JSON."
        )


def _plan(settings: EndpointSettings, request: Request) -> Plan:
    """The request counts by its checksum, as it may hold users' reviews. How it travels does not count."""
    checksum = hashlib.sha256(request.model_dump_json().encode()).hexdigest()
    asked = {"url": settings.url, "options": settings.options, "request": checksum}
    return Plan(stage=STAGE, version=1, settings=asked, revisions={settings.model: SERVED})
