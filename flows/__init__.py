"""The Prefect flows. They can be called like functions, with or without a server."""

import promptaste.tasks  # noqa: F401 (it turns off telemetry, so it comes before Prefect)
from promptaste.flows.building import build, generate
from promptaste.flows.extracting import extract, report
from promptaste.flows.reproducing import reproduce

__all__ = ["build", "extract", "generate", "report", "reproduce"]
