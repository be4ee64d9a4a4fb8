"""Flows that can be called with or without a Prefect server."""

from collections.abc import Callable
from typing import Any

from prefect import Flow
from prefect.context import FlowRunContext
from prefect.settings import PREFECT_API_AUTH_STRING, PREFECT_API_KEY, PREFECT_API_URL, temporary_settings

from promptaste.flows.configured_server import configured_url, connected
from promptaste.tasks.local_server import local_server


class FactoryFlow[**P, R](Flow[P, R]):
    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        with temporary_settings(_server_settings()):
            return super().__call__(*args, **kwargs)


def _server_settings() -> dict[Any, Any]:
    if FlowRunContext.get():  # A subflow belongs on the server of the flow that called it.
        return {}
    if url := configured_url():
        with connected(url):
            return {PREFECT_API_URL: url}
    server = local_server()
    return {PREFECT_API_URL: server.url, PREFECT_API_AUTH_STRING: server.auth, PREFECT_API_KEY: None}


def factory_flow[**P, R](run_name: str) -> Callable[[Callable[P, R]], Flow[P, R]]:
    """`run_name` is formatted with the flow's parameters."""

    def decorate(function: Callable[P, R]) -> Flow[P, R]:
        name = function.__name__.replace("_", "-")
        return FactoryFlow(function, name=name, flow_run_name=run_name, persist_result=False)

    return decorate
