"""Times every feature through each interface, with its baseline in the same run. docs/speed.md has the results."""

import argparse
import sys
import tempfile
from pathlib import Path

import speed_building
import speed_extraction
import speed_reports

NEED_A_MODEL = ["ratio", "interfaces", "reports", "start-up"]
PARTS = ["build", *NEED_A_MODEL, "arithmetic"]


def parse():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--recipes", nargs="+", default=["default"], help="built in this order, in one store")
    parser.add_argument("--domains", nargs="+", default=["hotel", "laptop"], help="a first one, and further ones")
    parser.add_argument("--reviews", help="unlabelled reviews for the builds")
    parser.add_argument("--home", type=Path, help="a store to build in and to keep, in place of a new one")
    parser.add_argument("--model", help="a model, in place of the last one that the first part builds")
    parser.add_argument("--small", type=int, default=600, help="sentences")
    parser.add_argument("--large", type=int, default=8000, help="sentences")
    parser.add_argument("--report-reviews", type=int, default=1600)
    options = parser.parse_args()
    if not options.model and "build" not in options.only and set(NEED_A_MODEL) & set(options.only):
        parser.error("name a --model, or include the build")
    return options


def main():
    options = parse()
    sys.stdout.reconfigure(line_buffering=True)
    with tempfile.TemporaryDirectory() as scratch:
        home, built, domain = options.home or Path(scratch) / "home", Path(scratch) / "model", options.domains[0]
        model = options.model or built

        def builds():
            for recipe in options.recipes:
                speed_building.cold_builds(recipe, options.domains, home, built, options.reviews)

        parts = {
            "build": builds,
            "ratio": lambda: speed_extraction.ratio(model, options.small),
            "interfaces": lambda: speed_extraction.interfaces(model, options.large),
            "reports": lambda: speed_reports.reports(model, options.report_reviews),
            "start-up": lambda: speed_extraction.start_up(model),
            "arithmetic": lambda: speed_building.in_own_process("arithmetic", domain, options.recipes[0]),
        }
        for name in sorted(options.only, key=PARTS.index):
            print(f"\n# {name}")
            parts[name]()


if __name__ == "__main__":
    main()
