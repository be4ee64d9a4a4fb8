"""Arguments that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option


def _checked(threshold: float | None) -> float | None:
    from promptaste.extraction.extractor import check_threshold

    return None if threshold is None else check_threshold(threshold)


Domain = Annotated[str, Argument(help='What the reviews are about, such as hotel or "running shoes"; or general.')]
Model = Annotated[str, Argument(help="A model folder, a domain built earlier, or one of its versions (hotel@3).")]
Input = Annotated[Path, Argument(metavar="INPUT", help="CSV, TSV, JSON, Parquet, xlsx or text; also zipped.")]
ModelAndInput = Annotated[
    list[str],
    Argument(
        metavar="[MODEL] INPUT",
        help="A model folder, a domain built earlier or a version (hotel@3), or else the general model. "
        "Then the reviews: CSV, TSV, JSON, Parquet, xlsx or text; also zipped.",
    ),
]
RecipeName = Annotated[
    str, Option(envvar="PROMPTASTE_RECIPE", help="smoke, default, large, fast, paper-cpu, paper, or a TOML file.")
]
Reviews = Annotated[Path | None, Option(help="Your own unlabelled reviews, to learn from as well.")]
TextColumns = Annotated[list[str] | None, Option("--text-column", help="A column that holds text. Can be repeated.")]
Device = Annotated[str, Option(help="cpu, or cuda for the float model on a GPU.")]
Seed = Annotated[int, Option(min=0, max=2**62)]
Threshold = Annotated[
    float | None, Option(callback=_checked, help="The lowest score to keep, in place of the model's own.")
]
