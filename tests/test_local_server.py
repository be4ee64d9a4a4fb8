import os
import sqlite3
import subprocess
import sys
from contextlib import closing
from importlib.metadata import version

import pytest

ADD_A_FLOW = """
import sys, httpx
from promptaste.tasks.local_server import local_server, start_early
start_early()
assert "prefect" not in sys.modules
server = local_server()
with httpx.Client(base_url=server.url, auth=tuple(server.auth.split(":")), timeout=300) as client:
    client.post("/flows/", json={"name": sys.argv[1]}).raise_for_status()
    print(*sorted(flow["name"] for flow in client.post("/flows/filter", json={}).json()))
"""


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="moves the cache by XDG_CACHE_HOME")
def test_a_server_starts_from_a_kept_database_that_is_mended_and_holds_nothing_of_a_run(tmp_path):
    def flows_after_adding(name):
        environment = os.environ | {"XDG_CACHE_HOME": str(tmp_path)}
        return subprocess.check_output([sys.executable, "-c", ADD_A_FLOW, name], env=environment, text=True).split()

    kept = tmp_path / "promptaste" / f"prefect-{version('prefect')}.db"
    kept.parent.mkdir()
    kept.write_text("damaged")
    assert flows_after_adding("first") == ["first"]
    with closing(sqlite3.connect(kept)) as database, database:
        database.execute("INSERT INTO flow (name) VALUES ('planted')")
    assert flows_after_adding("second") == ["planted", "second"]
