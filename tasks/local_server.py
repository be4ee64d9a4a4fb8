"""A throwaway Prefect server, for flows that are called with none configured.

Prefect's own temporary server outlives a killed run, races on migrations and takes no password. This one has a new
database, a random password, and ends when its parent does. Importing this module does not import Prefect.
"""

import asyncio
import gc
import os
import secrets
import shutil
import socket
import sqlite3
import subprocess
import sys
import tempfile
import threading
import urllib.request
from contextlib import closing, suppress
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

from platformdirs import user_cache_path

from promptaste.files import atomic_path
from promptaste.schemas.errors import PromptasteError

HOST = "127.0.0.1"


class LocalServer(NamedTuple):
    url: str
    auth: str
    process: "subprocess.Popen[str]"


def start_early() -> None:
    """Have the server start on another core while this process imports Prefect, if it will be needed."""
    if not os.environ.get("PREFECT_API_URL"):
        _launch()


@cache
def local_server() -> LocalServer:
    auth, process = _launch()
    port = process.stdout.readline().strip() if process.stdout else ""
    if not port.isdigit():
        _launch.cache_clear()
        raise PromptasteError(f"The temporary Prefect server did not start. {port} Set PREFECT_API_URL to use another.")
    return LocalServer(f"http://{HOST}:{port}/api", auth, process)


@cache
def _launch() -> tuple[str, "subprocess.Popen[str]"]:
    bypass_proxies(HOST)
    auth = f"local:{secrets.token_urlsafe()}"
    environment = {name: value for name, value in os.environ.items() if not name.startswith("PREFECT_")}
    return auth, subprocess.Popen(
        [sys.executable, "-P", __file__],
        env=environment | {"PREFECT_SERVER_API_AUTH_STRING": auth},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        text=True,
        start_new_session=True,  # Ctrl-C must reach the flow first, which still has states to report.
    )


def bypass_proxies(host: str) -> None:
    """A proxy cannot reach our loopback, and must not see the password. Prefect's clients heed only the environment."""
    proxies = urllib.request.getproxies()
    exempt = proxies.pop("no", "")
    if not proxies or exempt == "*" or host in exempt.split(","):
        return
    for scheme, url in proxies.items():  # Any proxy variable hides the system's settings, which downloads still need.
        os.environ.setdefault(f"{scheme}_proxy", url)
    os.environ["no_proxy"] = os.environ["NO_PROXY"] = f"{exempt},{host}".lstrip(",")


def _exit_with_parent(folder: str) -> None:
    sys.stdin.read()  # The pipe closes however the parent ends.
    os.chdir(os.pardir)  # Windows cannot remove the working folder.
    shutil.rmtree(folder, ignore_errors=True)
    os._exit(0)


def _copy_database(source: Path, target: Path) -> None:
    """It reads every table, and so fails on one that is missing or damaged."""
    with closing(sqlite3.connect(f"{source.absolute().as_uri()}?mode=ro", uri=True)) as connection:
        connection.execute("SELECT * FROM alembic_version").fetchall()
        connection.execute("VACUUM INTO ?", [str(target)])


async def _serve() -> None:
    gc.disable()  # Starting makes millions of objects that all stay.
    import uvicorn
    from prefect.server.api.server import create_app
    from prefect.server.database import provide_database_interface

    # Migrating takes longer than all the rest, so an empty database is kept for each version of Prefect.
    empty, database = user_cache_path("promptaste") / f"prefect-{version('prefect')}.db", Path.cwd() / "prefect.db"
    try:
        _copy_database(empty, database)
    except sqlite3.Error:
        database.unlink(missing_ok=True)
        await provide_database_interface().create_db()
        with suppress(OSError, sqlite3.Error, PromptasteError), atomic_path(empty) as partial:
            _copy_database(database, partial)
    config = uvicorn.Config(create_app(ephemeral=True), log_level="critical")
    gc.freeze()
    gc.enable()
    with socket.create_server((HOST, 0)) as listener:
        print(listener.getsockname()[1], flush=True)
        await uvicorn.Server(config).serve([listener])


if __name__ == "__main__":
    scratch = tempfile.mkdtemp(prefix="promptaste-prefect-")
    threading.Thread(target=_exit_with_parent, args=[scratch], daemon=True).start()
    os.chdir(scratch)  # Prefect reads settings, such as a database's address, from files in the working folder.
    os.environ.update(
        PREFECT_HOME=scratch,
        PREFECT_SERVER_DATABASE_MIGRATE_ON_START="false",
        PREFECT_SERVER_REGISTER_BLOCKS_ON_START="false",
        PREFECT_SERVER_ANALYTICS_ENABLED="false",
        DO_NOT_TRACK="1",
    )
    try:
        asyncio.run(_serve())
    except Exception as error:
        print(f"({error!r})", flush=True)
