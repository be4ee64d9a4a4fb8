"""Extraction through each interface, against a bare roberta-base pass."""

import os
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from statistics import median

import httpx
from measuring import DATA, PROMPTASTE, measure

from promptaste.text.words import split_sentences

BASELINE = """
import sys, time, torch
from transformers import AutoModel, AutoTokenizer
tokenizer, model = (kind.from_pretrained("FacebookAI/roberta-base") for kind in (AutoTokenizer, AutoModel))
rows = sorted(tokenizer(open(sys.argv[1]).read().splitlines())["input_ids"], key=len)
batches = [tokenizer.pad({"input_ids": rows[i : i + 32]}, return_tensors="pt") for i in range(0, len(rows), 32)]
with torch.inference_mode():
    model(**batches[0])
    started = time.perf_counter()
    for batch in batches:
        model(**batch)
print(time.perf_counter() - started)
"""
IN_PROCESS = """
import sys, time
texts, model = open(sys.argv[1]).read().splitlines(), sys.argv[2]
{setup}
list(run(["A warm start."]))
started = time.perf_counter()
list(run(texts))
print(time.perf_counter() - started)
"""
FLOW = "import sys; from promptaste import flows; flows.extract(*sys.argv[1:])"
SETUPS = {
    "Python": "import promptaste; run = promptaste.load(model).extract",
    "spaCy": "import spacy; nlp = spacy.blank('en'); run = nlp.pipe; "
    "nlp.add_pipe('promptaste', config={'model': model})",
}


def sentences(count):
    reviews = (DATA / "reviews" / "electronics-reviews.txt").read_text().splitlines()[:count]
    found = (text[words[0].start : words[-1].end] for text in reviews for words in split_sentences(text))
    return list(dict.fromkeys(found))[:count]


def over_http(model, texts):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
    server = subprocess.Popen([PROMPTASTE, "serve", model, "--port", str(port)], stderr=subprocess.DEVNULL)
    try:
        with httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=600) as client:
            for _ in range(100):
                with suppress(httpx.ConnectError):
                    client.post("/extract", json={"texts": ["A warm start."]})
                    break
                time.sleep(0.2)
            started = time.perf_counter()
            for start in range(0, len(texts), 500):
                client.post("/extract", json={"texts": texts[start : start + 500]}).raise_for_status().json()
            seconds = time.perf_counter() - started
    finally:
        server.terminate()
    return len(texts) / seconds, os.wait4(server.pid, 0)[2].ru_maxrss // 1024


def extraction(model, small_count, large_count):
    texts = sentences(large_count)
    with tempfile.TemporaryDirectory() as scratch:
        small, large = Path(scratch) / "small.txt", Path(scratch) / "large.txt"
        small.write_text("\n".join(texts[:small_count]))
        large.write_text("\n".join(texts))

        def rate(script, path):
            run = measure(sys.executable, "-c", script, path, model)
            return len(path.read_text().splitlines()) / float(run.output.split()[-1]), run.megabytes

        # A shared machine's speed drifts, so the two take turns.
        pairs = [
            [rate(script, small) for script in (BASELINE, IN_PROCESS.format(setup=SETUPS["Python"]))] for _ in range(3)
        ]
        ratio = median(ours[0] / bare[0] for bare, ours in pairs)
        print(f"{small_count} sentences: {ratio:.1f} times as fast, the median of")
        for bare, ours in pairs:
            print(f"  roberta-base {bare[0]:.1f}/s, {bare[1]} MB; Python {ours[0]:.0f}/s, {ours[1]} MB", flush=True)

        rates = {name: rate(IN_PROCESS.format(setup=setup), large) for name, setup in SETUPS.items()}
        rates["HTTP"] = over_http(model, texts)
        out = Path(scratch) / "out.jsonl"
        commands = {
            "command line": [PROMPTASTE, "extract", model, large, "--out", out],
            "report command": [PROMPTASTE, "report", model, large, "--out", out.with_suffix(".html")],
            "extract flow": [sys.executable, "-c", FLOW, model, large, out],
        }
        for name, command in commands.items():
            run = measure(*command, PROMPTASTE_HOME=Path(scratch) / name)
            rates[f"{name}, with start-up"] = len(texts) / run.seconds, run.megabytes
    print(f"{len(texts)} sentences:")
    for name, (per_second, megabytes) in rates.items():
        print(f"  {name} {per_second:.0f}/s, {per_second / rates['Python'][0]:.0%} of Python, {megabytes} MB")


def start_up(model):
    with tempfile.TemporaryDirectory() as scratch:
        one = Path(scratch) / "one.txt"
        one.write_text("The staff were friendly, but the room was cold.")
        imports = measure(sys.executable, "-c", "from transformers import AutoModel").seconds
        print(f"Importing transformers' AutoModel: {imports:.2f} s")
        commands = {
            "--help": ["--help"],
            "a one-review extract": ["extract", model, one, "--out", one.with_suffix(".jsonl")],
            "a one-review report": ["report", model, one, "--out", one.with_suffix(".html")],
            "evaluate on 14lap dev": ["evaluate", model, DATA / "aste-v2" / "14lap" / "dev_triplets.txt"],
        }
        for name, command in commands.items():
            run = measure(PROMPTASTE, *command, PROMPTASTE_HOME=Path(scratch) / name)
            print(f"  {name}: {run.seconds:.2f} s, {run.seconds / imports:.2f} of that, {run.megabytes} MB")
