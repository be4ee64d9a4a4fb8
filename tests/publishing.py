"""Versions in the store, with no build."""

from promptaste.extraction.folder import copy_model
from promptaste.schemas.manifest import Plan
from promptaste.schemas.model import Decision
from promptaste.schemas.triplets import Example
from promptaste.store import artifacts
from promptaste.store.versions import DATA_CARD_FILE, Versions


def publish(folder, tag="first", promoted=True, domain="hotel"):
    """Add the model in `folder`, with `tag` as its card."""

    def write_data(out):
        out.write(Example, [Example(text="We left.")])
        (out.folder / DATA_CARD_FILE).write_text("# Data")

    def write_model(out):
        copy_model(folder, out.folder)
        (out.folder / "README.md").write_text(tag)

    data = artifacts.make(Plan(stage="assembly", version=1, settings={}), write_data)
    model = artifacts.make(Plan(stage="packaging", version=1, settings={"tag": tag}, inputs=[data]), write_model)
    return Versions(domain).publish(model, data, [], lambda: Decision(promoted=promoted, reasons=()))
