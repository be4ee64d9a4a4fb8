"""The scheduled flow of one domain."""

from contextlib import nullcontext
from dataclasses import replace
from typing import Any

from prefect.context import FlowRunContext
from prefect.states import Completed, State

from promptaste.analysis.options import ReportOptions
from promptaste.flows.building import build
from promptaste.flows.config_files import recipe_here, with_files_here
from promptaste.flows.extracting import report
from promptaste.flows.factory_flow import factory_flow
from promptaste.flows.pool import on_pool
from promptaste.schemas.manifest import Artifact
from promptaste.schemas.service import DomainConfig, PoolConfig
from promptaste.store import remote, reports
from promptaste.store.pruning import lease
from promptaste.store.versions import Versions


@factory_flow("regenerate {domain.name}")
def regenerate(
    domain: DomainConfig, pool: PoolConfig, seed: int | None = None, files: dict[str, Artifact] | None = None
) -> State[Any]:
    """Build a new version, promote it if it passes the gate, and refresh the report.

    `files` are those that `deploy` sent to the remote store.
    """
    context = FlowRunContext.get()
    assert context and context.flow_run and context.flow_run.expected_start_time
    if seed is None:  # A retry keeps its scheduled time, so it finds its stages cached.
        seed = int(context.flow_run.expected_start_time.timestamp())
    with lease(), on_pool(pool, context.flow_run.id, domain.name):
        domain = with_files_here(domain, files or {})
        # The steps run as part of this flow run, so that its page shows every stage and its retry covers them.
        version = build.fn(
            domain.name,
            recipe_here(domain, files or {}),
            domain.reviews,
            domain.text_columns,
            domain.gold,
            seed,
            gate_tolerance=domain.tolerance,
        )
        _refresh_report(domain, remote.configured() if files else None)
    if version.decision.promoted:
        return Completed(message=f"Version {version.number} is now current.")
    failures = "; ".join(version.decision.failures)
    return Completed(name="NotPromoted", message=f"Version {version.number} was not promoted. {failures}.")


def _refresh_report(domain: DomainConfig, store: remote.Remote | None) -> None:
    """In `store`, if the config's folder is out of reach."""
    wanted = domain.report
    if not wanted or not (file := wanted.file or domain.reviews):
        return
    if not (wanted.model or Versions(domain.name).current()):
        return
    options = ReportOptions(**wanted.model_dump(exclude={"out", "file", "model", "device"}))
    files = reports.Delivery(wanted.out, wanted.topic_map, wanted.issues)
    with reports.delivered(store, domain.name, files) if store else nullcontext(files) as (page, topic_map, issues):
        options = replace(options, topic_map=topic_map, issues=issues)
        report.fn(wanted.model or domain.name, file, page, domain.text_columns, options=options, device=wanted.device)
