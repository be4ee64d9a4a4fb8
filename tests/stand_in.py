"""A model folder that needs no build: a lexicon with the parser's inputs and outputs.

An opinion word is about the aspect word just after it, else the nearest one before it, else the one after next.
With none of these it is a remark. Scores fall a little with distance. Extend the lists as tests need.
"""

import shutil
import warnings

import torch
from tokenizers import Tokenizer, models, processors

from promptaste.files import sha256
from promptaste.graph.inputs import Vocabulary
from promptaste.schemas.model import MODEL_FILE, ModelInfo, Policy
from promptaste.schemas.triplets import OPPOSITE

# Two in a row, such as "battery life", are one aspect.
ASPECTS = """
    bar bathroom battery bed beds breakfast cafe café coffee desk food hotel internet keyboard life lift location
    parking pizza pool price reception restaurant room rooms screen service sheets shower soup spa staff towels view
    waiter wi-fi wifi pasta fish sushi wine menu laptop camera sound toilet carpet dessert bread steak
"""
OPINIONS = {
    ("POS", 0.95): "amazing delicious excellent fantastic great love loved lovely perfect wonderful",
    ("POS", 0.8): "clean comfortable fast fresh friendly good helpful nice quiet spacious",
    ("POS", 0.3): "fine",
    ("NEG", 0.95): "awful broke broken dirty disgusting filthy horrible rude terrible",
    ("NEG", 0.8): "bad cold crashed expensive loud noisy overpriced slow small tiny uncomfortable",
    ("NEG", 0.7): "died drains sparked wish",
    ("NEG", 0.3): "busy",
    ("NEU", 0.7): "average okay",
}
# Just before an opinion word, these join it and turn it round.
NEGATORS = "not n't never"
REACH = 8
THRESHOLD = 0.5
# Stored models have these names and orders, so they are written out and not taken from the package.
INPUTS = ["tokens", "owners", "words"]
POLARITIES = ["POS", "NEG", "NEU"]
ANCHORS = len(POLARITIES)


class Lexicon(torch.nn.Module):
    def __init__(self):
        super().__init__()
        opinions = {word: key for key, words in OPINIONS.items() for word in words.split()}
        self.words = sorted({*ASPECTS.split(), *opinions, *NEGATORS.split()})
        rows = ["", "", *self.words]  # Padding, and any other word.
        self.is_aspect = torch.tensor([float(word in ASPECTS.split()) for word in rows])
        self.is_negator = torch.tensor([float(word in NEGATORS.split()) for word in rows])
        self.plain, self.negated = torch.zeros(2, len(rows), ANCHORS)
        for word, (polarity, strength) in opinions.items():
            self.plain[rows.index(word), POLARITIES.index(polarity)] = strength
            self.negated[rows.index(word), POLARITIES.index(OPPOSITE[polarity])] = strength

    def forward(self, tokens, owners, words):
        words = words[0]
        positions = torch.arange(words.shape[0])
        ahead = (positions[None] - positions[:, None]).float()  # [i, j]: how far word j is after word i
        previous, following = (ahead == -1).float(), (ahead == 1).float()

        is_aspect = self.is_aspect[words]
        after_negator = (previous * self.is_negator[words]).sum(1)
        polarity = torch.where(after_negator[:, None] > 0, self.negated[words], self.plain[words])
        strength = polarity.sum(1)

        is_head = is_aspect * (1 - (following * is_aspect).sum(1)) > 0
        rank = torch.where(ahead == 1, 0.0, torch.where(ahead < 0, -ahead, REACH + 1.0))
        rank = torch.where(is_head & (ahead >= -REACH) & (ahead <= 2), rank, 99.0)
        chosen = (rank == rank.amin(1, keepdim=True)) & (rank < 99)
        view_on = chosen * strength[:, None] * (1 - 0.01 * ahead.abs())
        left = previous * (is_aspect[:, None] * is_aspect + ((strength > 0) * after_negator)[:, None])

        pad = torch.nn.functional.pad
        edges = [
            pad(torch.cat([polarity.T, 0 * ahead]), (ANCHORS, 0)),
            pad(view_on, (ANCHORS, 0, ANCHORS, 0)),
            pad(left, (ANCHORS, 0, ANCHORS, 0)),
            pad(0 * ahead, (ANCHORS, 0, ANCHORS, 0)),  # No span goes on to the right.
        ]
        keeps_the_inputs = 0 * (tokens + owners).sum()  # The tracer drops an input that nothing reads.
        return torch.stack(edges)[None] + keeps_the_inputs


def write_model(folder, topic_encoder):
    """`topic_encoder` is a folder with the files of the exported sentence encoder."""
    shutil.copytree(topic_encoder, folder)
    tokenizer = Tokenizer(models.WordLevel({"[UNK]": 0, "[CLS]": 1, "[SEP]": 2}, "[UNK]"))
    tokenizer.post_processor = processors.BertProcessing(("[SEP]", 2), ("[CLS]", 1))
    lexicon = Lexicon()
    vocabulary = Vocabulary(tokenizer, lexicon.words)
    vocabulary.save(folder)
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            lexicon,
            tuple(map(torch.from_numpy, vocabulary.inputs([["The", "room", "was", "not", "clean"]]))),
            folder / "model.onnx",
            input_names=INPUTS,
            dynamic_axes={name: {1: name} for name in INPUTS},
            dynamo=False,
        )
    files = {path.name: sha256(path) for path in sorted(folder.iterdir())}
    origin = {"domains": ["hotel"], "recipe": "stand-in", "seed": 0, "labelled_texts": 0, "sources": {}}
    info = ModelInfo(id=files["model.onnx"][:12], policy=Policy(threshold=THRESHOLD), int8=False, files=files, **origin)
    (folder / MODEL_FILE).write_text(info.model_dump_json(indent=2))
    (folder / "README.md").write_text("# A stand-in for tests\n")
    return folder
