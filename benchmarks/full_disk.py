"""Builds on a real file system that is too small, at several sizes, and then with room. Run it under `unshare -rm`."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from measuring import PROMPTASTE, measure

from promptaste.store.versions import Versions

FREE_MEGABYTES = [0, 50, 130, 200, 300]


def main():
    with tempfile.TemporaryDirectory() as home, tempfile.NamedTemporaryFile("w", suffix=".toml") as recipe:
        subprocess.run(["mount", "-t", "tmpfs", "-o", "size=2g", "none", home], check=True)
        os.environ["PROMPTASTE_HOME"] = home
        measure(PROMPTASTE, "build", "hotel", "--recipe", "smoke")
        Path(recipe.name).write_text('extends = "smoke"\n[training]\nencoder_learning_rate = 0')
        command, versions, ballast = (
            [PROMPTASTE, "build", "hotel", "--recipe", recipe.name],
            Versions("hotel"),
            Path(home) / "ballast",
        )
        for free in [*FREE_MEGABYTES, None]:
            ballast.unlink(missing_ok=True)
            if free is not None:
                with ballast.open("wb") as file:
                    os.posix_fallocate(file.fileno(), 0, shutil.disk_usage(home).free - free * 2**20)
            done = subprocess.run(command, capture_output=True, text=True)
            outcome = done.stderr.splitlines()[-1] if done.returncode else "built"
            room, current = "Ample space" if free is None else f"{free} MB free", versions.current()
            print(f"{room}: {outcome}\n  traceback: {'Traceback' in done.stderr}", end=", ")
            print(f"current version: {current}, whole: {versions.is_whole(current)}", flush=True)
        subprocess.run(["umount", home], check=True)


if __name__ == "__main__":
    main()
