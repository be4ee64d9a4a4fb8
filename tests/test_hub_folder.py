"""The folder that `generate --out DIR` writes."""

import json
import random
from itertools import combinations, islice
from pathlib import Path

import pytest
from huggingface_hub import DatasetCard
from labelled import remark, triplet

from promptaste.formats.exports import as_chat, as_tokens
from promptaste.formats.hub_card import Making
from promptaste.formats.hub_folder import is_folder, write_hub_folder
from promptaste.formats.splits import split_names
from promptaste.schemas.errors import PromptasteError
from promptaste.schemas.triplets import Example
from promptaste.text.words import content_words, lower_words
from promptaste.writing.written import written_examples

ROWS = list(islice(written_examples(), 60))
SOURCES = {"FacebookAI/roberta-base": "abc", "/home/okonkwo/models/mine": "def"}
MAKING = Making('box: "<b>" | #1', "default", 0, True, SOURCES, {("selection", "drill"): 3})


@pytest.fixture
def load(tmp_path, monkeypatch):
    datasets = pytest.importorskip("datasets", minversion="4")  # None fits the versions of `make lowest`.
    monkeypatch.setattr(datasets.config, "HF_HUB_OFFLINE", True)
    monkeypatch.setattr("socket.socket.connect", lambda *_: pytest.fail("it reached for the network"))
    return lambda *config: datasets.load_dataset(str(tmp_path / "set"), *config, cache_dir=str(tmp_path / "cache"))


def test_datasets_opens_every_config_offline(tmp_path, load):
    write_hub_folder(tmp_path / "set", ROWS, MAKING)
    rows, tokens, chat = load(), load("tokens"), load("chat")
    assert rows.num_rows == {"train": 48, "validation": 6, "test": 6}
    for split in rows:
        assert list(rows[split]["id"]) == list(tokens[split]["id"]) == list(chat[split]["id"])
        assert [turns[1]["content"] for turns in chat[split]["messages"]] == list(rows[split]["text"])
    found = {row.pop("id"): Example(**row) for split in rows.values() for row in split}
    assert set(found.values()) == set(ROWS)


def test_a_smaller_set_replaces_all_of_a_larger_one(tmp_path, load):
    for rows in (ROWS, ROWS[:2]):
        write_hub_folder(tmp_path / "set", rows, MAKING)
    assert load().num_rows == {"train": 2}
    assert {path.name for path in (tmp_path / "set").rglob("*.parquet")} == {"train.parquet"}


def test_the_card_has_metadata_and_licences_and_nothing_private(tmp_path):
    own = Example(text="Okonkwo was rude.", triplets=[triplet("Okonkwo was rude.", "Okonkwo", "rude", "NEG")])
    write_hub_folder(tmp_path, [*ROWS, own.model_copy(update={"stage": "reviews"})], MAKING)
    card = DatasetCard.load(tmp_path / "README.md")
    assert card.data.pretty_name.startswith(MAKING.domain)
    assert card.data.language_creators == ["machine-generated", "found"]
    assert "| FacebookAI/roberta-base | abc | MIT |" in card.text and "| mine | def | not recorded" in card.text
    assert "1 rows are sentences of real reviews" in card.text
    assert "okonkwo" not in card.content.lower() and "<b>" not in card.text


@pytest.mark.parametrize("name", ["README.md", "data/test.parquet"])
def test_a_file_of_the_user_s_is_never_replaced(tmp_path, name):
    write_hub_folder(tmp_path, ROWS, MAKING)
    edited = b"Mine. " + (tmp_path / name).read_bytes()[:-20]
    (tmp_path / name).write_bytes(edited)
    with pytest.raises(PromptasteError, match="choose another folder"):
        write_hub_folder(tmp_path, ROWS, MAKING)
    assert (tmp_path / name).read_bytes() == edited


def test_a_name_tells_a_folder_from_a_file():
    names = ["hotel", "hotel-v1.2", ".", "hotel.PARQUET", "hotel.csv"]
    assert [is_folder(Path(name)) for name in names] == [True, True, True, False, False]


@pytest.mark.parametrize("seed", range(3))
def test_no_near_copy_crosses_splits_by_brute_force(seed, monkeypatch):
    monkeypatch.setattr("promptaste.formats.splits.BLOCK", 7)
    rng = random.Random(seed)
    originals = [row.text for row in rng.sample(ROWS, 30)]
    changes = str.upper, lambda t: f"And {t}", lambda t: " ".join(content_words(t)), lambda t: t.partition(" ")[2]
    texts = list(dict.fromkeys([*originals, *(rng.choice(changes)(text) for text in originals), "It is.", "!"]))
    names = dict(zip(texts, split_names(texts)))
    near = [
        (first, second)
        for words in (lower_words, content_words)
        for first, second in combinations(texts, 2)
        if len({*words(first)} & {*words(second)}) >= 0.7 * len({*words(first), *words(second)}) > 0
    ]
    assert len(near) > 30 and all(names[first] == names[second] for first, second in near)
    assert set(names.values()) == {"train", "validation", "test"}
    assert split_names(texts[::-1]) == list(names.values())[::-1]


def test_tags_and_chat_turns_hold_the_labels():
    text = "The tea pot wasn't hot or clean, but fine."
    triplets = [triplet(text, "tea pot", opinion, "NEG") for opinion in ("wasn't hot", "clean")]
    example = Example(text=text, triplets=triplets, remarks=[remark(text, "fine", "NEU")])
    tagged = as_tokens(example)
    assert " ".join(tagged.tokens) == "The tea pot was n't hot or clean , but fine ."
    assert " ".join(tagged.tags) == "O B-ASP I-ASP B-NEG I-NEG I-NEG O B-NEG O O B-NEU O"
    answer = [tuple(label.values()) for label in json.loads(as_chat(example).messages[-1].content)]
    assert answer == [("tea pot", "wasn't hot", "NEG"), ("tea pot", "clean", "NEG"), ("", "fine", "NEU")]
