"""Kills builds with SIGKILL at random moments, runs them again, and compares them with an uninterrupted one."""

import argparse
import json
import os
import random
import subprocess
import tempfile
import time
from contextlib import suppress
from pathlib import Path

from measuring import PROMPTASTE, measure


def result(home):
    domain = home / "domains" / "hotel"
    version = json.loads((domain / (domain / "current").read_text() / "version.json").read_text())
    return version["data"]["digest"], version["model"]["digest"]


def survivors(home):
    """Processes that were started for this store."""
    found = []
    for path in Path("/proc").glob("[0-9]*/environ"):
        with suppress(OSError):
            found += [path.parent.name] * (f"PROMPTASTE_HOME={home}\0".encode() in path.read_bytes())
    return found


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--recipe", default="smoke")
    parser.add_argument("--builds", type=int, default=20)
    parser.add_argument("--kills", type=int, default=1, help="kills per build, each followed by a rerun")
    options = parser.parse_args()
    command, rng = [PROMPTASTE, "build", "hotel", "--recipe", options.recipe], random.Random(0)
    with tempfile.TemporaryDirectory() as scratch:
        whole = measure(*command, PROMPTASTE_HOME=scratch).seconds
        expected = result(Path(scratch))
    print(f"Uninterrupted: {whole:.0f} s.", flush=True)
    for _ in range(options.builds):
        with tempfile.TemporaryDirectory() as scratch:
            home, lives = Path(scratch), []
            for _ in range(options.kills):
                environment = os.environ | {"PROMPTASTE_HOME": scratch}
                process = subprocess.Popen(
                    command, env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
                )
                started = time.perf_counter()
                with suppress(subprocess.TimeoutExpired):
                    process.wait(rng.uniform(0, whole / options.kills if options.kills > 1 else whole))
                    break
                process.kill()
                process.wait()
                lives.append(time.perf_counter() - started)
            extra = sum(lives) + measure(*command, PROMPTASTE_HOME=home).seconds - whole
            time.sleep(2)
            print(
                f"Killed after {[round(life) for life in lives]} s: "
                f"{'same' if result(home) == expected else 'DIFFERENT'} "
                f"data and model, {extra / max(len(lives), 1):.0f} s lost per kill, processes left: {survivors(home)}",
                flush=True,
            )


if __name__ == "__main__":
    main()
