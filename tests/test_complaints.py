import json

import pytest
from conftest import run

from promptaste.evaluation.gold import read_gold, score_model
from promptaste.schemas.errors import PromptasteError

TEXT = "The room was dirty. It broke. I asked for a clean bed. Nobody came. The bar was loud."
CLAUSES = ["The room was dirty", "It broke", "asked for a clean bed", "Nobody came"]


def marked(path, clauses):
    complaints = [{"start": TEXT.index(c), "end": TEXT.index(c) + len(c), "kind": "event"} for c in clauses]
    path.write_text(json.dumps({"text": TEXT, "complaints": complaints}) + "\r\n\r\n")
    return path


def test_complaints_against_a_worked_example(model, extractor, tmp_path):
    path = marked(tmp_path / "complaints.jsonl", CLAUSES)
    evaluation = score_model(extractor, path, "mine")
    assert (evaluation.headline.recall, evaluation.read_as_praise) == (50, 25)
    assert evaluation.headline.precision == pytest.approx(200 / 3)
    assert "25.0% of the complaints were read only as praise" in run("evaluate", model, path).stdout
    with pytest.raises(PromptasteError, match="not train one"):
        read_gold(path)


@pytest.mark.parametrize("line", ["{", '{"text": "a"}', '{"text": "a", "complaints": [{"start": 0, "end": 2}]}'])
def test_a_malformed_line_is_named(extractor, tmp_path, line):
    (tmp_path / "a.jsonl").write_text(f"\n{line}")
    with pytest.raises(PromptasteError, match=r"a.jsonl, line 2: .*Expected"):
        score_model(extractor, tmp_path / "a.jsonl", "mine")
