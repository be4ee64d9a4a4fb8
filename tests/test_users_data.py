"""No command replaces a user's file, picks among their labels, or shows their sentences."""

import json

import pytest
from conftest import EXAMPLES, cli

from promptaste.deployments import terminal
from promptaste.formats import data_set
from promptaste.formats.label_studio import CONFIG, parse_export
from promptaste.schemas.errors import PromptasteError
from promptaste.schemas.manifest import Plan
from promptaste.schemas.triplets import Example, Finding, Span
from promptaste.store import artifacts


def test_sampling_leaves_the_user_s_own_config(model, tmp_path):
    (tmp_path / "tasks.xml").write_text("<mine/>")
    for _ in range(2):
        assert "tasks-2.xml" in cli("sample", model, EXAMPLES, "--out", tmp_path / "tasks.json").stdout
    assert {path.name: path.read_text() for path in tmp_path.glob("*.xml")} == {
        "tasks.xml": "<mine/>",
        "tasks-2.xml": CONFIG,
    }


def test_a_card_replaces_only_a_card(tmp_path):
    (card := tmp_path / "data.card.md").write_text(data_set.Statistics().card("hotel", {}))
    data_set.check_card(card)
    card.write_text("My notes")
    with pytest.raises(PromptasteError, match="in the way"):
        data_set.check_card(card)


def test_standard_input_is_not_replaced_by_its_output(model, tmp_path):
    content = b"review\nThe room was dirty.\n"
    (path := tmp_path / "in.csv").write_bytes(content)
    command = "extract", model, "-", "--stdin-format", "csv", "--out", path
    assert "it is the input" in cli(*command, input=content, ok=False).stderr
    assert path.read_bytes() == content
    cli(*command, input=b"review\nThe pool was great.\n")


def annotation(*labels, **more):
    ends = {"Aspect": (5, 8), "POS": (0, 4), "NEG": (0, 4)}
    result = [
        {"id": label, "type": "labels", "value": {"start": ends[label][0], "end": ends[label][1], "labels": [label]}}
        for label in labels
    ]
    relations = [{"type": "relation", "from_id": labels[0], "to_id": labels[1]}] if labels else []
    return {"result": result + relations, **more}


def polarities(*annotations):
    export = json.dumps([{"id": 7, "data": {"text": "Nice bed"}, "annotations": annotations}])
    return [triplet.polarity for triplet in parse_export(export, "x.json")[0].triplets]


def test_ground_truth_wins_over_a_later_annotation():
    truth = annotation("Aspect", "POS", ground_truth=True, updated_at="2024-01-01")
    assert polarities(truth, annotation(updated_at="2024-02-01")) == ["POS"]


def test_annotations_must_otherwise_agree():
    assert polarities(annotation("Aspect", "POS"), annotation("POS", "Aspect")) == ["POS"]
    for other in (annotation("Aspect", "NEG"), annotation()):
        with pytest.raises(PromptasteError, match="task 7: its 2 annotations differ"):
            polarities(annotation("Aspect", "POS"), other)


def row(aspect, opinion, stage):
    text = f"{aspect} was {opinion}"
    spans = {"aspect": Span.of(text, 0, len(aspect)), "opinion": Span.of(text, len(text) - len(opinion), len(text))}
    return Example(text=text, triplets=[Finding(**spans, polarity="NEG")], stage=stage)


def test_neither_card_nor_terminal_quotes_a_user():
    rows = [row("pool", "cold", "kernels"), row("Okonkwo", "drunk", "reviews"), row("Okonkwo", "dim", "labels")]
    statistics = data_set.Statistics()
    data = artifacts.make(
        Plan(stage="assembly", version=1, settings={}), lambda out: out.write(Example, statistics.counting(rows))
    )
    with terminal.out.capture() as printed:
        terminal.show_data(data)
    for shown in (statistics.card("hotel", {}), printed.get()):
        assert "pool was cold" in shown
        assert "okonkwo" not in shown.lower() and "drunk" not in shown
    assert "3 sentences with 3 triplets" in printed.get()


def test_a_faulty_row_s_error_does_not_quote_it():
    with pytest.raises(ValueError, match="not within") as error:
        Example(text="Okonkwo", unsure=[Span.of("", 9, 9)])
    assert "Okonkwo" not in str(error.value)
