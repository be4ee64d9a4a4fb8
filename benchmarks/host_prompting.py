"""The host's time in `paper` opinion prompting, with a one-layer language model, against another install's.

It needs no GPU. The model's predictions are marked as being on the device, and so is whatever is computed from them
until it is fetched. The host's time is all but that of the model and of the operations on marked tensors.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import torch

from promptaste.prompting import opinions
from promptaste.recipes import load_recipe

RECIPE = load_recipe("paper")
ASPECTS = ["room", "front desk", "breakfast", "pool"]
FETCHES = (torch.Tensor.cpu, torch.Tensor.tolist, torch.Tensor.item, torch.Tensor.numpy)
seconds = Counter()


def on_device(work):
    def timed(*arguments, **options):
        started = time.process_time()
        made = work(*arguments, **options)
        seconds["device"] += time.process_time() - started
        return made

    return timed


class OnDevice(torch.Tensor):
    @classmethod
    def __torch_function__(cls, function, types, arguments=(), options=None):
        if function in FETCHES:
            with torch._C.DisableTorchFunctionSubclass():
                return function(arguments[0].as_subclass(torch.Tensor))
        return super().__torch_function__(on_device(function), types, arguments, options)


def one_run(model, aspects):
    lm = opinions.MaskedLM(model, torch.device("cpu"))  # Its own module differs between releases.
    head = on_device(lm._head)
    lm._at_first_mask, lm._head = on_device(lm._at_first_mask), lambda states: head(states).as_subclass(OnDevice)
    assert lm.pieces  # They are listed once in a build, on first use.
    started = time.process_time()
    found = opinions.prompt_opinions(lm, "hotel", ASPECTS[:aspects], RECIPE.prompting, RECIPE.opinions, Counter())
    host = time.process_time() - started - seconds["device"]
    print(json.dumps([host / aspects, {f"{o.aspect} {o.slot} {o.polarity} {o.text}": o.score for o in found}]))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("against", help="the Python of the other install")
    parser.add_argument("--aspects", type=int, choices=range(1, len(ASPECTS) + 1), default=len(ASPECTS))
    parser.add_argument("--worker", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.worker:
        return one_run(options.worker, options.aspects)
    from random_models import random_model

    with tempfile.TemporaryDirectory() as scratch:
        command = [__file__, *sys.argv[1:], "--worker", random_model(RECIPE.prompting.model, Path(scratch), tiny=True)]
        environment = os.environ | {"PROMPTASTE_PRECISION": "float32", "OMP_NUM_THREADS": "1"}
        (theirs, before), (ours, after) = (
            json.loads(subprocess.check_output([python, *command], env=environment))
            for python in (options.against, sys.executable)
        )
    alike = sum(abs(score - after[opinion]) < 1e-4 for opinion, score in before.items() if opinion in after)
    print(
        f"{ours:.3f} s of the host's time an aspect, against {theirs:.3f}, {theirs / ours:.0f} times as fast; "
        f"{alike:,} of {len(before | after):,} opinions alike"
    )


if __name__ == "__main__":
    main()
