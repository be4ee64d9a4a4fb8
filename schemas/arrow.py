"""Parquet files of pydantic rows, validated on writing and on reading."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

import pyarrow as pa
import pyarrow.parquet as pq
from pydantic import BaseModel, ValidationError

from promptaste.schemas.errors import PromptasteError
from promptaste.schemas.triplets import Unstored

DATA_FORMAT = 2
ROW_GROUP = 4096
SCALARS = {bool: pa.bool_(), int: pa.int64(), float: pa.float64(), str: pa.string()}


def arrow_schema(model: type[BaseModel], unstored: Sequence[Any] = ()) -> pa.Schema:
    stored = {name: field for name, field in model.model_fields.items() if Unstored(name) not in unstored}
    fields = [(name, _arrow_type(field.annotation, field.metadata)) for name, field in stored.items()]
    return pa.schema(fields, metadata={"promptaste.format": str(DATA_FORMAT), "promptaste.row": model.__name__})


def _arrow_type(annotation: Any, marks: Sequence[Any]) -> pa.DataType:
    if get_origin(annotation) is tuple:
        return pa.list_(_arrow_type(get_args(annotation)[0], marks))
    if get_origin(annotation) is Literal:
        return pa.string()
    if issubclass(annotation, BaseModel):
        return pa.struct(arrow_schema(annotation, marks))
    return next(arrow for python, arrow in SCALARS.items() if issubclass(annotation, python))


def write_rows[Row: BaseModel](path: Path, model: type[Row], rows: Iterable[Row]) -> int:
    schema, remaining, count = arrow_schema(model), iter(rows), 0
    with pq.ParquetWriter(path, schema) as writer:
        while group := [row.model_dump() for row in islice(remaining, ROW_GROUP)]:
            for values in group:  # `model_copy` skips validation, so an instance proves nothing.
                model.model_validate(values)
            writer.write_table(pa.Table.from_pylist(group, schema))
            count += len(group)
    return count


def read_rows[Row: BaseModel](path: Path, model: type[Row]) -> Iterator[Row]:
    try:
        with pq.ParquetFile(path) as file:
            if int((file.schema_arrow.metadata or {}).get(b"promptaste.format", DATA_FORMAT)) > DATA_FORMAT:
                raise PromptasteError(f"{path} was written by a newer PromptASTE. Upgrade to read it.")
            for batch in file.iter_batches(ROW_GROUP):
                yield from map(model.model_validate, batch.to_pylist())
    except ValidationError as error:
        raise PromptasteError(f"{path} has a row that is no {model.__name__}: {error.errors()[0]['msg']}") from None
    except pa.ArrowInvalid as error:
        raise PromptasteError(f"{path} is not a whole Parquet file: {error}") from None
