"""The one reader of readings, for files and for gateways' JSON."""

from collections.abc import Iterator
from typing import BinaryIO

from app.formats.batch import Batch, ReadOptions
from app.formats.gateways.json_payloads import load_json, read_document
from app.formats.tables.column_mapping import map_columns
from app.formats.tables.file_types import is_json, open_sheets
from app.formats.tables.files import read_rows
from app.formats.tables.header_detection import find_table
from app.formats.validation import validate_in_batches


def read_readings(source: BinaryIO, options: ReadOptions) -> Iterator[Batch]:
    """Whatever refuses the whole body is raised before the first batch."""
    if is_json(source, options.encoding):
        yield from read_document(load_json(source, options.encoding), options).split()
    else:
        table = find_table(open_sheets(source, options.encoding), options)
        rows = read_rows(table, map_columns(table, options), options)
        yield from validate_in_batches(rows, options)
