"""The one reader of readings, for files and for gateways' JSON."""

from collections.abc import Iterator
from typing import BinaryIO

from app.formats.batch import Batch, ReadOptions
from app.formats.cells import is_json, open_sheets
from app.formats.checks import batches
from app.formats.files import file_drafts
from app.formats.gateways import sent_in
from app.formats.json_body import load_json
from app.formats.layout import layout_of
from app.formats.local_time import check_timezone
from app.formats.messages import message_draft
from app.formats.survey import find_table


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
