"""spaCy's dependency parser, run on the words that the extractor reads."""

import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from platformdirs import user_cache_path

from promptaste.schemas.errors import PromptasteError
from promptaste.text.words import Word

if TYPE_CHECKING:
    from spacy.language import Language
    from spacy.tokens import Doc


@cache
def locate(name: str) -> Path:
    """The folder of a pipeline that is configured, installed or cached. Any other is fetched, once."""
    from importlib.util import find_spec

    if (Path(name) / "config.cfg").is_file():
        return Path(name)
    if not name.isidentifier():
        raise PromptasteError(f"{name!r} is neither the name of a spaCy pipeline nor a folder with a config.cfg.")
    spec = find_spec(name)
    root = Path(spec.origin).parent if spec and spec.origin else user_cache_path("promptaste") / name
    if not root.exists():
        _fetch(name, root)
    return next(root.rglob("config.cfg")).parent


def _fetch(name: str, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=target.parent) as scratch:
        folder = Path(scratch) / name
        commands = [[sys.executable, "-m", "spacy", "download", name, "--no-deps", "--target", str(folder)]]
        if conda := shutil.which("micromamba") or shutil.which("conda"):
            channel = ["--override-channels", "-c", "conda-forge"]
            commands.append(
                [conda, "create", "-y", "--no-deps", "-p", str(folder), *channel, f"spacy-model-{name}=3.8"]
            )
        for command in commands:
            if subprocess.run(command, capture_output=True).returncode == 0 and any(folder.rglob("config.cfg")):
                if not target.exists():  # Another process may have been quicker.
                    folder.rename(target)
                return
    raise PromptasteError(
        f"Cannot get the spaCy pipeline {name}. Run `python -m spacy download {name}`, or put micromamba or conda on "
        f"PATH to get spacy-model-{name} from conda-forge."
    )


@cache
def _load(name: str) -> "Language":
    import spacy

    return spacy.load(locate(name), exclude=["ner", "senter"])


def parse(pipeline: str, sentences: Iterable[Sequence[Word]]) -> Iterator["Doc"]:
    """One tree per sentence, with a token per word."""
    from spacy.tokens import Doc

    nlp = _load(pipeline)

    def doc(words: Sequence[Word]) -> Doc:
        forms = [word.form.lower() if word.form.isupper() and len(word.form) > 3 else word.form for word in words]
        return Doc(nlp.vocab, words=forms, sent_starts=[i == 0 for i in range(len(forms))])

    return nlp.pipe(map(doc, sentences), batch_size=128)
