import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

import promptaste

ROOT = Path(__file__).parent.parent
EXAMPLES = ROOT / "examples" / "hotel-reviews.csv"
COMMAND = str(Path(sys.executable).with_name("promptaste"))
GOLD = (
    "The room was great .####[([1], [3], 'POS')]\n"
    "The staff was rude and the bed was awful .####[([1], [3], 'NEG'), ([6], [8], 'NEG')]\n"
    "Excellent breakfast !####[([1], [0], 'POS')]\n"
)

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")
for name in [name for name in os.environ if name.startswith(("PREFECT_", "PROMPTASTE_"))]:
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


def stage_states(done):
    lines = (line.split() for line in done.stderr.splitlines())
    return {words[0]: words[1] for words in lines if len(words) > 1 and words[1] in ("Cached", "Completed")}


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
def model(built):
    return built / "model"


@pytest.fixture(scope="session")
def extractor(model):
    return promptaste.load(model)


@pytest.fixture(scope="session")
def masked_lm():
    import torch

    from promptaste.lm.masked import MaskedLM

    return MaskedLM("distilbert/distilroberta-base", torch.device("cpu"))
