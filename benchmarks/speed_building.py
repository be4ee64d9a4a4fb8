"""Builds through the command line: cold ones, by stage."""

import json
import sys
import tempfile
from collections import Counter
from pathlib import Path

from measuring import PROMPTASTE, measure

EXAMPLE = Path(__file__).resolve().parents[1] / "examples" / "hotel-reviews.csv"


def stage_seconds(home):
    seconds = Counter()
    for path in Path(home).glob("artifacts/*/*/manifest.json"):
        seconds[path.parent.parent.name] += json.loads(path.read_text())["seconds"]
    return seconds


def timed(title, home, *arguments, **environment):
    """A command, and the stages that it added to the store."""
    before = stage_seconds(home)
    run = measure(PROMPTASTE, *arguments, PROMPTASTE_HOME=home, **environment)
    stages = stage_seconds(home) - before
    print(f"{title}: {run.seconds:.1f} s, {run.megabytes} MB; outside its stages {run.seconds - stages.total():.1f} s")
    if slow := [f"{stage} {seconds:.0f} s" for stage, seconds in stages.most_common() if seconds >= 1]:
        print("  " + ", ".join(slow))


def cold_builds(recipe, domains, home, out, reviews=None):
    """The first report pays for whatever `home` lacks of the general stages. The first domain's model goes to `out`."""
    first, *further = domains
    options = ["--recipe", recipe, *(["--reviews", reviews] if reviews else [])]
    if not recipe.startswith("paper"):
        with tempfile.TemporaryDirectory() as folder:
            command = "report", EXAMPLE, "--out", Path(folder) / "report.html"
            timed(f"{recipe}, a first report", home, *command, PROMPTASTE_RECIPE=recipe)
    timed(f"{recipe}, {first}, the first domain", home, "build", first, *options, "--out", out)
    for domain in further:
        timed(f"{recipe}, {domain}, a further domain", home, "build", domain, *options)
    timed("  the first again, from cache", home, "build", first, *options)
    with tempfile.TemporaryDirectory() as folder:
        timed("  its data set as a folder", home, "generate", first, "--recipe", recipe, "--out", folder)


def in_own_process(part, *arguments):
    """A child's peak memory counts its parent's, so this process loads no model."""
    run = measure(sys.executable, Path(__file__).with_name(f"speed_{part}.py"), *arguments)
    print(f"{run.output}Peak memory {run.megabytes} MB")
