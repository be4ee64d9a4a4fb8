import multiprocessing
import os
import re
import signal
from concurrent.futures import ThreadPoolExecutor

import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from promptaste.schemas.arrow import read_rows, write_rows
from promptaste.schemas.errors import PromptasteError
from promptaste.schemas.manifest import Plan
from promptaste.schemas.triplets import Example, Span
from promptaste.store import artifacts
from promptaste.store.home import domain_name, slug

PLAN = Plan(stage="test", version=1, settings={"size": 1})
ROWS = [Example(text="fine", unsure=[Span.of("fine", 0, 4)])]


def write(out):
    out.write(Example, ROWS)


def die(out):
    write(out)
    os.kill(os.getpid(), signal.SIGKILL)


def test_racing_builders_build_once():
    calls = []
    with ThreadPoolExecutor(4) as pool:
        made = set(pool.map(lambda _: artifacts.make(PLAN, lambda out: calls.append(write(out))), range(4)))
    assert len(calls) == len(made) == 1
    assert list(artifacts.rows(Example, *made)) == ROWS


@pytest.mark.parametrize("name", ["rows.parquet", "manifest.json"])
@pytest.mark.parametrize("harm", [lambda path: path.unlink(), lambda path: os.truncate(path, 20)])
def test_a_damaged_artifact_is_rebuilt(name, harm):
    artifact = artifacts.make(PLAN, write)
    harm(artifacts.folder_of(artifact) / name)
    assert artifacts.find("test", artifact.key) is None
    assert artifacts.make(PLAN, write) == artifact == artifacts.find("test", artifact.key)


def test_a_killed_builder_leaves_neither_artifact_nor_lock():
    process = multiprocessing.get_context("spawn").Process(target=artifacts.make, args=(PLAN, die))
    process.start()
    process.join()
    assert process.exitcode == -signal.SIGKILL
    assert artifacts.find("test", artifacts.key_of(PLAN)) is None
    assert list(artifacts.rows(Example, artifacts.make(PLAN, write))) == ROWS


def test_rows_are_validated_both_ways(tmp_path):
    path = tmp_path / "rows.parquet"
    with pytest.raises(ValueError, match="should read 'fine'"):
        write_rows(path, Example, [ROWS[0].model_copy(update={"text": "poor"})])
    write_rows(path, Example, ROWS)
    table = pq.read_table(path)
    pq.write_table(table.set_column(0, "text", [["no"]]), path)
    with pytest.raises(PromptasteError, match="not within a text"):
        list(read_rows(path, Example))
    pq.write_table(table.replace_schema_metadata({"promptaste.format": "99"}), path)
    with pytest.raises(PromptasteError, match="newer PromptASTE"):
        list(read_rows(path, Example))


@given(st.text(min_size=1))
def test_any_name_gives_a_safe_slug(name):
    assert re.fullmatch("[a-z0-9][a-z0-9-]*", slug(name))


def test_different_domains_have_different_slugs():
    assert len({slug(name) for name in ("café", "cafe", "a/b", "a b", "../a b", "酒店", "餐厅")}) == 7
    assert slug(" Running  Shoes") == "running-shoes"
    with pytest.raises(PromptasteError, match="empty"):
        domain_name(" / ")
