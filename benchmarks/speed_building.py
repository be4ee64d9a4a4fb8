"""Builds through the command line: a cold one by stage, and generation at two sizes."""

import json
import sys
import tempfile
from collections import Counter
from pathlib import Path

from measuring import PROMPTASTE, measure

from promptaste.recipes import load_recipe

SCALED = {"kernels": ("sentences", "opinion_free"), "context": ("prefixed", "merged"), "drafting": ("drafts",)}


def stage_seconds(home):
    seconds = Counter()
    for path in Path(home).glob("artifacts/*/*/manifest.json"):
        seconds[path.parent.parent.name] += json.loads(path.read_text())["seconds"]
    return seconds


def cold_build(domain, home, out):
    run = measure(PROMPTASTE, "build", domain, "--out", out, PROMPTASTE_HOME=home)
    stages = stage_seconds(home)
    again = measure(PROMPTASTE, "build", domain, PROMPTASTE_HOME=home)
    outside = run.seconds - stages.total()
    print(f"A cold default build: {run.seconds:.0f} s, {run.megabytes} MB")
    print(f"  outside its stages: {outside:.0f} s, {outside / run.seconds:.1%}")
    print("  " + ", ".join(f"{stage} {seconds:.0f} s" for stage, seconds in stages.most_common()))
    print(f"The same build from cache: {again.seconds:.0f} s, {again.megabytes} MB")


def scaling(domain):
    """The lexicon is the same at any size and would flatter the ratio, so a first run caches it."""
    smoke, runs = load_recipe("smoke").model_dump(), []
    with tempfile.TemporaryDirectory() as home:
        for seed, factor in enumerate((1, 5, 50)):
            lines = ['extends = "smoke"']
            for table, keys in SCALED.items():
                lines += [f"[{table}]", *(f"{key} = {factor * smoke[table][key]}" for key in keys)]
                if "shard_size" in smoke[table]:
                    lines.append("shard_size = 80")
            recipe = Path(home) / "scaled.toml"
            recipe.write_text("\n".join(lines))
            options = ["--recipe", recipe, "--seed", seed, "--out", recipe.with_suffix(".parquet")]
            runs.append(measure(PROMPTASTE, "generate", domain, *options, PROMPTASTE_HOME=home))
    _, small, large = runs
    print(f"Generating 5 times smoke's data: {small.seconds:.0f} s, {small.megabytes} MB")
    print(f"  ten times that: {large.seconds:.0f} s, {large.seconds / small.seconds:.1f} times, {large.megabytes} MB")


def in_own_process(part, domain):
    """A child's peak memory counts its parent's, so this process loads no model."""
    run = measure(sys.executable, Path(__file__).with_name(f"speed_{part}.py"), domain)
    print(f"{run.output}Peak memory {run.megabytes} MB")
