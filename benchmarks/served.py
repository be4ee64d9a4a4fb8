"""A build with a real llama.cpp server on loopback as its writer.

It shows that the two work together, on a request for each review and the tests' tiny recipe. It measures no accuracy.
"""

import argparse
import secrets
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
from measuring import PROMPTASTE, measure

DRILL = Path(__file__).resolve().parents[1] / "tests" / "drill.toml"
ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
RECIPE = """
extends = "{base}"
drafting.drafts = 0
context = {{ prefixed = 0, merged = 0 }}
parser.layers = 1
training.epochs = 1

[writer]
url = "{url}/v1"
model = "{model}"
key_variable = "SERVED_KEY"
reviews = {reviews}
reviews_per_request = 1
timeout = 1800
options = {{ max_tokens = 300, temperature = 0.3 }}
"""


@contextmanager
def llama_server(program, model, port, key):
    url = f"http://127.0.0.1:{port}"
    options = f"--host 127.0.0.1 --port {port} --api-key {key} --ctx-size 4096 --parallel 1 --threads 1"
    with subprocess.Popen([program, "--model", model, *options.split()], stderr=subprocess.DEVNULL) as server:
        try:
            while not is_ready(url):
                if server.poll() is not None:
                    sys.exit(f"{program} ended with status {server.returncode}.")
                time.sleep(0.5)
            yield url
        finally:
            server.terminate()


def is_ready(url):
    with suppress(httpx.TransportError):
        return httpx.get(f"{url}/health", trust_env=False).is_success
    return False


def build(folder, home, key):
    options = "--recipe", folder / "served.toml"
    output = measure(PROMPTASTE, "build", "hotel", *options, PROMPTASTE_HOME=home, SERVED_KEY=key).output
    print(*(line for line in output.splitlines() if line.startswith(("The ", "Kept ", "Version "))), sep="\n")
    return output


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", help="llama-server")
    parser.add_argument("model", type=Path, help="a GGUF file")
    parser.add_argument("--reviews", type=int, default=4)
    parser.add_argument("--port", type=int, default=8089)
    parser.add_argument("--home", type=Path, help="a store to go on in")
    given, key = parser.parse_args(), secrets.token_hex(16)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        home = given.home or folder / "home"
        (folder / "drill.toml").write_text(DRILL.read_text().replace('"ENCODER"', f'"{ENCODER}"'))
        with llama_server(given.program, given.model, given.port, key) as url:
            recipe = RECIPE.format(base=folder / "drill.toml", url=url, model=given.model.stem, reviews=given.reviews)
            (folder / "served.toml").write_text(recipe)
            output = build(folder, home, key)
        stored = any(key.encode() in path.read_bytes() for path in home.rglob("*") if path.is_file())
        print(f"The key is in the output: {key in output}. In the store: {stored}.")
