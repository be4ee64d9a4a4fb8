"""Times every feature through each interface, with its baseline in the same run. docs/speed.md has the results."""

import argparse
import tempfile
from pathlib import Path

import speed_building
import speed_extraction

PARTS = ["build", "extraction", "start-up", "generation", "arithmetic", "scaling"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--domain", default="hotel")
    parser.add_argument("--model", help="a default model, in place of the one that the first part builds")
    parser.add_argument("--small", type=int, default=600)
    parser.add_argument("--large", type=int, default=8000)
    options = parser.parse_args()
    if not options.model and "build" not in options.only and {"extraction", "start-up"} & set(options.only):
        parser.error("name a --model, or include the build")
    with tempfile.TemporaryDirectory() as scratch:
        built = Path(scratch) / "model"
        model = options.model or built
        parts = {
            "build": lambda: speed_building.cold_build(options.domain, Path(scratch) / "home", built),
            "extraction": lambda: speed_extraction.extraction(model, options.small, options.large),
            "start-up": lambda: speed_extraction.start_up(model),
            "generation": lambda: speed_building.in_own_process("generation", options.domain),
            "arithmetic": lambda: speed_building.in_own_process("arithmetic", options.domain),
            "scaling": lambda: speed_building.scaling(options.domain),
        }
        for name in sorted(options.only, key=PARTS.index):
            print(f"\n# {name}", flush=True)
            parts[name]()


if __name__ == "__main__":
    main()
