"""Servers that a test starts and ends."""

import os
import signal
import socket
import subprocess
import time
from contextlib import contextmanager, suppress

import httpx


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def eventually(check, seconds=120):
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        with suppress(httpx.TransportError):
            if value := check():
                return value
        time.sleep(0.25)
    raise TimeoutError(f"not within {seconds} s")


@contextmanager
def background(command, log, env=None, **options):
    with log.open("ab") as output:
        environment = os.environ | (env or {})
        process = subprocess.Popen(
            list(map(str, command)), env=environment, stdout=output, stderr=output, start_new_session=True, **options
        )
    try:
        yield process
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()
