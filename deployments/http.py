"""The HTTP service behind `promptaste serve`."""

import asyncio
import ipaddress
import json
import secrets
import threading
from collections.abc import Callable
from typing import Annotated, Any

import uvicorn
from fastapi import FastAPI, HTTPException, Request, Response, Security
from fastapi.exceptions import RequestValidationError
from fastapi.security import HTTPBearer
from pydantic import Field, model_validator
from starlette.concurrency import run_in_threadpool
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from promptaste.extraction.extractor import MIN_THRESHOLD, Extractor
from promptaste.extraction.stopping import extract_until
from promptaste.schemas.errors import PromptasteError
from promptaste.schemas.triplets import Record, Result

MAX_TEXTS = 1000
MAX_BYTES = 5_000_000
SHUTDOWN_SECONDS = 30
CLIENT_LEFT = 499


class ExtractRequest(Record):
    texts: list[str | None]
    threshold: Annotated[float, Field(ge=MIN_THRESHOLD, le=1)] | None = None

    @model_validator(mode="before")
    @classmethod
    def _within_limits(cls, body: Any) -> Any:
        """Validation describes every wrong item, which for a long list costs a thousand times its bytes."""
        if isinstance(body, dict):
            if isinstance(texts := body.get("texts"), list) and len(texts) > MAX_TEXTS:
                raise HTTPException(413, f"A request can hold at most {MAX_TEXTS:,} texts, not {len(texts):,}.")
            if len(body) > len(cls.model_fields):
                raise ValueError(f"the only keys are {' and '.join(cls.model_fields)}")
        return body


class ExtractResponse(Record):
    model: str
    results: list[Result]


def _json(content: Any, status: int = 200, headers: dict[str, str] | None = None) -> Response:
    """In ASCII, because half a surrogate pair has no UTF-8 form and must come back as it was sent."""
    return Response(json.dumps(content), status, headers, "application/json")


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


class _Guard:
    """Checks who is asking, and how much they send, before any of it is parsed."""

    def __init__(self, app: ASGIApp, token: str | None) -> None:
        self.app, self.token = app, token

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http" and (refusal := self._refusal(Request(scope))):
            return await refusal(scope, receive, send)
        received = 0

        async def counted() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            if received > MAX_BYTES:
                raise HTTPException(413, f"A request can be at most {MAX_BYTES:,} bytes.")
            return message

        await self.app(scope, counted, send)

    def _refusal(self, request: Request) -> Response | None:
        if self.token is None:
            # A web page can point a name of its own at loopback, and would then be let in.
            local = _is_loopback(request.url.hostname or "")
            return None if local else _json({"detail": "Without a token, the service answers only as localhost."}, 403)
        scheme, _, given = request.headers.get("authorization", "").partition(" ")
        known = scheme.lower() == "bearer" and secrets.compare_digest(given.encode("latin-1"), self.token.encode())
        if known or request.url.path == "/health":
            return None
        return _json({"detail": "Send the token as `Authorization: Bearer`."}, 401, {"WWW-Authenticate": "Bearer"})


async def _disconnection(request: Request) -> None:
    while (await request.receive())["type"] != "http.disconnect":
        pass


def create_app(current: Callable[[], Extractor], token: str | None = None) -> FastAPI:
    # The interactive documentation pages load scripts from other hosts, so only /openapi.json is served.
    app = FastAPI(title="PromptASTE", docs_url=None, redoc_url=None)
    app.add_middleware(_Guard, token=token)

    @app.exception_handler(RequestValidationError)
    def invalid(_request: Request, error: RequestValidationError) -> Response:
        return _json(
            {"detail": [{key: problem[key] for key in ("loc", "msg", "type")} for problem in error.errors()[:10]]}, 422
        )

    @app.get("/health")
    async def health() -> dict[str, str]:
        return {"status": "ok", "model": current().info.id}

    @app.post("/extract", response_model=ExtractResponse, dependencies=[Security(HTTPBearer())] if token else [])
    async def extract(body: ExtractRequest, request: Request) -> Response:
        """One result per text, in order. Offsets count Unicode code points."""
        unwanted, extractor = threading.Event(), current()

        def answer() -> Response:
            results = extract_until(unwanted, extractor, body.texts, body.threshold)
            if results is None:
                return Response(status_code=CLIENT_LEFT)
            return _json(ExtractResponse(model=extractor.info.id, results=results).model_dump())

        watcher = asyncio.create_task(_disconnection(request))
        watcher.add_done_callback(lambda _: unwanted.set())
        try:
            return await run_in_threadpool(answer)
        finally:
            watcher.cancel()  # This stops the work too, when the server gives up waiting for it.

    return app


def serve(current: Callable[[], Extractor], host: str, port: int, token: str | None) -> None:
    if token is None and not _is_loopback(host):
        raise PromptasteError(f"Others can reach {host!r}, so it needs a token. Set PROMPTASTE_TOKEN to a long secret.")
    uvicorn.run(
        create_app(current, token), host=host, port=port, access_log=False, timeout_graceful_shutdown=SHUTDOWN_SECONDS
    )
