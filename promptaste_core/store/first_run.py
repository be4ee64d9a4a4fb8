"""The general model, for users who name none."""

import subprocess
import sys
from collections.abc import Callable

from promptaste.schemas.errors import PromptasteError
from promptaste.schemas.model import GENERAL
from promptaste.store.versions import Versions

STANDARD_ERROR = 2
NOTICE = (
    "No model is named, and this store has no general model yet. Making it now, once: this takes 10 to 25 minutes on "
    "two cores, after 230 MB of downloads. If it is stopped, it goes on from there the next time."
)


def general_model(check_input: Callable[[], object] = lambda: None) -> str:
    """Its name. If the store has none, it is made first, but not for input that would then be refused."""
    if Versions(GENERAL).current() is None:
        check_input()
        print(NOTICE, file=sys.stderr, flush=True)
        # Its own process keeps Prefect, PyTorch and their memory out of the caller's, whose output stays its own.
        command = [sys.executable, "-P", "-m", "promptaste.deployments.cli", "build", GENERAL]
        if subprocess.run(command, stdin=subprocess.DEVNULL, stdout=STANDARD_ERROR, check=False).returncode:
            raise PromptasteError(
                f"The general model could not be made. `promptaste build {GENERAL}` says why. Or name a model."
            )
    return GENERAL
