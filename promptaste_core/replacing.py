"""Replacing several files, all or none. `files.atomic_paths` runs this as a process that outlives a killed parent.

Its arguments are each new file and then the file that it replaces. It imports nothing of the package.
"""

import os
import shutil
import sys
from collections.abc import Sequence
from pathlib import Path


def replace_all(pairs: Sequence[tuple[Path, Path]]) -> None:
    olds = {target: partial.with_suffix(".old") for partial, target in pairs if target.exists()}
    replaced = []
    try:
        for target, old in olds.items():
            try:
                os.link(target, old)
            except OSError:  # Some file systems have no links.
                shutil.copy2(target, old)
        for partial, target in pairs:
            replaced.append(partial.replace(target))
    except OSError:
        for target in replaced:
            if target in olds:
                olds[target].replace(target)
            else:
                target.unlink()
        raise
    finally:
        for old in olds.values():
            old.unlink(missing_ok=True)


if __name__ == "__main__":
    paths = list(map(Path, sys.argv[1:]))
    try:
        replace_all(list(zip(paths[::2], paths[1::2])))
    except OSError as error:
        sys.exit(f"Cannot write {error.filename2 or error.filename}: {error.strerror}. No file was replaced.")
