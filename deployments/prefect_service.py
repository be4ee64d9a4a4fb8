"""Making a Prefect server match the config: pools, deployments, and the automation that crashes silent runs."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import timedelta
from pathlib import Path
from typing import Any

import httpx
from prefect import Flow
from prefect.client.orchestration import SyncPrefectClient
from prefect.client.schemas.actions import WorkPoolCreate
from prefect.client.schemas.filters import DeploymentFilter, DeploymentFilterTags, FlowFilter, FlowFilterName
from prefect.client.schemas.objects import StateType
from prefect.client.schemas.responses import DeploymentResponse
from prefect.client.schemas.sorting import DeploymentSort
from prefect.deployments.runner import RunnerDeployment
from prefect.events.actions import ChangeFlowRunState
from prefect.events.schemas.automations import AutomationCore, EventTrigger, Posture
from prefect.events.schemas.events import ResourceSpecification
from prefect.exceptions import ObjectAlreadyExists
from prefect.types.entrypoint import EntrypointType
from prefect.workers.process import ProcessWorker

from promptaste.deployments.service_config import schedule_of
from promptaste.flows.config_files import send_files
from promptaste.flows.configured_server import connected, require_url
from promptaste.flows.pieces import run_stage
from promptaste.flows.regenerating import regenerate
from promptaste.schemas.errors import PromptasteError
from promptaste.schemas.manifest import Artifact
from promptaste.schemas.service import CPU_POOL, CUDA_POOL, ServiceConfig
from promptaste.store import remote, reports
from promptaste.store.home import slug
from promptaste.store.pruning import lease, pin
from promptaste.store.versions import locate_model

TAG = "promptaste"
"""Marks what this module made. A second tag names the config, which may retire only its own."""
AUTOMATION = "promptaste: crash silent runs"
HEARTBEAT_SECONDS = 30
LEASES_ON_DISK = "prefect.server.concurrency.lease_storage.filesystem"


def deploy(config: ServiceConfig) -> Iterator[str]:
    """Yields a line for each thing done. Running it again changes nothing."""
    url = require_url()
    for domain in config.domains:
        if domain.report and domain.report.model:
            locate_model(domain.report.model)
    with connected(url) as client, lease():
        yield from _apply(client, config)
        pin(_pinned_models(client), _sent_files(client))
        if _forgets_leases(client):
            yield (
                "This server keeps concurrency leases in memory, so restarting it cancels a running regeneration. "
                f"Start it with PREFECT_SERVER_CONCURRENCY_LEASE_STORAGE={LEASES_ON_DISK}."
            )


def _apply(client: SyncPrefectClient, config: ServiceConfig) -> Iterator[str]:
    for pool in (CPU_POOL, CUDA_POOL):
        template = ProcessWorker.get_default_base_job_template()
        with suppress(ObjectAlreadyExists):
            client.create_work_pool(WorkPoolCreate(name=pool, type="process", base_job_template=template))
    _deployment(run_stage, CUDA_POOL, CUDA_POOL, [TAG])
    own_tag = f"{TAG}-config:{config.name}"
    wanted, store = set(), remote.configured()
    for domain in config.domains:
        name = slug(domain.name)
        parameters = {"domain": domain.model_dump(mode="json"), "pool": config.cuda_pool.model_dump()}
        if store:
            parameters["files"] = {path: sent.model_dump() for path, sent in send_files(domain).items()}
        options = {
            "parameters": parameters,
            "schedules": schedule_of(domain),
            "concurrency_limit": 1,
        }
        wanted.add(_deployment(regenerate, name, CPU_POOL, [TAG, own_tag], **options))
        yield f"regenerate/{name}: " + (f"{domain.cron} ({domain.timezone})" if domain.cron else "no schedule")
        if store and domain.report:
            yield f"    Its report goes to {store.url}/{reports.folder_for(domain.name)}/{domain.report.out.name}"
    for deployment in _regenerations(client):
        if deployment.id in wanted:
            continue
        if own_tag in deployment.tags:
            client.delete_deployment(deployment.id)
            yield f"regenerate/{deployment.name}: retired. Its versions stay in the store."
        else:
            yield f"regenerate/{deployment.name}: left alone, because another config deployed it."
    automation = _crash_silent_runs(config.silent_seconds)
    if existing := client.read_automations_by_name(AUTOMATION):
        client.update_automation(existing[0].id, automation)
    else:
        client.create_automation(automation)


def _regenerations(client: SyncPrefectClient) -> list[DeploymentResponse]:
    """Of every config. The server chooses how many make a page."""
    found: list[DeploymentResponse] = []
    while page := client.read_deployments(
        flow_filter=FlowFilter(name=FlowFilterName(any_=[regenerate.name])),
        deployment_filter=DeploymentFilter(tags=DeploymentFilterTags(all_=[TAG])),
        sort=DeploymentSort.NAME_ASC,
        offset=len(found),
    ):
        found += page
    return found


def _pinned_models(client: SyncPrefectClient) -> Iterator[Path]:
    for deployment in _regenerations(client):
        report = deployment.parameters["domain"].get("report") or {}
        if model := report.get("model"):
            with suppress(PromptasteError):  # Another config's model may be gone, or in another store.
                yield locate_model(model)


def _sent_files(client: SyncPrefectClient) -> Iterator[Artifact]:
    for deployment in _regenerations(client):
        yield from map(Artifact.model_validate, (deployment.parameters.get("files") or {}).values())


def _forgets_leases(client: SyncPrefectClient) -> bool:
    try:
        settings = client.request("GET", "/admin/settings").json()
        return bool(settings["server"]["concurrency"]["lease_storage"].endswith(".memory"))
    except (httpx.HTTPStatusError, KeyError):  # A hosted server does not show its settings.
        return False


def _deployment(flow: Flow[..., Any], name: str, pool: str, tags: list[str], **options: Any) -> Any:
    return RunnerDeployment.from_flow(
        flow,
        name,
        work_pool_name=pool,
        tags=tags,
        entrypoint_type=EntrypointType.MODULE_PATH,
        job_variables={"env": {"PREFECT_FLOWS_HEARTBEAT_FREQUENCY": str(HEARTBEAT_SECONDS)}},
        **options,
    ).apply()


def _crash_silent_runs(seconds: int) -> AutomationCore:
    """When a worker dies with its run, nothing else ends the run or frees its deployment's one slot."""
    beats = {"prefect.flow-run.Running", "prefect.flow-run.heartbeat"}
    ends = {
        f"prefect.flow-run.{name}" for name in ("Completed", "NotPromoted", "Failed", "Refused", "Cancelled", "Crashed")
    }
    return AutomationCore(
        name=AUTOMATION,
        trigger=EventTrigger(
            after=beats,
            expect=beats | ends,
            match=ResourceSpecification({"prefect.resource.id": ["prefect.flow-run.*"]}),
            match_related=ResourceSpecification(
                {"prefect.resource.id": [f"prefect.tag.{TAG}"], "prefect.resource.role": ["tag"]}
            ),
            for_each={"prefect.resource.id"},
            posture=Posture.Proactive,
            threshold=1,
            within=timedelta(seconds=seconds),
        ),
        actions=[
            ChangeFlowRunState(
                name=None, force=False, state=StateType.CRASHED, message=f"No heartbeat for {seconds} s."
            )
        ],
    )
