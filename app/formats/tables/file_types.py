"""Opening a body by its content, whatever it is called."""

import re
from typing import BinaryIO

from app.core.errors import BadInput
from app.formats.limits import MAX_BODY, check_size
from app.formats.tables.delimited import open_delimited
from app.formats.tables.sheet import Sheet
from app.formats.tables.workbook import open_workbook
from app.formats.text import decode_chunks, size_of

_ZIP, _OLD_EXCEL = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_JSON = re.compile(r'\s*(\{|\[\s*([\[\]{"]|(null|-?\d+)\s*[,\]]))')


def is_json(source: BinaryIO, encoding: str) -> bool:
    if not source.seekable():
        raise BadInput("A table is read twice, so it cannot come through a pipe. Name a file.")
    source.seek(0)
    start = source.read(len(_ZIP))
    if start.startswith(b'{"') or start in (_ZIP, _OLD_EXCEL):
        return start.startswith(b"{")
    return _JSON.match(next(decode_chunks(source, encoding))) is not None


def open_sheets(source: BinaryIO, encoding: str) -> list[Sheet]:
    check_size(size_of(source), MAX_BODY, "A file")
    start = source.read(len(_ZIP))
    if start == _OLD_EXCEL:
        raise BadInput("The file is an old or locked Excel workbook. Save it as xlsx or CSV.")
    return open_workbook(source) if start == _ZIP else [open_delimited(source, encoding)]
