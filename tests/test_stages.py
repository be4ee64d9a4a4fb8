"""What a stage's cache key holds, and how work is cut into shards."""

import shutil
from collections import Counter
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from promptaste.flows.pipeline import draft_shards
from promptaste.lm import hub
from promptaste.recipes import load_recipe
from promptaste.schemas.errors import PromptasteError
from promptaste.schemas.manifest import Artifact, LexiconInputs
from promptaste.schemas.sources import HubModel, Pipeline, Vectors
from promptaste.schemas.triplets import Record
from promptaste.store.artifacts import Output, key_of
from promptaste.tasks import stage as staging
from promptaste.text.english import WORDS_FILE

DRAFTING = load_recipe("default").drafting


class Inner(Record):
    teacher: HubModel = ""
    parses: Pipeline = ""
    table: Vectors = ""
    model: str = ""


class Settings(Record):
    inner: Inner


@pytest.fixture
def stage(monkeypatch):
    monkeypatch.setattr(staging, "STAGES", {})
    return staging.stage


def key(chosen, *arguments):
    hub.revision.cache_clear()
    return key_of(chosen.plan(chosen.bind(*arguments)))


def test_every_stage_of_the_pipeline_reads_the_word_lists():
    assert len(staging.STAGES) > 10
    assert all(WORDS_FILE in chosen.reads for chosen in staging.STAGES.values())


@pytest.mark.parametrize("changed", ["words.toml", "corpus/part.txt"])
def test_a_key_follows_the_word_lists_and_other_data(stage, tmp_path, monkeypatch, changed):
    monkeypatch.setattr(staging, "WORDS_FILE", shutil.copyfile(WORDS_FILE, tmp_path / "words.toml"))
    (tmp_path / "corpus").mkdir()
    (tmp_path / "corpus" / "part.txt").write_text("one")

    @stage(version=1, reads=[tmp_path / "corpus"])
    def reading(out: Output, size: int): ...

    before = key(reading, 1)
    assert key(reading, 1) == before != key(reading, 2)
    with (tmp_path / changed).open("a") as file:
        file.write("\n# More")
    assert key(reading, 1) != before


@pytest.mark.parametrize(("setting", "name"), [("teacher", "."), ("parses", "."), ("table", "meta.json")])
def test_a_key_finds_models_by_type_at_any_depth(stage, tmp_path, setting, name):
    @stage(version=1)
    def labelling(out: Output, settings: Settings): ...

    for file in ("meta.json", "config.cfg"):
        (tmp_path / file).write_text("{}")
    named, plain = (Settings(inner=Inner(**{field: str(tmp_path / name)})) for field in (setting, "model"))
    before = key(labelling, named), key(labelling, plain)
    (tmp_path / "meta.json").write_text('{"version": 2}')
    assert key(labelling, named) != before[0]
    assert key(labelling, plain) == before[1]


def test_a_model_that_is_an_argument_counts_and_a_missing_one_is_named(stage, tmp_path):
    @stage(version=1)
    def encoding(out: Output, encoder: HubModel, table: Vectors): ...

    before = key(encoding, str(tmp_path), "")
    (tmp_path / "config.json").write_text("{}")
    assert key(encoding, str(tmp_path), "") != before
    with pytest.raises(PromptasteError, match="no GloVe vectors at"):
        key(encoding, str(tmp_path), str(tmp_path / "none.txt"))


def test_inputs_and_files_count_by_content(stage, tmp_path):
    @stage(version=1)
    def filling(out: Output, lexicon: LexiconInputs, file: Path): ...

    def key_with(aspects, opinions, name, content):
        (tmp_path / name).write_text(content)
        made = [Artifact(stage="test", key=name, digest=digest) for digest in (aspects, opinions)]
        return key(filling, LexiconInputs(aspects=made[0], opinions=made[1]), tmp_path / name)

    first = key_with("a", "b", "one.csv", "text")
    assert key_with("a", "b", "moved.csv", "text") == first
    others = ("a", "c", "one.csv", "text"), ("b", "a", "one.csv", "text"), ("a", "b", "one.csv", "edited")
    assert first not in {key_with(*other) for other in others}


@given(st.integers(0, 3000), st.integers(1, 3000))
def test_every_prompt_gets_its_share_of_drafts_at_any_shard_size(drafts, shard_size):
    shards = list(draft_shards(DRAFTING.model_copy(update={"drafts": drafts, "shard_size": shard_size})))
    assert all(0 < size <= shard_size for _, size in shards)
    dealt = Counter(DRAFTING.prompts[i % len(DRAFTING.prompts)] for i in range(drafts))
    assert Counter(prompt for prompt, size in shards for _ in range(size)) == dealt
