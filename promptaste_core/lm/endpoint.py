"""Chat completions from an OpenAI-compatible server. The client retries, and waits as long as the server asks."""

import os
import threading
from typing import Any
from urllib.parse import urlsplit

import openai
from pydantic import BaseModel, Field, ValidationError

from promptaste.schemas.endpoint import EndpointSettings, Reply, Request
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


class _Message(BaseModel):
    content: str | None = None


class _Choice(BaseModel):
    message: _Message
    finish_reason: str | None = None


class _Completion(BaseModel):
    choices: list[_Choice] = Field(min_length=1)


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
        # Neither a redirect nor a proxy may take text that is meant for this machine anywhere else.
        http = openai.DefaultHttpxClient(
            follow_redirects=False,
            trust_env=urlsplit(settings.url).hostname not in LOOPBACK,
            event_hooks={"request": [self._before_sending]},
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
        schema = {"name": "reply", "strict": True, "schema": request.reply_schema}
        body = {
            "model": self.settings.model,
            "messages": [message.model_dump() for message in request.messages],
            "response_format": {"type": "json_schema", "json_schema": schema},
        }
        # The client's own type for a completion takes any JSON without checking it.
        answer = self._client.post("/chat/completions", body=body | self.settings.options, cast_to=bytes)
        choice = _Completion.model_validate_json(answer).choices[0]
        return Reply(content=choice.message.content or "", cut=choice.finish_reason == "length")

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
        status = error.status_code
        answered = f"{url} answered with status {status}{self._server_says(error)}."
        if status in (408, 409, 429) or status >= 500:
            return OutageError(f"{answered} {go_on}")
        return PromptasteError(f"{answered} {HINTS.get(status, 'Check the URL and `options`.')}")

    def _server_says(self, error: openai.APIStatusError) -> str:
        if self.private or error.status_code in (401, 403):  # A refused key is often quoted in part.
            return ""
        said = str(error.body.get("message", error.body) if isinstance(error.body, dict) else error.body or "")
        if self._key:
            said = said.replace(self._key, "...")
        return f" ({' '.join(said.split())[:300]})" if said else ""
