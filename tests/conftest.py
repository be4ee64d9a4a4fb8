import io
import logging
import os
import re
import shutil
import signal
import subprocess
import sys
import zlib
from pathlib import Path
from unittest import mock

import pytest
from hypothesis import settings

import promptaste
from promptaste.files import sha256

ROOT = Path(__file__).parent.parent
EXAMPLES = ROOT / "tests" / "reviews.csv"
COMMAND = str(Path(sys.executable).with_name("promptaste"))
GOLD = (
    "The room was great .####[([1], [3], 'POS')]\n"
    "The staff was rude and the bed was awful .####[([1], [3], 'NEG'), ([6], [8], 'NEG')]\n"
    "Excellent breakfast !####[([1], [0], 'POS')]\n"
)
MINILM = "sentence-transformers/all-MiniLM-L6-v2"
SLOW_FIXTURES = {"built", "prefect", "s3", "service"}
"""A test that uses one of these, however indirectly, is marked slow."""

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")
for name in [
    name
    for name in os.environ
    if name.startswith(("AWS_", "FSSPEC_", "PREFECT_", "PROMPTASTE_", "USE_HUB_", "DISABLE_SAFETENSORS"))
]:
    del os.environ[name]


def run(*arguments, home=None, ok=True, env=None, **options):
    """Run the command line. Whatever happens, users see no traceback."""
    env = os.environ | ({"PROMPTASTE_HOME": str(home)} if home else {}) | (env or {})
    done = subprocess.run(
        [COMMAND, *map(str, arguments)], env=env, capture_output=True, text=True, timeout=900, **options
    )
    assert "Traceback" not in done.stderr, done.stderr
    assert (done.returncode == 0) == ok, done.stderr
    return done


def cli(*arguments, home=None, ok=True, env=None, input=""):
    """As `run`, but in this process, which saves the start-up. Not for commands that serve."""
    from promptaste.deployments.cli import main

    stdout, stderr = (io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True) for _ in range(2))
    stdin = io.TextIOWrapper(io.BytesIO(input.encode() if isinstance(input, str) else input), "utf-8")
    logger, on_terminate = logging.getLogger("promptaste"), signal.getsignal(signal.SIGTERM)
    with mock.patch.dict(os.environ), pytest.MonkeyPatch.context() as patch, pytest.raises(SystemExit) as stop:
        for name, value in (({"PROMPTASTE_HOME": home} if home else {}) | (env or {})).items():
            patch.setenv(name, str(value))
        for name, value in {"stdin": stdin, "stdout": stdout, "stderr": stderr}.items():
            patch.setattr(sys, name, value)
        patch.setattr(sys, "argv", ["promptaste", *map(str, arguments)])
        for name in ("handlers", "propagate"):
            patch.setattr(logger, name, getattr(logger, name))
        main()
    signal.signal(signal.SIGTERM, on_terminate)
    code = stop.value.code or 0
    if isinstance(code, str):  # Python prints such a message as it exits.
        print(code, file=stderr)
        code = 1
    done = subprocess.CompletedProcess(arguments, code, *(s.buffer.getvalue().decode() for s in (stdout, stderr)))
    assert (done.returncode == 0) == ok, done.stderr
    return done


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if SLOW_FIXTURES & set(item.fixturenames):
            item.add_marker(pytest.mark.slow)


def stage_states(done):
    """A stage that comes several times is Cached only if it was each time."""
    return dict(sorted(re.findall(r"^(\S+) +(Cached|Completed)\b", done.stderr, re.MULTILINE)))


@pytest.fixture(scope="module")
def float32():
    """For comparisons with an oracle, which bfloat16 would blur."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PROMPTASTE_PRECISION", "float32")
        yield


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("PROMPTASTE_HOME", str(tmp_path / "home"))
    return tmp_path / "home"


@pytest.fixture(scope="session")
def shared_data():
    folder = Path(os.environ.get("ASTE_DATA", ROOT.parent / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("needs the development data: set ASTE_DATA")
    return folder


@pytest.fixture(scope="session")
def built(tmp_path_factory):
    """A folder with one real smoke build: its store `home`, its `model`, its `gold.txt` and its `output.txt`."""
    folder = tmp_path_factory.mktemp("built")
    (folder / "gold.txt").write_text(GOLD)
    options = ["--recipe", "smoke", "--gold", folder / "gold.txt", "--out", folder / "model"]
    done = run("build", "hotel", *options, home=folder / "home")
    (folder / "output.txt").write_text(done.stdout)
    return folder


@pytest.fixture(scope="session")
def prefect():
    """The Prefect server that flows in this process use, as the environment with which other processes share it."""
    from promptaste.tasks.local_server import local_server

    server = local_server()
    return {"PREFECT_API_URL": server.url, "PREFECT_API_AUTH_STRING": server.auth}


@pytest.fixture(scope="session")
def s3(tmp_path_factory):
    from seaweed import WEED, Seaweed

    if not WEED:
        pytest.skip("needs SeaweedFS's weed on PATH")
    with Seaweed(tmp_path_factory.mktemp("s3")) as server:
        server.start()
        yield server


@pytest.fixture(scope="session")
def drill(tiny_encoder, tmp_path_factory):
    """The path of a recipe that builds in seconds, and whose model's results are known: see drill.toml."""
    path = tmp_path_factory.mktemp("recipe") / "drill.toml"
    path.write_text((ROOT / "tests" / "drill.toml").read_text().replace('"ENCODER"', f'"{tiny_encoder}"'))
    return path


@pytest.fixture(scope="session")
def topic_encoder(request):
    """The real phrase encoder, trained on a quarter of the domains. It is kept until what makes it changes."""
    core = ROOT / "promptaste_core"
    made_by = [
        "packaging/export.py",
        "packaging/quantising.py",
        "grouping/training.py",
        "grouping/heads.py",
        "grouping/theme-examples/*",
        "writing/clauses/*.txt",
    ]
    code = zlib.crc32("".join(sha256(path) for pattern in made_by for path in sorted(core.glob(pattern))).encode())
    folder = request.config.cache.mkdir("topic-encoder") / f"{code:x}"
    if not folder.exists():
        import torch

        from promptaste.packaging.export import export_phrase_encoder

        shutil.rmtree(folder.parent)
        (partial := folder.with_suffix(".partial")).mkdir(parents=True)
        export_phrase_encoder(MINILM, 0.25, torch.device("cpu"), partial)
        partial.rename(folder)
    return folder


@pytest.fixture(scope="session")
def model(topic_encoder, tmp_path_factory):
    """A model folder that needs no build, and whose results are known: see stand_in.py."""
    from stand_in import write_model

    return write_model(tmp_path_factory.mktemp("stand-in") / "model", topic_encoder)


@pytest.fixture(scope="session")
def extractor(model):
    return promptaste.load(model)


@pytest.fixture(scope="session")
def masked_lm():
    import torch

    from promptaste.lm.masked import MaskedLM

    return MaskedLM("distilbert/distilroberta-base", torch.device("cpu"))


@pytest.fixture(scope="session")
def tiny_encoder(tmp_path_factory):
    """A folder with a small random BERT."""
    import torch
    from transformers import BertConfig, BertModel

    from promptaste.lm import hub

    folder = tmp_path_factory.mktemp("encoder")
    torch.manual_seed(0)
    config = BertConfig(hidden_size=32, num_hidden_layers=2, num_attention_heads=2, intermediate_size=32)
    BertModel(config).save_pretrained(folder)
    hub.pretrained("AutoTokenizer", MINILM).save_pretrained(folder)
    return folder
