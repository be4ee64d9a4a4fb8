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
from typing import NamedTuple

import httpx
import psutil
from measuring import DATA, PROMPTASTE, measure

from promptaste.text.segmenting import sentence_words

BASELINE = """
import sys, time, torch
from transformers import AutoModel, AutoTokenizer
tokenizer, model = (kind.from_pretrained("FacebookAI/roberta-base") for kind in (AutoTokenizer, AutoModel))
rows = sorted(tokenizer(open(sys.argv[1]).read().splitlines())["input_ids"], key=len)
batches = [tokenizer.pad({"input_ids": rows[i : i + 32]}, return_tensors="pt") for i in range(0, len(rows), 32)]
with torch.inference_mode():
    model(**batches[0])
    started, used = time.perf_counter(), time.process_time()
    for batch in batches:
        model(**batch)
print(time.perf_counter() - started, time.process_time() - used)
"""
IN_PROCESS = """
import sys, time
texts, model = open(sys.argv[1]).read().splitlines(), sys.argv[2]
{setup}
list(run({warm_start!r}))
started, used = time.perf_counter(), time.process_time()
list(run(texts))
print(time.perf_counter() - started, time.process_time() - used)
"""
WARM_START = ["A warm start.", "Ein Satz weckt den Erkenner."]
FLOW = "import sys; from promptaste import flows; flows.extract(*sys.argv[1:])"
SETUPS = {
    "Python": "import promptaste; run = promptaste.load(model).extract",
    "spaCy": "import spacy; nlp = spacy.blank('en'); run = nlp.pipe; "
    "nlp.add_pipe('promptaste', config={'model': model})",
}


class Timing(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: int

    def describe(self, count):
        each = 1000 * self.cpu_seconds / count
        return f"{count / self.seconds:.1f} a second, {each:.2f} ms of processor time each, {self.megabytes} MB"


def sentences(count):
    reviews = (DATA / "reviews" / "electronics-reviews.txt").read_text().splitlines()[:count]
    found = (text[words[0].start : words[-1].end] for text in reviews for words in sentence_words([text])[0])
    return list(dict.fromkeys(found))[:count]


def cpu_seconds(process):
    times = psutil.Process(process.pid).cpu_times()
    return times.user + times.system


def over_http(model, texts):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
    server = subprocess.Popen([PROMPTASTE, "serve", model, "--port", str(port)], stderr=subprocess.DEVNULL)
    try:
        with httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=600) as client:
            for _ in range(600):
                with suppress(httpx.ConnectError):
                    client.post("/extract", json={"texts": WARM_START})
                    break
                time.sleep(0.2)
            started, used = time.perf_counter(), cpu_seconds(server)
            for start in range(0, len(texts), 500):
                client.post("/extract", json={"texts": texts[start : start + 500]}).raise_for_status().json()
            seconds, used = time.perf_counter() - started, cpu_seconds(server) - used
    finally:
        server.terminate()
    return Timing(seconds, used, os.wait4(server.pid, 0)[2].ru_maxrss // 1024)


def in_process(script, path, model):
    run = measure(sys.executable, "-c", script, path, model)
    return Timing(*map(float, run.output.split()[-2:]), run.megabytes)


def script_of(interface):
    return IN_PROCESS.format(setup=SETUPS[interface], warm_start=WARM_START)


def ratio(model, count):
    with tempfile.TemporaryDirectory() as scratch:
        (path := Path(scratch) / "texts.txt").write_text("\n".join(sentences(count)))
        # A shared machine's speed drifts, so the two take turns.
        pairs = [[in_process(script, path, model) for script in (BASELINE, script_of("Python"))] for _ in range(3)]
    print(f"{count} sentences: {median(bare.seconds / ours.seconds for bare, ours in pairs):.1f} times, the median of")
    for bare, ours in pairs:
        print(f"  roberta-base {bare.describe(count)}; Python {ours.describe(count)}")


def interfaces(model, count):
    texts = sentences(count)
    print(f"{len(texts)} sentences:")
    with tempfile.TemporaryDirectory() as scratch:
        (path := Path(scratch) / "texts.txt").write_text("\n".join(texts))
        for name in SETUPS:
            print(f"  {name}: {in_process(script_of(name), path, model).describe(len(texts))}")
        print(f"  HTTP: {over_http(model, texts).describe(len(texts))}")
        out = Path(scratch) / "out.jsonl"
        commands = {
            "command line": [PROMPTASTE, "extract", model, path, "--out", out],
            "extract flow": [sys.executable, "-c", FLOW, model, path, out],
        }
        for name, command in commands.items():
            run = measure(*command, PROMPTASTE_HOME=Path(scratch) / name)
            timing = Timing(run.seconds, run.cpu_seconds, run.megabytes)
            print(f"  {name}, with start-up: {timing.describe(len(texts))}")


def show(name, run):
    print(f"  {name}: {run.seconds:.2f} s, {run.cpu_seconds:.2f} s of processor time, {run.megabytes} MB")


def start_up(model):
    with tempfile.TemporaryDirectory() as scratch:
        one = Path(scratch) / "one.txt"
        one.write_text("The staff were friendly, but the room was cold.")
        show("Importing transformers' AutoModel", measure(sys.executable, "-c", "from transformers import AutoModel"))
        commands = {
            "--help": ["--help"],
            "a one-review extract": ["extract", model, one, "--out", one.with_suffix(".jsonl")],
            "a one-review report": ["report", model, one, "--out", one.with_suffix(".html")],
            "evaluate on 14lap dev": ["evaluate", model, DATA / "aste-v2" / "14lap" / "dev_triplets.txt"],
        }
        for name, command in commands.items():
            show(name, measure(PROMPTASTE, *command, PROMPTASTE_HOME=Path(scratch) / name))
