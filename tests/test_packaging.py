import random
from collections import Counter

import numpy as np
import onnx
import pytest
import torch
from labelled import labels, triplet
from transformers import AutoConfig, AutoModel

import promptaste
from promptaste.extraction.runtime import ONNX_FILE, OnnxRuntime
from promptaste.graph.annotation import annotate_graphs
from promptaste.lm import hub
from promptaste.packaging import export, package
from promptaste.parser.network import Network
from promptaste.parser.training import train
from promptaste.recipes import load_recipe
from promptaste.schemas.errors import PromptasteError
from promptaste.schemas.model import Origin, Policy
from promptaste.schemas.recipe import PackagingSettings
from promptaste.schemas.triplets import Example

ORIGIN = Origin(domains=("hotel",), recipe="test", seed=0, labelled_texts=0, sources={})
POLICY = Policy(threshold=0.5).with_complaints_from(0.3)
OPINIONS = {"great": "POS", "clean": "POS", "rude": "NEG", "busy": "NEG"}


def sentence(aspect, opinion, labelled=True):
    text = f"The {aspect} was {opinion}."
    return Example(text=text, triplets=[triplet(text, aspect, opinion, OPINIONS[opinion])] if labelled else [])


EXAMPLES = [sentence(aspect, opinion) for aspect in ("room", "staff", "pool") for opinion in OPINIONS]


@pytest.mark.parametrize(("right", "best"), [("great", 0.85), ("great clean", 0.5), ("great clean busy", 0.2)])
def test_the_threshold_is_the_one_that_agrees_best_with_held_out_labels(extractor, right, best):
    """The stand-in gives these three words about 0.9, 0.8 and 0.3."""
    held_out = [sentence("room", opinion, opinion in right) for opinion in ("great", "clean", "busy")]
    settings = PackagingSettings(thresholds=[0.5, 0.99, 0.2, 0.85], topic_encoder="")
    assert package.choose_policy(extractor.runtime, held_out, settings).threshold == best


@pytest.fixture(scope="module")
def network(tiny_encoder, tmp_path_factory):
    """It knows `EXAMPLES` by heart."""
    recipe = load_recipe("paper-cpu")
    settings = recipe.parser.model_copy(update={"encoder": str(tiny_encoder), "edge_size": 32, "label_size": 32})
    rates = {"learning_rate": 1e-2, "encoder_learning_rate": 1e-2}
    plan = recipe.training.model_copy(update={"epochs": 1, "batch_tokens": 100, "held_out": 0.01, **rates})
    network = Network.pretrained(settings, torch.device("cpu"), seed=0)
    train(network, annotate_graphs(EXAMPLES * 80, "", Counter()), plan, 0, tmp_path_factory.mktemp("training"))
    return network


def packaged(network, folder):
    assert package.package(network, EXAMPLES, POLICY, ORIGIN, folder) == 100
    extractor = promptaste.load(folder)
    assert [labels(r) for r in extractor.extract(e.text for e in EXAMPLES)] == list(map(labels, EXAMPLES))
    quantised = any(node.op_type.startswith("MatMulInteger") for node in onnx.load(folder / "model.onnx").graph.node)
    assert (extractor.info.int8, extractor.info.policy) == (quantised, POLICY)
    return extractor.info


def test_the_export_is_int8_where_that_agrees_with_the_network(network, tmp_path):
    assert packaged(network, tmp_path).int8
    card = (tmp_path / "README.md").read_text()
    assert "| Threshold | 0.5 |" in card and "labelled dev files" in card and "held-out" not in card


def test_the_export_is_float32_where_int8_does_not_agree(network, tmp_path, monkeypatch):
    quantise = export.quantize_dynamic

    def ruinously(source, target, *arguments, **options):
        quantise(source, target, *arguments, **options)
        model = onnx.load(target)
        for weight in model.graph.initializer:
            if weight.data_type == onnx.TensorProto.INT8:
                weight.CopyFrom(onnx.numpy_helper.from_array(np.zeros(weight.dims, np.int8), weight.name))
        onnx.save(model, target)

    monkeypatch.setattr(export, "quantize_dynamic", ruinously)
    assert not packaged(network, tmp_path).int8
    assert "float32" in (tmp_path / "README.md").read_text()


def test_an_export_that_agrees_in_neither_precision_is_refused(network, tmp_path, monkeypatch):
    untrained = Network.pretrained(network.parser.settings, torch.device("cpu"), seed=0)
    monkeypatch.setattr(package, "export_parser", lambda _, *arguments: export.export_parser(untrained, *arguments))
    with pytest.raises(PromptasteError, match="on only 0% of findings"):
        package.package(network, EXAMPLES, POLICY, ORIGIN, tmp_path)
    assert not (tmp_path / "promptaste.json").exists()


@pytest.mark.parametrize(("kind", "int8"), [("bert", True), ("roberta", True), ("bert", False)])
def test_a_sentence_scores_the_same_to_the_last_bit_in_any_batch(tiny_encoder, tmp_path, monkeypatch, kind, int8):
    sizes = {"hidden_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 32}
    AutoModel.from_config(AutoConfig.for_model(kind, vocab_size=30522, **sizes)).save_pretrained(tmp_path / kind)
    hub.pretrained("AutoTokenizer", str(tiny_encoder)).save_pretrained(tmp_path / kind)
    changes = {"encoder": str(tmp_path / kind), "layers": 0, "last_layers": 1}
    network = Network.pretrained(load_recipe("default").parser.model_copy(update=changes), torch.device("cpu"), 0)
    rng, words = random.Random(0), ["The", "lid", "icky", "unpronounceable", "zq" * 20, "."]
    sentences = [rng.choices(words, k=rng.randint(1, 9)) for _ in range(150)]
    network.save(tmp_path)
    export.export_parser(network, tmp_path / ONNX_FILE, sentences[:10] if int8 else ())

    runtime, runs = OnnxRuntime(tmp_path), []
    run = runtime._session.run
    monkeypatch.setattr(runtime._session, "run", lambda *arguments: runs.append(1) or run(*arguments))
    together = list(runtime.start(sentences))
    assert len(runs) < len(sentences) / 2
    for sentence, found, exact in zip(sentences, together, list(network.start(sentences)), strict=True):
        np.testing.assert_array_equal(found, next(runtime.start([sentence])))
        np.testing.assert_allclose(found, exact, atol=0.01 if int8 else 1e-4)
