"""Timing a command, with its peak memory."""

import os
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

PROMPTASTE = Path(sys.executable).with_name("promptaste")
DATA = Path(os.environ.get("ASTE_DATA", Path(__file__).resolve().parents[2] / "shared" / "data"))


class Run(NamedTuple):
    seconds: float
    megabytes: int
    output: str
    cpu_seconds: float


def measure(*command, **environment):
    started = time.perf_counter()
    env = os.environ | {name: str(value) for name, value in environment.items()}
    process = subprocess.Popen(
        list(map(str, command)), env=env, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    )
    output = process.stdout.read()
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{' '.join(map(str, command))} failed:\n{output}")
    return Run(time.perf_counter() - started, usage.ru_maxrss // 1024, output, usage.ru_utime + usage.ru_stime)
