"""The Prefect server that the user chose."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager

import httpx
from prefect import get_client
from prefect.client.orchestration import SyncPrefectClient
from prefect.settings import PREFECT_API_URL, temporary_settings

from promptaste.schemas.errors import PromptasteError
from promptaste.tasks.local_server import bypass_proxies


def configured_url() -> str | None:
    """From the environment alone, and with the way to it cleared of proxies if it is on this machine.

    A saved profile, `.env` or `prefect.toml` was written for other work, and its server must not get this run's data.
    """
    url = os.environ.get("PREFECT_API_URL") or None
    if url and (local := re.match(r"https?://(127\.0\.0\.1|localhost)[:/]", url)):
        bypass_proxies(local[1])
    return url


def require_url() -> str:
    if not (url := configured_url()):
        raise PromptasteError("Set PREFECT_API_URL to your Prefect server, such as http://127.0.0.1:4200/api.")
    return url


@contextmanager
def connected(url: str) -> Iterator[SyncPrefectClient]:
    """A client of a server that answers and takes our password."""
    try:
        with temporary_settings({PREFECT_API_URL: url}), get_client(sync_client=True) as client:
            client.read_flows(limit=1)
            yield client
    except (httpx.HTTPError, httpx.InvalidURL, RuntimeError) as error:
        cause = str(error).partition("\n")[0]
        raise PromptasteError(
            f"The Prefect server at {url} cannot be used ({cause}). Check PREFECT_API_URL and PREFECT_API_AUTH_STRING."
        ) from None
