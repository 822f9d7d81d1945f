"""The one reader of readings, for files and for gateways' JSON."""

from collections.abc import Iterator
from typing import BinaryIO

from app.formats.batch import Batch, ReadOptions
from app.formats.gateways.json_payloads import load_json, message_in
from app.formats.gateways.messages import read_message
from app.formats.tables.column_mapping import map_columns
from app.formats.tables.file_types import is_json, open_sheets
from app.formats.tables.files import read_rows
from app.formats.tables.header_detection import find_table
from app.formats.validation import validate_in_batches


def read_readings(source: BinaryIO, options: ReadOptions) -> Iterator[Batch]:
    """Whatever refuses the whole body is raised before the first batch."""
    if is_json(source, options.encoding):
        message = message_in(load_json(source, options.encoding))
        yield from validate_in_batches([read_message(message, options)], options)
    else:
        table = find_table(open_sheets(source, options.encoding))
        yield from validate_in_batches(read_rows(table, map_columns(table), options), options)
