"""Kills builds with SIGKILL at random moments, runs them again, and compares them with an uninterrupted one."""

import argparse
import json
import os
import random
import subprocess
import tempfile
import time
from contextlib import suppress
from itertools import pairwise
from pathlib import Path

from measuring import PROMPTASTE, measure


def result(home):
    (domain,) = home.glob("domains/*")
    version = json.loads((domain / (domain / "current").read_text() / "version.json").read_text())
    return version["data"]["digest"], version["model"]["digest"]


def survivors(home):
    """Processes that were started for this store."""
    found = []
    for path in Path("/proc").glob("[0-9]*/environ"):
        with suppress(OSError):
            if f"PROMPTASTE_HOME={home}\0".encode() in path.read_bytes():
                found.append(path.parent.name)
    return found


def last_saved(home):
    """When a stage or a checkpoint was last written. What came after it is done again."""
    saved = [*home.glob("artifacts/*/*/manifest.json"), *home.glob("work/*/checkpoint.pt")]
    return max((path.stat().st_mtime for path in saved), default=0)


def lives(kills, whole, start_up, rng):
    """How long each attempt runs, so that the kills fall at random moments of a build of `whole` seconds."""
    moments = sorted(rng.uniform(0, whole) for _ in range(kills))
    return moments[:1] + [start_up + later - earlier for earlier, later in pairwise(moments)]


def killed_build(command, seconds, expected):
    """Kill an attempt after each of `seconds`, and let the last one finish."""
    with tempfile.TemporaryDirectory() as scratch:
        home, kills = Path(scratch), []
        environment = os.environ | {"PROMPTASTE_HOME": scratch}
        for life in seconds:
            process = subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
            with suppress(subprocess.TimeoutExpired):
                kills.append(f"ENDED by itself with status {process.wait(life)}")
                break
            process.kill()
            process.wait()
            done = len(list(home.glob("artifacts/*/*")))
            kills.append(f"killed with {done} artifacts, {min(life, time.time() - last_saved(home)):.0f} s lost")
        measure(*command, PROMPTASTE_HOME=home)
        time.sleep(1)
        same = "same" if result(home) == expected else "DIFFERENT"
        print(f"{'; '.join(kills)}: {same} data and model, processes left: {survivors(home)}", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--recipe", default="smoke")
    parser.add_argument("--builds", type=int, default=5)
    parser.add_argument("--kills", type=int, default=4, help="kills per build, each followed by a rerun")
    options = parser.parse_args()
    command, rng = [PROMPTASTE, "build", "hotel", "--recipe", options.recipe], random.Random(0)
    with tempfile.TemporaryDirectory() as scratch:
        whole, cached = (measure(*command, PROMPTASTE_HOME=scratch).seconds for _ in range(2))
        expected = result(Path(scratch))
    print(f"Uninterrupted: {whole:.0f} s.", flush=True)
    for _ in range(options.builds):
        killed_build(command, lives(options.kills, whole, cached, rng), expected)


if __name__ == "__main__":
    main()
