"""Name a domain, and get an extractor of (aspect, opinion, polarity) triplets with no human labels."""

import os
from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, cast

if TYPE_CHECKING:
    import pandas as pd

    from promptaste.extraction.extractor import Extractor
    from promptaste.report.frames import Report
    from promptaste.reviews.dates import DateOrder

    type Reviews = str | PathLike[str] | pd.DataFrame | pd.Series[str] | list[str]

# ONNX Runtime, and its quantiser, write a device id and queue usage events as soon as they are imported.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
# PyTorch would compile one CUDA product with Triton, which fails where there is no C compiler, as in the image.
os.environ.setdefault("TORCH_DISABLE_NATIVE_JIT", "1")


def load(model: str | PathLike[str], threshold: float | None = None, device: str = "cpu") -> "Extractor":
    """Load a model folder, a domain built earlier (`hotel`), or one version of it (`hotel@3`).

    It needs no network, unless a name is to be found in a remote store.
    """
    from promptaste.extraction.folder import open_model
    from promptaste.store.versions import locate_model

    return open_model(locate_model(model), threshold, device)


def analyse(
    model: "Reviews | Extractor | None" = None,
    reviews: "Reviews | None" = None,
    *,
    text_columns: str | Sequence[str] = (),
    date_column: str | None = None,
    date_order: "DateOrder | None" = None,
    rating_column: str | None = None,
    by: str | Sequence[str] = (),
    themes: str | PathLike[str] | Mapping[str, Sequence[str]] | None = None,
    topic_map: str | PathLike[str] | None = None,
    title: str | None = None,
    issues: str | PathLike[str] | None = None,
    namer: str | PathLike[str] | None = None,
    column_roles: Mapping[str, str] | None = None,
    rating_scale: str | None = None,
    keep_personal: bool = False,
) -> "Report":
    """What `promptaste report` finds in a file or a data frame, as data frames. Writes no report until `save`.

    Call it as `analyse(model, reviews)`, or as `analyse(reviews)` for the general model, which it makes if need be.
    """
    from promptaste.analysis.options import Columns, ReportOptions
    from promptaste.report.frames import Report, as_table
    from promptaste.reviews.reader import ReviewTable
    from promptaste.store.first_run import general_model

    options = ReportOptions(
        date_column,
        date_order,
        [by] if isinstance(by, str) else by,
        Path(topic_map) if topic_map else None,
        title,
        rating_column,
        Path(themes) if isinstance(themes, str | PathLike) else themes,
        Path(issues) if issues else None,
        Path(namer) if namer else None,
        column_roles or {},
        rating_scale,
        keep_personal,
    )
    wanted = [text_columns] if isinstance(text_columns, str) else text_columns
    named, source = (None, model) if reviews is None else (model, reviews)
    if named is None:
        named = general_model(lambda: Columns(ReviewTable(as_table(source), wanted), options))
    extractor = load(named) if isinstance(named, str | PathLike) else cast("Extractor", named)
    return Report(extractor, source, wanted, options)
