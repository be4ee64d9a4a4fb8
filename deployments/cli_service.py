"""Commands for running the factory as a service, and for looking after its store."""

import os
import runpy
import signal
import sys
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option, Typer

from promptaste.deployments.options import Domain

app = Typer()


@app.command()
def deploy(
    config: Annotated[Path, Argument(help="The TOML file that lists the domains.")] = Path("promptaste.toml"),
) -> None:
    """Create the work pools, and a scheduled deployment per domain, on the Prefect server."""
    import promptaste.tasks  # noqa: F401 (it turns off telemetry, so it comes before Prefect)
    from promptaste.deployments import prefect_service
    from promptaste.deployments.service_config import load_config

    for line in prefect_service.deploy(load_config(config)):
        print(line)


@app.command()
def worker(
    pool: Literal["cpu", "cuda"],
    gpu: Annotated[int | None, Option(min=0, help="The GPU to use. Start one cuda worker for each.")] = None,
    name: str | None = None,
    healthcheck: Annotated[bool, Option("--healthcheck", help="Answer on 127.0.0.1:8080/health.")] = False,
) -> None:
    """Run a Prefect worker for a pool. A cuda worker takes one run at a time."""
    from promptaste.store.home import home

    os.environ.setdefault("PREFECT_WORKER_QUERY_SECONDS", "2")
    os.environ.setdefault("PREFECT_WORKER_WEBSERVER_HOST", "127.0.0.1")
    os.environ.setdefault("PROMPTASTE_REMOTE_WAIT", "600")
    os.environ["PROMPTASTE_HOME"] = str(home())
    if gpu is not None:
        os.environ["CUDA_VISIBLE_DEVICES"] = str(gpu)
    options = ["--name", name] if name else []
    if pool == "cuda":
        options += ["--limit", "1"]
    if healthcheck:
        options.append("--with-healthcheck")
    _run_prefect(["worker", "start", "--pool", pool, "--type", "process", *options])


def _run_prefect(arguments: list[str]) -> None:
    """In this process, so that signals and the exit status are the worker's on every system.

    Prefect reads its settings as it is imported, so the environment must be complete by now.
    """
    from promptaste.flows.configured_server import require_url

    require_url()
    # Prefect turns SIGTERM into SIGINT, which a shell's background job is born ignoring.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    sys.argv = ["prefect", *arguments]
    runpy.run_module("prefect", run_name="__main__")


@app.command()
def versions(
    domain: Annotated[str | None, Argument(help="Default: every domain.")] = None,
    show_lineage: Annotated[bool, Option("--lineage", help="Also list every stage that made each version.")] = False,
) -> None:
    """List the versions of each domain, with their scores and the gate's decisions."""
    from promptaste.schemas.errors import PromptasteError
    from promptaste.store.artifacts import lineage
    from promptaste.store.versions import DamagedPointerError, Versions, built_domains

    if domain and not Versions(domain).all():
        raise PromptasteError(f"{domain!r} has not been built (built: {', '.join(built_domains()) or 'none'}).")
    for history in map(Versions, [domain] if domain else built_domains()):
        try:
            current = history.current()
        except DamagedPointerError as error:
            current = None
            print(error, file=sys.stderr)
        for version in history.all():
            info, mark = version.info, " (current)" if version.number == current else ""
            made = f"{version.created:%Y-%m-%d %H:%M} UTC, recipe {info.recipe}, seed {info.seed}"
            print(f"{history.domain}@{version.number}{mark}: model {info.id}, data {version.data.digest[:12]}, {made}")
            notes = [f"F1 on {e.gold}: {e.headline.f1:.1f}" for e in version.evaluations]
            notes += version.decision.failures
            for key, manifest in lineage(version.model).items() if show_lineage else ():
                sources = [*(given.key[:8] for given in manifest.plan.inputs), *manifest.plan.revisions]
                notes.append(f"{key[:8]} {manifest.plan.stage} <- {', '.join(sources)}")
            print("".join(f"    {note}\n" for note in notes), end="")


@app.command()
def rollback(
    domain: Domain, version: Annotated[int | None, Argument(help="Default: the one that was current before.")] = None
) -> None:
    """Make another version of a domain the current one."""
    from promptaste.store.versions import Versions

    print(f"{domain}@{Versions(domain).roll_back(version)} is now current.")


@app.command()
def prune(
    keep: Annotated[int, Option(min=1, help="How many of each domain's latest versions to keep.")] = 3,
    dry_run: Annotated[bool, Option("--dry-run", help="Only list what would go.")] = False,
) -> None:
    """Remove old versions and unneeded artifacts. Current, previous and pinned versions stay."""
    from promptaste.store import pruning

    removed = pruning.prune(keep, dry_run)
    for path, _ in removed:
        print(path)
    print(f"{'Would free' if dry_run else 'Freed'} {sum(size for _, size in removed) / 1e6:,.0f} MB.")
