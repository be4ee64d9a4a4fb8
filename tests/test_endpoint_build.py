"""A whole run with a mock endpoint as writer and labeller."""

import shutil

import httpx
import pyarrow.parquet as pq
import pytest
from conftest import cli
from mock_endpoint import serving

from promptaste.schemas.graph import Graph
from promptaste.store import artifacts
from promptaste.store.versions import Versions

KEY = "sk-Secret123"


@pytest.fixture
def server():
    with serving() as server:
        yield server


def test_an_endpoint_writes_and_labels_and_the_folder_holds_reviews_only_on_request(
    built, drill, prefect, server, home, tmp_path
):
    for stage in ("aspect-prompting", "opinion-prompting"):
        shutil.copytree(built / "home" / "artifacts" / stage, home / "artifacts" / stage)
    (tmp_path / "reviews.txt").write_text("The Okonkwo suite was grim and we left early.\nOur porter was lovely.\n")
    endpoint = f'{{ url = "{server.url}", model = "mock", key_variable = "TEST_KEY"'
    small = "drafting.drafts = 0\ncontext = { prefixed = 0, merged = 0 }\ndata_set = { select = true, rows = 0 }"
    writer = f'extends = "{drill}"\n{small}\ntraining.epochs = 1\nwriter = {endpoint}, reviews = 40 }}\n'
    (tmp_path / "writer.toml").write_text(writer)
    (tmp_path / "both.toml").write_text(f"{writer}labeller = {endpoint} }}")

    def run(command, recipe, *options):
        given = "--recipe", tmp_path / f"{recipe}.toml", "--reviews", tmp_path / "reviews.txt", *options
        return cli(command, "hotel", *given, env={"TEST_KEY": KEY})

    def published():
        return {row["text"]: row for row in pq.read_table(tmp_path / "set" / "data").to_pylist()}

    first = run("generate", "writer", "--out", tmp_path / "data.jsonl")
    assert "The writer needs 10 requests" in first.stderr
    assert "Your reviews are left out" in run("generate", "both", "--out", tmp_path / "set").stdout
    assert len(server.seen) == 10 and "Okonkwo" not in f"{server.seen}{published()}"
    assert sum(row["stage"] == "endpoint-writing" for row in published().values()) == 10
    assert "| mock | served by an endpoint |" in (tmp_path / "set" / "README.md").read_text()

    last = run("generate", "both", "--out", tmp_path / "set", "--include-reviews")
    assert [t["aspect"]["text"] for t in published()["Our porter was lovely."]["triplets"]] == ["porter"]
    run("build", "both")
    assert len(server.seen) == 11
    (version,) = Versions("hotel").all()
    graphs = [m.plan.inputs[0] for m in artifacts.lineage(version.model).values() if m.plan.stage == "training"]
    assert {"endpoint-writing", "reviews"} <= {graph.example.stage for graph in artifacts.rows(Graph, *graphs)}

    shown = [first.stderr, last.stdout, last.stderr, *(path.read_text() for path in home.rglob("manifest.json"))]
    with httpx.Client(auth=tuple(prefect["PREFECT_API_AUTH_STRING"].split(":")), trust_env=False) as client:
        for kind in ("flow_runs", "task_runs", "artifacts", "logs"):
            shown.append(client.post(f"{prefect['PREFECT_API_URL']}/{kind}/filter").raise_for_status().text)
    assert "mezzanine" in "".join(shown) and KEY not in "".join(shown) and "Okonkwo suite" not in "".join(shown)
