"""A store, a model folder and a data set as release 0.2.0 wrote them, spelled out with none of the package's code."""

import hashlib
import json
import shutil

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from safetensors.numpy import save_file

SPAN = pa.struct({"text": pa.string(), "start": pa.int64(), "end": pa.int64()})
TRIPLET = pa.struct({"aspect": SPAN, "opinion": SPAN, "polarity": pa.string(), "score": pa.float64()})
EXAMPLE = {
    "text": pa.string(),
    "triplets": pa.list_(TRIPLET),
    "unsure": pa.list_(SPAN),
    "stage": pa.string(),
    "kernels": pa.list_(pa.string()),
}
ROWS = [
    {
        "text": "The room was great and quaint.",
        "triplets": [
            {
                "aspect": {"text": "room", "start": 4, "end": 8},
                "opinion": {"text": "great", "start": 13, "end": 18},
                "polarity": "POS",
                "score": 1.0,
            }
        ],
        "unsure": [{"text": "quaint", "start": 23, "end": 29}],
        "stage": "drafting",
        "kernels": [],
    },
    {"text": "We left.", "triplets": [], "unsure": [], "stage": "opinion-free", "kernels": ["plain"]},
]
ASPECTS = [{"text": "room", "polarity": "POS", "probability": 1.0, "whole": False}]
PARSER = {
    "settings": {
        "encoder": "google-bert/bert-large-uncased",
        "last_layers": 2,
        "projection": 4,
        "glove": "glove.6B.100d.txt",
        "lstm_layers": 1,
        "lstm_size": 2,
        "edge_size": 4,
        "label_size": 4,
        "second_order_size": 4,
        "iterations": 3,
        "attention_heads": 2,
        "lstm_dropout": 0.1,
        "edge_dropout": 0.1,
        "label_dropout": 0.1,
    },
    "encoder": {
        "model_type": "bert",
        "vocab_size": 3,
        "hidden_size": 4,
        "num_hidden_layers": 1,
        "num_attention_heads": 2,
        "intermediate_size": 4,
        "max_position_embeddings": 512,
    },
    "complaint_bias": 1.0,
}
CREATED = "2026-01-02T03:04:05.000006Z"


def weights(glove_rows):
    """Seeded noise for every part that a parser could have."""
    shapes = {"anchors": (3, 6), "distance.weight": (34, 5)}

    def layer(name, *shape):
        shapes.update({f"{name}.weight": shape, f"{name}.bias": shape[:1]})

    def gated(name, channels):
        layer(f"{name}.project", 4 * channels, 4)
        layer(f"{name}.attend.0", 2, 4)
        shapes[f"{name}.weigh.weight"] = 1, 2

    for name, rows in {"word": 3, "position": 512, "token_type": 2}.items():
        shapes[f"encoder.embeddings.{name}_embeddings.weight"] = rows, 4
    block = "encoder.encoder.layer.0"
    for name in (
        "norm",
        "encoder.embeddings.LayerNorm",
        f"{block}.attention.output.LayerNorm",
        f"{block}.output.LayerNorm",
    ):
        layer(name, 4)
    for name in ("self.query", "self.key", "self.value", "output.dense"):
        layer(f"{block}.attention.{name}", 4, 4)
    for name in (f"{block}.intermediate.dense", f"{block}.output.dense", "projection"):
        layer(name, 4, 4)
    for name, shape in {"weight_ih": (8, 6), "weight_hh": (8, 2), "bias_ih": (8,), "bias_hh": (8,)}.items():
        shapes[f"lstm.{name}_l0"] = shapes[f"lstm.{name}_l0_reverse"] = shape
    for scorer, channels in {"edges": 1, "labels": 4}.items():
        for role in ("head", "dependent"):
            layer(f"{scorer}.{role}_mlp.0", 4, 4)
            gated(f"{scorer}.{role}", channels)
    for role, channels in enumerate((3, 3, 1)):
        layer(f"second_order.mlps.{role}.0", 4, 4)
        gated(f"second_order.roles.{role}", channels)

    noise = np.random.RandomState(0)  # The one generator whose numbers NumPy promises to keep.
    drawn = {name: noise.normal(0, 0.1 if "distance" in name else 0.5, shape) for name, shape in sorted(shapes.items())}
    return {name: w.astype(np.float32) for name, w in (drawn | {"glove.weight": np.ones((glove_rows, 2))}).items()}


