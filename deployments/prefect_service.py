"""Making a Prefect server match the config: pools, deployments, and the automation that crashes silent runs."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import timedelta
from typing import Any

import httpx
from prefect import Flow, get_client
from prefect.client.orchestration import SyncPrefectClient
from prefect.client.schemas.actions import WorkPoolCreate
from prefect.client.schemas.filters import DeploymentFilter, DeploymentFilterTags
from prefect.client.schemas.objects import StateType
from prefect.deployments.runner import RunnerDeployment
from prefect.events.actions import ChangeFlowRunState
from prefect.events.schemas.automations import AutomationCore, EventTrigger, Posture
from prefect.events.schemas.events import ResourceSpecification
from prefect.exceptions import ObjectAlreadyExists, PrefectHTTPStatusError
from prefect.settings import PREFECT_API_URL
from prefect.types.entrypoint import EntrypointType
from prefect.workers.process import ProcessWorker

from promptaste.deployments.service_config import schedule_of
from promptaste.flows.pool import CPU_POOL, CUDA_POOL, run_stage
from promptaste.flows.regenerating import regenerate
from promptaste.schemas.errors import PromptasteError
from promptaste.schemas.service import ServiceConfig
from promptaste.store.home import slug
from promptaste.store.pruning import pin
from promptaste.store.versions import locate_model

TAG = "promptaste"
"""Marks what this module made, and so what it may retire."""
AUTOMATION = "promptaste: crash silent runs"
HEARTBEAT_SECONDS = 30


def require_server() -> str:
    if not (url := PREFECT_API_URL.value()):
        raise PromptasteError("Set PREFECT_API_URL to your Prefect server, such as http://127.0.0.1:4200/api.")
    return str(url)


def deploy(config: ServiceConfig) -> Iterator[str]:
    """Yields a line for each thing done. Running it again changes nothing."""
    url = require_server()
    pinned = [locate_model(d.report.model) for d in config.domains if d.report and d.report.model]
    try:
        with get_client(sync_client=True) as client:
            yield from _apply(client, config)
    except (httpx.HTTPError, PrefectHTTPStatusError) as error:
        cause = str(error).partition("\n")[0]
        raise PromptasteError(
            f"The Prefect server at {url} cannot be used ({cause}). Check PREFECT_API_AUTH_STRING too."
        ) from None
    pin(pinned)


def _apply(client: SyncPrefectClient, config: ServiceConfig) -> Iterator[str]:
    for pool in (CPU_POOL, CUDA_POOL):
        template = ProcessWorker.get_default_base_job_template()
        with suppress(ObjectAlreadyExists):
            client.create_work_pool(WorkPoolCreate(name=pool, type="process", base_job_template=template))
    wanted = {_deployment(run_stage, CUDA_POOL, CUDA_POOL)}
    for domain in config.domains:
        parameters = {"domain": domain.model_dump(mode="json"), "pool": config.cuda_pool.model_dump()}
        name = slug(domain.name)
        wanted.add(
            _deployment(
                regenerate, name, CPU_POOL, parameters=parameters, schedules=schedule_of(domain), concurrency_limit=1
            )
        )
        yield f"regenerate/{name}: " + (f"{domain.cron} ({domain.timezone})" if domain.cron else "no schedule")
    for deployment in client.read_deployments(
        deployment_filter=DeploymentFilter(tags=DeploymentFilterTags(all_=[TAG]))
    ):
        if deployment.id not in wanted:
            client.delete_deployment(deployment.id)
            yield f"regenerate/{deployment.name}: retired. Its versions stay in the store."
    automation = _crash_silent_runs(config.silent_seconds)
    if existing := client.read_automations_by_name(AUTOMATION):
        client.update_automation(existing[0].id, automation)
    else:
        client.create_automation(automation)


def _deployment(flow: Flow[..., Any], name: str, pool: str, **options: Any) -> Any:
    return RunnerDeployment.from_flow(
        flow,
        name,
        work_pool_name=pool,
        tags=[TAG],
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
