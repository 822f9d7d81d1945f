"""The one reader of readings, for files and for gateways' JSON."""

from collections.abc import Iterator
from typing import BinaryIO

from app.formats.batch import Batch, ReadOptions
from app.formats.gateways.json_body import load_json
from app.formats.gateways.messages import message_draft
from app.formats.gateways.payloads import sent_in
from app.formats.tables.cells import is_json, open_sheets
from app.formats.tables.column_mapping import layout_of
from app.formats.tables.dialect import find_table
from app.formats.tables.files import file_drafts
from app.formats.validation import batches
from app.formats.values.local_time import check_timezone


def read_readings(source: BinaryIO, options: ReadOptions) -> Iterator[Batch]:
    """Whatever refuses the whole body is raised before the first batch."""
    if options.timezone:
        check_timezone(options.timezone)
    if is_json(source, options.encoding):
        sent = sent_in(load_json(source, options.encoding))
        yield from batches([message_draft(sent, options)], options)
    else:
        sheet, outline = find_table(open_sheets(source, options.encoding))
        yield from batches(file_drafts(sheet, outline, layout_of(outline), options), options)
