"""Versions in the store, with no build."""

import shutil

from promptaste.schemas.manifest import Plan
from promptaste.schemas.model import Decision
from promptaste.schemas.triplets import Example
from promptaste.store import artifacts
from promptaste.store.versions import DATA_CARD_FILE, Versions


def stored_model(folder):
    def copy(out):
        for path in folder.iterdir():
            shutil.copyfile(path, out.folder / path.name)

    return artifacts.make(Plan(stage="packaging", version=1, settings={"folder": str(folder)}), copy)


def stored_data(sentence="The bed was great."):
    def assemble(out):
        out.write(Example, [Example(text=sentence, stage="reviews")])
        (out.folder / DATA_CARD_FILE).write_text("# Data set card")

    return artifacts.make(Plan(stage="assembly", version=1, settings={}), assemble)


def publish(folder, domain="hotel", **data):
    decision = Decision(promoted=True, reasons=())
    return Versions(domain).publish(stored_model(folder), stored_data(**data), [], lambda: decision)
