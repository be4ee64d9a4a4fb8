import hashlib
import json
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest
from conftest import EXAMPLES, GOLD, cli
from labelled import labels, triplet

from promptaste.evaluation import gold
from promptaste.evaluation.scores import evaluate
from promptaste.files import sha256
from promptaste.formats.aste_v2 import format_line, parse_lines
from promptaste.formats.label_studio import parse_export
from promptaste.schemas.errors import PromptasteError
from promptaste.schemas.triplets import Example


def test_scores_against_a_worked_example():
    first, second = "good wine list, rude staff, fair price", "nice view"
    expected = [
        Example(
            text=first,
            triplets=[
                triplet(first, "wine list", "good", "POS"),
                triplet(first, "staff", "rude", "NEG"),
                triplet(first, "price", "fair", "NEU"),
            ],
        ),
        Example(text=second, triplets=[triplet(second, "view", "nice", "POS")]),
    ]
    predicted = [
        [
            triplet(first, "list", "good", "POS"),
            triplet(first, "staff", "rude", "NEG"),
            triplet(first, "price", "fair", "POS"),
        ],
        [],
    ]
    scores = evaluate("gold", expected, predicted).scores
    assert {name: (round(s.precision), round(s.recall)) for name, s in scores.items()} == {
        "triplet": (33, 25),
        "POS": (0, 0),
        "NEG": (100, 100),
        "NEU": (0, 0),
        "aspect": (67, 50),
        "opinion": (100, 75),
        "pair": (67, 50),
        "overlap": (67, 50),
        "single-word triplets": (33, 50),
        "single-word sentences": (0, 0),
    }
    assert scores["triplet"].f1 == pytest.approx(200 / 7)


def test_lines_round_trip_and_dmaste_reads():
    assert [format_line(example) for example in parse_lines(GOLD, "gold")] == GOLD.splitlines()
    (example,) = parse_lines("lid is hard to shut####[([0], [2, 4], 'NEG'), ([-1], [2], 'NEG')]####Home", "gold")
    assert labels(example) == [("lid", "hard to shut", "NEG")]


@pytest.mark.parametrize(
    "line",
    ["no labels", "a b####[([0], [2], 'POS')]", "a b####[([0], [1], 'MEH')]", "a b####[([0], 'POS')]", "a####[(]"],
)
def test_a_malformed_line_is_named(line):
    with pytest.raises(PromptasteError, match=r"gold.txt, line 4: .*Expected"):
        parse_lines(GOLD + line, "gold.txt")


def test_a_benchmark_is_downloaded_once_and_checked(tmp_path, monkeypatch):
    served = tmp_path / "site" / "14res" / "test_triplets.txt"
    served.parent.mkdir(parents=True)
    served.write_text(GOLD)
    server = HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path / "site"))
    threading.Thread(target=server.serve_forever, daemon=True).start()
    monkeypatch.setenv("PROMPTASTE_GOLD_URL", f"http://127.0.0.1:{server.server_port}")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    try:
        with pytest.raises(PromptasteError, match="does not match its checksum"):
            gold.read_gold("14res")
        with pytest.raises(PromptasteError, match=r"Cannot download .*404"):
            gold.read_gold("14lap")
        monkeypatch.setitem(gold.CHECKSUMS, "14res/test", hashlib.sha256(GOLD.encode()).hexdigest())
        assert len(gold.read_gold("14res")) == 3
    finally:
        server.shutdown()
        server.server_close()
    assert len(gold.read_gold("14res")) == 3


def test_the_checksums_are_those_of_the_public_files(shared_data):
    assert {
        split: sha256(shared_data / "aste-v2" / f"{split}_triplets.txt") for split in gold.CHECKSUMS
    } == gold.CHECKSUMS


def test_a_corrected_label_studio_sample_is_gold(model, tmp_path):
    path = tmp_path / "tasks.json"
    cli("sample", model, EXAMPLES, "--out", path, "--size", 36)
    tasks = json.loads(path.read_text())
    assert len(tasks) == 36
    assert any(not task["predictions"][0]["result"] for task in tasks)
    assert '<Label value="NEG"' in path.with_suffix(".xml").read_text()
    assert "no submitted annotation" in cli("evaluate", model, path, ok=False).stderr

    for task in tasks:
        task["annotations"] = [{"result": task["predictions"][0]["result"]}]
    region = next(r for task in tasks for r in task["annotations"][0]["result"] if r.get("id", "").startswith("POS"))
    path.write_text(json.dumps(tasks))
    assert json.loads(cli("evaluate", model, path, "--json").stdout)[0]["scores"]["triplet"]["f1"] == 100
    region["value"]["labels"] = ["NEG"]
    path.write_text(json.dumps(tasks))
    scores = json.loads(cli("evaluate", model, path, "--json").stdout)[0]["scores"]
    assert scores["triplet"]["f1"] < scores["pair"]["f1"] == 100
    assert "holds annotations" in cli("sample", model, EXAMPLES, "--out", path, ok=False).stderr


def test_label_studio_regions_as_people_draw_them():
    regions = [
        {"id": "a", "type": "labels", "value": {"start": 2, "end": 7, "text": "Nice ", "labels": ["POS"]}},
        {"id": "b", "type": "labels", "value": {"start": 7, "end": 10, "text": "bed", "labels": ["Aspect"]}},
    ]

    def export(result):
        tasks = [{"id": 7, "data": {"text": "\U0001f600 Nice bed"}, "annotations": [{"result": result}]}]
        return json.dumps([*tasks, {"data": {"text": "x"}, "annotations": [{"result": [], "was_cancelled": True}]}])

    (example,) = parse_export(export([*regions, {"type": "relation", "from_id": "b", "to_id": "a"}]), "x.json")
    assert labels(example) == [("bed", "Nice", "POS")]
    with pytest.raises(PromptasteError, match=r"task 7: .*no relation"):
        parse_export(export(regions), "x.json")
