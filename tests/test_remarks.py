"""An opinion with no aspect reaches every interface and format."""

import csv
import json
from collections import Counter

import pandas as pd
import pytest
import spacy
from conftest import cli
from fastapi.testclient import TestClient
from labelled import labels, remark, remarks, triplet

from promptaste.deployments.http import create_app
from promptaste.extraction.extractor import Extractor
from promptaste.formats import label_studio
from promptaste.formats.aste_v2 import format_line, parse_lines
from promptaste.formats.data_set import Statistics, export_data_set
from promptaste.running.remembering import RememberingExtractor
from promptaste.schemas.arrow import read_rows
from promptaste.schemas.model import Policy, Weights
from promptaste.schemas.triplets import Example

TEXT = "The room was great. It broke in a week."
EXAMPLE = Example(text=TEXT, triplets=[triplet(TEXT, "room", "great", "POS")], remarks=[remark(TEXT, "broke", "NEG")])
ROWS = [("room", "great", "POS", 4, 8, 13, 18), ("", "broke", "NEG", 23, 23, 23, 28)]
COLUMNS = ["aspect", "opinion", "polarity", "aspect_start", "aspect_end", "opinion_start", "opinion_end"]
AS_JSON = {"opinion": {"text": "broke", "start": 23, "end": 28}, "polarity": "NEG", "score": 0.95}


def test_an_opinion_is_a_triplet_or_a_remark_and_never_both(extractor):
    (result,) = extractor.extract([TEXT])
    assert labels(result) == [("room", "great", "POS")]
    assert [found.model_dump() for found in result.remarks] == [AS_JSON]
    assert not extractor.extract([TEXT], threshold=0.96)[0].findings


def test_a_remark_in_a_long_run_is_given_once(extractor):
    texts = ["we walked " * before + "and it broke " + "we walked " * 30 for before in range(15, 32)]
    assert [remarks(result) for result in extractor.extract(texts)] == [[("broke", "NEG")]] * len(texts)


def test_neighbouring_words_are_one_remark(extractor):
    texts = ["It was slow awful.", "It was slow and awful."]
    assert list(map(remarks, extractor.extract(texts))) == [[("awful", "NEG")], [("slow", "NEG"), ("awful", "NEG")]]


def leaning(extractor, complaint_threshold, tone_weight=0):
    policy = Policy(threshold=extractor.threshold, praise=Weights(unhappy_review=-tone_weight))
    policy = policy.with_complaints_from(complaint_threshold)
    return Extractor(extractor.runtime, extractor.folder, extractor.info.model_copy(update={"policy": policy}))


def test_complaints_have_a_threshold_of_their_own(extractor):
    texts = ["It was busy.", "It was fine."]  # Both have a chance of 0.3.
    assert [remarks(result) for result in extractor.extract(texts)] == [[], []]
    complaint, praise = leaning(extractor, 0.2).extract(texts)
    assert (remarks(complaint), remarks(praise)) == ([("busy", "NEG")], [])
    assert complaint.remarks[0].score >= extractor.threshold


def test_a_higher_threshold_for_complaints_removes_unsure_triplets(extractor):
    (result,) = leaning(extractor, 0.9).extract(["The room was cold. The staff was rude. The bed was nice."])
    assert [finding.summary for finding in result.findings] == ["staff, rude, NEG", "bed, nice, POS"]


def test_the_tone_counts_only_by_its_own_weight(extractor):
    text = "The bed was nice. " + "It was awful. " * 9
    assert [len(leaning(extractor, 0.3, weight).extract([text])[0].triplets) for weight in (0, 4)] == [1, 0]


def test_results_are_not_remembered_across_policies(extractor):
    found = [RememberingExtractor(each).extract(["It was busy."]) for each in (extractor, leaning(extractor, 0.2))]
    assert [remarks(result) for (result,) in found] == [[], [("busy", "NEG")]]


def test_in_a_frame(extractor):
    frame = extractor.frame(pd.Series([TEXT], index=["a"]))
    assert frame[COLUMNS].to_records().tolist() == [("a", *row) for row in ROWS]


def test_in_files(model, tmp_path):
    (source := tmp_path / "in.txt").write_text(TEXT)
    done = cli("extract", model, source)
    (found,) = json.loads(done.stdout)["remarks"]
    assert found.items() > AS_JSON.items()
    assert "1 triplets and 1 remarks" in done.stderr

    for name in ("out.parquet", "out.csv"):
        cli("extract", model, source, "--out", tmp_path / name)
    assert pd.read_parquet(tmp_path / "out.parquet")[COLUMNS].to_records(index=False).tolist() == ROWS
    table = csv.DictReader((tmp_path / "out.csv").read_text("utf-8-sig").splitlines())
    assert [[row[column] for column in COLUMNS] for row in table] == [list(map(str, row)) for row in ROWS]


def test_when_remembered(extractor):
    first, second = RememberingExtractor(extractor), RememberingExtractor(extractor)
    assert first.extract([TEXT]) == second.extract([TEXT]) == extractor.extract([TEXT])
    assert (first.computed, second.computed) == (1, 0)


def test_over_http(extractor):
    client = TestClient(create_app(lambda: extractor), base_url="http://localhost")
    assert client.post("/extract", json={"texts": [TEXT]}).json()["results"][0]["remarks"] == [AS_JSON]


def test_in_spacy(model):
    nlp = spacy.blank("en")
    nlp.add_pipe("promptaste", config={"model": str(model)})
    doc = spacy.tokens.Doc(nlp.vocab).from_bytes(nlp(TEXT).to_bytes())
    assert [(opinion.text, polarity, score) for opinion, polarity, score in doc._.remarks] == [("broke", "NEG", 0.95)]


def test_to_label_studio_and_back(extractor):
    (task,) = label_studio.tasks([(1, *extractor.extract([TEXT]))], "model")
    task["annotations"] = task["predictions"]
    (gold,) = label_studio.parse_export(json.dumps([task]), "export.json")
    assert (gold.triplets, gold.remarks) == (EXAMPLE.triplets, EXAMPLE.remarks)


def test_an_implicit_aspect_of_dmaste_is_a_remark():
    line = "lid shuts but soon fell apart####[([0], [1], 'POS'), ([-1], [4, 5], 'NEG'), ([0], [-1], 'NEG')]####Home"
    (example,) = parse_lines(line, "gold")
    assert (labels(example), remarks(example)) == ([("lid", "shuts", "POS")], [("fell apart", "NEG")])
    assert format_line(example).endswith("####[([0], [1], 'POS')]")


def test_in_a_data_set_and_its_card(tmp_path):
    for name in ("data.parquet", "data.jsonl"):
        export_data_set(tmp_path / name, [EXAMPLE])
    assert list(read_rows(tmp_path / "data.parquet", Example)) == [EXAMPLE]
    assert "aspect" not in pd.read_parquet(tmp_path / "data.parquet")["remarks"][0][0]
    assert Example.model_validate_json((tmp_path / "data.jsonl").read_text()) == EXAMPLE
    statistics = Statistics()
    list(statistics.counting([EXAMPLE]))
    card = statistics.card("hotel", Counter())
    assert "| Remarks | 1 |" in card
    assert "broke, NEG" in card
    with pytest.raises(ValueError, match="should read 'broke'"):
        Example(text=TEXT.upper(), remarks=EXAMPLE.remarks)
