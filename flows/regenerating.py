"""The scheduled flow of one domain."""

from typing import Any

from prefect.context import FlowRunContext
from prefect.states import Completed, State

from promptaste.flows.building import build
from promptaste.flows.extracting import report
from promptaste.flows.factory_flow import factory_flow
from promptaste.flows.pool import PoolDispatcher
from promptaste.report.page import ReportOptions
from promptaste.schemas.service import DomainConfig, PoolConfig
from promptaste.store.versions import Versions
from promptaste.tasks.stage import dispatcher


@factory_flow("regenerate {domain.name}")
def regenerate(domain: DomainConfig, pool: PoolConfig, seed: int | None = None) -> State[Any]:
    """Build a new version, promote it if it passes the gate, and refresh the report."""
    context = FlowRunContext.get()
    assert context and context.flow_run and context.flow_run.expected_start_time
    if seed is None:  # A retry keeps its scheduled time, so it finds its stages cached.
        seed = int(context.flow_run.expected_start_time.timestamp())
    token = dispatcher.set(PoolDispatcher(pool, context.flow_run.id))
    try:
        # The steps run as part of this flow run, so that its page shows every stage and its retry covers them.
        version = build.fn(
            domain.name,
            domain.recipe,
            domain.reviews,
            domain.text_columns,
            domain.gold,
            seed,
            gate_tolerance=domain.tolerance,
        )
        wanted = domain.report
        if wanted and (file := wanted.file or domain.reviews) and (wanted.model or Versions(domain.name).current()):
            options = ReportOptions(**wanted.model_dump(exclude={"out", "file", "model", "device"}))
            model = wanted.model or domain.name
            report.fn(model, file, wanted.out, domain.text_columns, options=options, device=wanted.device)
    finally:
        dispatcher.reset(token)
    if version.decision.promoted:
        return Completed(message=f"Version {version.number} is now current.")
    failures = "; ".join(version.decision.failures)
    return Completed(name="NotPromoted", message=f"Version {version.number} was not promoted. {failures}.")