def checksums(folder):
    return {path.name: hashlib.sha256(path.read_bytes()).hexdigest() for path in sorted(folder.iterdir())}


def short_hash(value):
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:32]


def write_rows(path, kind, rows, columns=None):
    table = pa.Table.from_pylist(rows, columns and pa.schema(columns))
    pq.write_table(table.replace_schema_metadata({"promptaste.format": "1", "promptaste.row": kind}), path)


def write_data_set(folder):
    write_rows(folder / "rows.parquet", "Example", ROWS, EXAMPLE)
    (folder / "data-card.md").write_text("# Data set card\n")


def write_model(folder, stand_in):
    """Its exported graph is the stand-in's, and so differs from its float network."""
    for name in ("model.onnx", "tokenizer.json", "words.json", "topics.onnx", "topics-tokenizer.json"):
        shutil.copyfile(stand_in / name, folder / name)
    (folder / "parser.json").write_text(json.dumps(PARSER))
    save_file(weights(2 + len(json.loads((folder / "words.json").read_text()))), folder / "model.safetensors")
    files = checksums(folder)
    info = {
        "domains": ["hotel"],
        "recipe": "default",
        "seed": 0,
        "labelled_texts": 0,
        "sources": {"FacebookAI/roberta-base": "e2da8e2f"},
        "format": 1,
        "id": files["model.onnx"][:12],
        "threshold": 0.6,
        "int8": True,
        "files": files,
    }
    (folder / "promptaste.json").write_text(json.dumps(info))
    (folder / "README.md").write_text("# PromptASTE model\n")


def write_artifact(home, stage, settings, inputs, write):
    key = short_hash([stage, 1, settings, {}, [given["digest"] for given in inputs]])
    (folder := home / "artifacts" / stage / key).mkdir(parents=True)
    write(folder)
    files = checksums(folder)
    plan = {"stage": stage, "version": 1, "settings": settings, "inputs": inputs, "revisions": {}}
    manifest = {"format": 1, "plan": plan, "files": files, "counts": {"rows": 2}, "drops": {"duplicate": 1}}
    (folder / "manifest.json").write_text(json.dumps(manifest | {"created": CREATED, "seconds": 0.5}))
    return {"stage": stage, "key": key, "digest": short_hash(files)}, folder


def write_store(home, stand_in):
    """Three versions of `hotel`. The first is pinned, the second current, and the third failed the gate."""
    aspects, _ = write_artifact(
        home, "aspect-prompting", {}, [], lambda folder: write_rows(folder / "rows.parquet", "Aspect", ASPECTS)
    )
    data, data_folder = write_artifact(home, "assembly", {"domain": "hotel"}, [aspects], write_data_set)
    model, model_folder = write_artifact(home, "packaging", {"seed": 0}, [data], lambda f: write_model(f, stand_in))
    score = {"precision": 50.0, "recall": 75.0, "f1": 60.0, "predicted": 6, "gold": 4}
    for number in (1, 2, 3):
        folder = home / "domains" / "hotel" / str(number)
        shutil.copytree(model_folder, folder, ignore=shutil.ignore_patterns("manifest.json"))
        shutil.copyfile(data_folder / "rows.parquet", folder / "data.parquet")
        shutil.copyfile(data_folder / "data-card.md", folder / "data-card.md")
        version = {
            "format": 1,
            "number": number,
            "created": CREATED,
            "info": json.loads((folder / "promptaste.json").read_text()),
            "model": model,
            "data": data,
            "evaluations": [{"gold": "14res", "texts": 3, "scores": {"triplet": score}}],
            "decision": {"promoted": number < 3, "reasons": [] if number < 3 else ["Failed: finds praise"]},
        }
        (folder / "version.json").write_text(json.dumps(version))
    (home / "domains" / "hotel" / "current").write_text("2")
    (home / "pins.json").write_text('["domains/hotel/1"]')
    return home
