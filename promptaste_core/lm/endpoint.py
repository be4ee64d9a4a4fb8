"""Chat completions from an OpenAI-compatible server. The client retries, and waits as long as the server asks."""

import os
import threading
from typing import Any
from urllib.parse import urlsplit

import openai
from pydantic import ValidationError

from promptaste.lm.dialects import Objection, other_options, read_completion, rejects_format
from promptaste.schemas.endpoint import REFUSED, EndpointSettings, Reply, Request
from promptaste.schemas.errors import OutageError, PromptasteError

LOOPBACK = ("localhost", "127.0.0.1", "::1")
HEADERS = {"host", "accept", "accept-encoding", "connection", "content-type", "content-length", "user-agent"}
"""The client adds others, which describe this machine or come from variables that were set for another server."""
HINTS = {
    400: "Check the model's name and context size, and `options`.",
    401: "Check the key, and `key_variable`.",
    403: "Check the key, and `key_variable`.",
    404: "Check the model's name, and the URL, which often ends in /v1.",
}
RATE_LIMIT_SECONDS = 60
"""Limits are per minute, and the client's own pauses add up to less."""
FORMATS = ("json_schema", "json_object", None)
"""From the strictest. The prompt asks for JSON too, and every reply is checked."""


def read_key(settings: EndpointSettings) -> str:
    key = os.environ.get(settings.key_variable, "").strip() if settings.key_variable else ""
    if settings.key_variable and not (key and key.isascii() and key.isprintable()):
        raise PromptasteError(f"Set the environment variable {settings.key_variable} to the key for {settings.url}.")
    return key


class Endpoint:
    """Threads may share one. A server's errors may quote a request, so with `private` ones they are not repeated."""

    def __init__(self, settings: EndpointSettings, private: bool) -> None:
        self.settings, self.private = settings, private
        self._key = read_key(settings)
        self._left, self._lock = settings.max_requests, threading.Lock()
        self._defaults = type(settings).model_fields["options"].default
        # What the server has not yet rejected.
        self._options, self._format = settings.options, 0
        # Neither a redirect nor a proxy may take text that is meant for this machine anywhere else.
        http = openai.DefaultHttpxClient(
            follow_redirects=False,
            trust_env=urlsplit(settings.url).hostname not in LOOPBACK,
            event_hooks={"request": [self._before_sending], "response": [_steer_retry]},
        )
        self._client = openai.OpenAI(
            base_url=settings.url,
            api_key="set before sending",
            timeout=settings.timeout,
            max_retries=settings.retries,
            http_client=http,
        )

    def ask(self, request: Request) -> Reply:
        try:
            return self._ask(request)
        except (openai.OpenAIError, ValidationError) as error:
            failure = self._explained(error)
        raise failure  # Outside the handler, so that it does not carry the request and its key along.

    def stop(self) -> None:
        """Let replies that are under way arrive, and send nothing more."""
        with self._lock:
            self._left = 0

    def close(self) -> None:
        self._client.close()

    def _ask(self, request: Request) -> Reply:
        options, form = self._options, self._format
        while True:
            try:
                # The client's own type for a completion takes any JSON without checking it.
                answer = self._client.post("/chat/completions", body=self._body(request, form) | options, cast_to=bytes)
                return read_completion(answer)
            except openai.APIStatusError as error:
                objection = _objection(error.response)
                if objection.is_refusal:
                    return REFUSED
                if (others := other_options(options, self._defaults, objection)) is not None:
                    options = self._options = others
                elif rejects_format(objection) and FORMATS[form] and "response_format" not in options:
                    form = self._format = form + 1
                else:
                    raise

    def _body(self, request: Request, form: int) -> dict[str, Any]:
        body: dict[str, Any] = {
            "model": self.settings.model,
            "messages": [message.model_dump() for message in request.messages],
        }
        if FORMATS[form]:
            body["response_format"] = {"type": FORMATS[form]}
        if FORMATS[form] == "json_schema":
            body["response_format"]["json_schema"] = {"name": "reply", "strict": True, "schema": request.reply_schema}
        return body

    def _before_sending(self, request: Any) -> None:
        """Runs for every attempt, so retries count towards the cap."""
        with self._lock:
            if not self._left:
                raise PromptasteError(
                    f"Retries used up the {self.settings.max_requests:,} requests that max_requests allows for "
                    f"{self.settings.url}. The replies so far are kept: run it again to go on."
                )
            self._left -= 1
        for name in set(request.headers) - HEADERS:
            del request.headers[name]
        if self._key:
            request.headers["authorization"] = f"Bearer {self._key}"

    def _explained(self, error: Exception) -> PromptasteError:
        url, go_on = self.settings.url, "The replies so far are kept: run it again to go on."
        if isinstance(error, openai.APITimeoutError):
            return OutageError(f"{url} gave no reply within the timeout of {self.settings.timeout:g} s. {go_on}")
        if isinstance(error, openai.APIConnectionError):
            return OutageError(f"Cannot reach {url}, or it hung up. Check that the server runs. {go_on}")
        if not isinstance(error, openai.APIStatusError):
            return OutageError(f"{url} answered with something that is no chat completion. Check the URL. {go_on}")
        status, objection = error.status_code, _objection(error.response)
        answered = f"{url} answered with status {status}{self._server_says(objection)}."
        if objection.is_out_of_credit:
            return PromptasteError(
                f"{answered} The account's credit or quota is used up, so waiting will not help. The replies so far "
                "are kept: add credit, then run it again."
            )
        if status in (408, 409, 429) or status >= 500:
            return OutageError(f"{answered} {go_on}")
        return PromptasteError(f"{answered} {HINTS.get(status, 'Check the URL and `options`.')}")

    def _server_says(self, objection: Objection) -> str:
        parts = [objection.code, f"parameter {objection.parameter}" if objection.parameter else ""]
        if not self.private and objection.status not in (401, 403):  # A refused key is often quoted in part.
            parts.append(objection.message)
        said = ", ".join(filter(None, parts))
        if self._key:
            said = said.replace(self._key, "...")
        return f" ({' '.join(said.split())[:300]})" if said else ""


def _objection(response: Any) -> Objection:
    return Objection.of(response.status_code, response.text)


def _steer_retry(response: Any) -> None:
    """Add the headers by which the client decides whether to try again, and when."""
    if response.status_code != 429:
        return
    response.read()
    if _objection(response).is_out_of_credit:
        response.headers["x-should-retry"] = "false"
    elif "retry-after" not in response.headers and "retry-after-ms" not in response.headers:
        response.headers["retry-after"] = str(RATE_LIMIT_SECONDS)
