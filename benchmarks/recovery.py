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


def last_saved(home):
    """When a stage or a checkpoint was last written. What came after it is done again."""
    saved = [*home.glob("artifacts/*/*/manifest.json"), *home.glob("work/*/checkpoint.pt")]
    return max((path.stat().st_mtime for path in saved), default=0)


def killed_build(command, kills, whole, expected, rng):
    """`whole` is the seconds of an uninterrupted build, and `expected` its result."""
    with tempfile.TemporaryDirectory() as scratch:
        home, lives, redone, ended = Path(scratch), [], [], 0
        environment = os.environ | {"PROMPTASTE_HOME": scratch}
        while len(lives) < kills:
            process = subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
            life = rng.uniform(0, 0.95 * whole / kills)
            with suppress(subprocess.TimeoutExpired):
                ended += process.wait(life) == 0
            process.kill()
            process.wait()
            lives.append(round(life))
            redone.append(round(min(life, time.time() - last_saved(home))))
        measure(*command, PROMPTASTE_HOME=home)
        time.sleep(1)
        print(
            f"{'ENDED BEFORE ITS KILL' if ended else 'Killed'} after {lives} s: "
            f"{'same' if result(home) == expected else 'DIFFERENT'} data and model, "
            f"{redone} s done again, processes left: {survivors(home)}",
            flush=True,
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--recipe", default="smoke")
    parser.add_argument("--builds", type=int, default=20)
    parser.add_argument("--kills", type=int, default=1, help="kills per build, each followed by a rerun")
    parser.add_argument("--seed", type=int, default=0, help="of the moments")
    options = parser.parse_args()
    command, rng = [PROMPTASTE, "build", "hotel", "--recipe", options.recipe], random.Random(options.seed)
    with tempfile.TemporaryDirectory() as scratch:
        whole = measure(*command, PROMPTASTE_HOME=scratch).seconds
        expected = result(Path(scratch))
    print(f"Uninterrupted: {whole:.0f} s.", flush=True)
    for _ in range(options.builds):
        killed_build(command, options.kills, whole, expected, rng)


if __name__ == "__main__":
    main()
