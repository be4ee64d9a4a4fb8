from collections import Counter

import numpy as np
import pytest
import torch
from labelled import filler
from torch.nn.functional import logsigmoid

from promptaste import progress
from promptaste.batches import of_similar_length
from promptaste.extraction.runtime import ONNX_FILE, OnnxRuntime
from promptaste.graph.annotation import annotate_graphs
from promptaste.labelling import by_network
from promptaste.packaging.export import export_parser
from promptaste.parser import checkpoint, training
from promptaste.parser.aoi import rotate
from promptaste.parser.loss import GraphLoss
from promptaste.parser.mean_field import mean_field
from promptaste.parser.network import Network
from promptaste.recipes import load_recipe
from promptaste.schemas.graph import ANCHORS
from promptaste.schemas.triplets import Example
from promptaste.text.words import split_words

DEVICES = ["cpu", pytest.param("cuda", marks=pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU"))]
SENTENCES = [["Good", "lid", "."], ["The", "unpronounceable", "hinges", "are", "really", "quite", "icky", "."], ["Hm"]]


@pytest.fixture(scope="module")
def settings(tiny_encoder, tmp_path_factory):
    """Every part of the paper's parser, around a small random encoder."""
    folder = tmp_path_factory.mktemp("glove")
    (folder / "glove.txt").write_text('the 0.1 0.2\n" 0.3 0.4\nnan 0.5 0.6\nlid 0.7 0.8\n')
    sizes = dict.fromkeys(("projection", "lstm_size", "edge_size", "label_size", "second_order_size"), 16)
    return load_recipe("paper").parser.model_copy(
        update={"encoder": str(tiny_encoder), "glove": str(folder / "glove.txt"), **sizes}
    )


@pytest.fixture(scope="module")
def graphs():
    return annotate_graphs(filler().spans(80, Counter()), "en_core_web_sm", Counter())


def network_of(settings, device="cpu"):
    network = Network.pretrained(settings, torch.device(device), seed=0)
    for name, weight in network.parser.named_parameters():
        if name.endswith("weigh.weight"):  # Gates start uniform, which would hide their faults.
            torch.nn.init.normal_(weight)
    return network


def dense_mean_field(unary, factors, allowed, iterations):
    sibling, co_parent, chain = (torch.einsum("biu,bju,bku->bijk", *three) for three in factors)
    different = 1 - torch.eye(unary.shape[1], dtype=unary.dtype)
    third = different[:, None, :] * different[None, :, :]
    logits = unary
    for _ in range(iterations):
        q = logits.sigmoid() * allowed
        logits = (
            unary
            + torch.einsum("bik,bijk,ijk->bij", q, sibling, third)
            + torch.einsum("bkj,bijk,ijk->bij", q, co_parent, third)
            + torch.einsum("bjk,bijk,ijk->bij", q, chain, third)
            + torch.einsum("bki,bkij,ijk->bij", q, chain, third)
        )
    return logits


def test_factored_mean_field_equals_the_dense_form_with_gradients():
    torch.manual_seed(0)
    unary = torch.randn(2, 7, 7, dtype=torch.float64, requires_grad=True)
    factors = torch.randn(3, 3, 2, 7, 5, dtype=torch.float64, requires_grad=True)
    allowed = (torch.rand(2, 7, 7) > 0.2) & ~torch.eye(7, dtype=torch.bool)
    results = [infer(unary, factors, allowed, 3) * allowed for infer in (mean_field, dense_mean_field)]
    torch.testing.assert_close(*results, rtol=0, atol=1e-10)
    gradients = [torch.autograd.grad(result.sin().sum(), [unary, factors]) for result in results]
    torch.testing.assert_close(*gradients, rtol=1e-8, atol=1e-8)


@pytest.mark.parametrize("device", DEVICES)
def test_padding_changes_nothing(settings, device):
    network = network_of(settings, device)
    for sentence, together in zip(SENTENCES, list(network.start(SENTENCES))):
        np.testing.assert_allclose(together, next(network.start([sentence])), atol=1e-4)


def test_the_saved_and_the_exported_parser_equal_the_original(settings, tmp_path):
    network = network_of(settings)
    assert network.vocabulary.inputs([["The", "nan", "box"]]).words.tolist() == [[2, 4, 1]]
    network.save(tmp_path)
    export_parser(network, tmp_path / ONNX_FILE)
    for copy in (Network.load(tmp_path, torch.device("cpu")), OnnxRuntime(tmp_path)):
        for ours, theirs in zip(list(network.start(SENTENCES)), list(copy.start(SENTENCES))):
            np.testing.assert_allclose(ours, theirs, atol=1e-4)


def test_unsure_words_leave_the_loss(settings, graphs):
    network = network_of(settings)
    network.parser.eval()
    blank = graphs[0].model_copy(update={"edges": ()})
    masked = blank.model_copy(update={"unsure": tuple(range(3, 3 + len(blank.words)))})
    loss = GraphLoss(network, [blank, masked], 0.1)
    assert loss([0]) > 0 == loss([1])


def test_the_loss_equals_a_sum_over_every_edge(settings, graphs):
    network = network_of(settings)
    network.parser.eval()
    chosen = [graph.model_copy(update={"unsure": (3, 5)[:i]}) for i, graph in enumerate(graphs[:8])]
    batch, expected = [6, 0, 3, 1, 7, 2], 0
    for graph in (chosen[i] for i in batch):
        edges, labels, allowed = network.parser.scores(*network.tensors(network.vocabulary.inputs([graph.words])))
        gold = {(edge.head, edge.dependent): edge.label for edge in graph.edges}
        for i, j in allowed[0].nonzero().tolist():
            if (i, j) in gold:
                expected -= 0.9 * logsigmoid(edges[0, i, j])
                expected -= 0.1 * labels[0, :, i, j].log_softmax(0)[gold[i, j]]
            elif (j if i < ANCHORS else i) not in graph.unsure:
                expected -= 0.9 * logsigmoid(-edges[0, i, j])
    assert GraphLoss(network, chosen, 0.1)(batch).item() == pytest.approx(expected.item(), rel=1e-4)


@pytest.mark.usefixtures("float32")
def test_a_batch_that_runs_out_of_memory_in_its_backward_pass_gives_the_same_gradients(settings, graphs):
    network, sizes = network_of(settings), []
    network.parser.eval()
    loss = GraphLoss(network, graphs[:7], 0.1)

    def step():
        network.parser.zero_grad()
        return training.backward(loss, range(7)), [p.grad for p in network.parser.parameters() if p.grad is not None]

    def hold_two(gradient):
        sizes.append(len(gradient))
        if len(gradient) > 2:
            raise torch.OutOfMemoryError

    whole = step()
    network.parser.norm.register_forward_hook(lambda _m, _i, output: output.register_hook(hold_two) and None)
    torch.testing.assert_close(step(), whole, rtol=1e-3, atol=1e-5)
    assert sizes == [7, 4, 2, 2, 2, 1]


def test_the_lstm_stays_out_of_a_gpu_s_autocast(settings, request):
    network, seen = network_of(settings), []
    network.parser.lstm.register_forward_pre_hook(lambda *_: seen.append(torch.is_autocast_enabled("cuda")))
    request.addfinalizer(lambda: torch.set_autocast_enabled("cuda", False))
    torch.set_autocast_enabled("cuda", True)
    network.parser.scores(*network.tensors(network.vocabulary.inputs(SENTENCES)))
    assert (seen, torch.is_autocast_enabled("cuda")) == ([False], True)


def test_batches_keep_to_the_token_budget():
    lengths = [5, 30, 7, 7, 12, 50, 6]
    assert list(of_similar_length(lengths, range(7), 30)) == [[0, 6, 2, 3], [4], [1], [5]]


@pytest.mark.parametrize("stop_at", [3, 11])
def test_an_interrupted_run_ends_where_an_uninterrupted_one_does(settings, graphs, tmp_path, monkeypatch, stop_at):
    monkeypatch.setattr(checkpoint, "CHECKPOINT_SECONDS", 0)
    monkeypatch.setattr(checkpoint, "SAVING_SHARE", float("inf"))
    plan = load_recipe("paper-cpu").training.model_copy(update={"epochs": 2, "batch_tokens": 150})
    whole, resumed = network_of(settings), network_of(settings)
    expected = training.train(whole, graphs, plan, 5, tmp_path / "whole")

    def interrupt(_description, done, _total):
        if done == stop_at:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt), progress.watched_by(interrupt):
        training.train(network_of(settings), graphs, plan, 5, tmp_path / "cut")
    history = training.train(resumed, graphs, plan, 5, tmp_path / "cut")
    assert (history.resumed_at, history.loss) == (stop_at - 1, expected.loss)
    torch.testing.assert_close(whole.parser.state_dict(), resumed.parser.state_dict(), rtol=0, atol=0)


@pytest.mark.parametrize("device", DEVICES)
def test_training_stops_when_agreement_does_not_rise(settings, graphs, tmp_path, device):
    plan = load_recipe("paper").training.model_copy(update={"patience": 2, "learning_rate": 1e-12})
    assert len(training.train(network_of(settings, device), graphs, plan, 0, tmp_path).agreement) == 3


def test_rotary_products_depend_on_the_distance_alone():
    torch.manual_seed(0)
    head, dependent = torch.randn(2, 1, 16).expand(2, 12, 16)
    scores = (rotate(head) @ rotate(dependent).T)[ANCHORS:, ANCHORS:]
    torch.testing.assert_close(scores[:-2, :-2], scores[2:, 2:], atol=1e-4, rtol=0)
    assert scores[0].std() > 0.1
    from_anchors = (rotate(head) @ rotate(dependent).T)[:ANCHORS]
    assert from_anchors.std() < 1e-5


def test_a_cut_rotary_parser_is_saved_and_exported(settings, tmp_path):
    network = network_of(settings.model_copy(update={"rotary": True, "layers": 1}))
    assert len(network.parser.encoder.encoder.layer) == 1
    network.save(tmp_path)
    export_parser(network, tmp_path / ONNX_FILE)
    for copy in (Network.load(tmp_path, torch.device("cpu")), OnnxRuntime(tmp_path)):
        for ours, theirs in zip(list(network.start(SENTENCES)), list(copy.start(SENTENCES))):
            np.testing.assert_allclose(ours, theirs, atol=1e-4)


def test_a_network_taught_by_itself_has_nothing_to_learn(settings, monkeypatch):
    monkeypatch.setattr(by_network, "FAINTEST_EDGE", 1e-30)
    network = network_of(settings)
    (own,) = by_network.teach(network, [Example(text="Good lid.")])
    other = own.model_copy(update={"edges": tuple(e.model_copy(update={"chance": e.chance / 2}) for e in own.edges)})
    loss = GraphLoss(network, [own, other], 0.1)
    slopes = [
        torch.autograd.grad(loss([i]) / loss.words([i]), network.parser.distance.weight)[0].abs().max()
        for i in range(2)
    ]
    assert slopes[0] < 1e-5 < 1e-2 < slopes[1]


@pytest.mark.parametrize("encoder", ["sentence-transformers/all-MiniLM-L6-v2", "distilbert/distilroberta-base"])
def test_neither_letter_case_nor_an_apostrophe_changes_what_the_network_reads(settings, encoder):
    small = settings.model_copy(update={"encoder": encoder, "layers": 1})
    vocabulary = Network.pretrained(small, torch.device("cpu"), seed=0).vocabulary
    text = "The lid wasn't clean and I can't fault the Hinge."
    spellings = text, text.upper(), text.lower(), text.replace("'", ""), text.replace("'", " '").upper()
    tokens = vocabulary.inputs([[word.form for word in split_words(each)] for each in spellings]).tokens
    assert (tokens == tokens[0]).all()
