"""How much a sender may send, and what counts as a plausible reading."""

from app.core.errors import TooLarge
from app.core.time import DAY

MIB = 2**20

MAX_BODY = 1024 * MIB  # a file, after gzip
MAX_WHOLE_BODY = 64 * MIB  # JSON, line protocol and weather, which are parsed whole
MAX_WHOLE_ROWS = 1_000_000
MAX_JSON_ITEMS = 5_000_000  # memory follows the count of items, not of bytes
MAX_KEYS = 200  # different ones in the rows of JSON: each may be looked up in every row
MAX_WORKBOOK = 256 * MIB  # an xlsx, unzipped
MAX_SHEET_CELLS = 5_000_000  # from A1 to the last cell, empty ones included
MAX_TABLE_CELLS = 1_000_000  # the table of a study
MAX_ZONE_TABLE, MAX_ZONE_ROWS = 16 * MIB, 10_000  # the spreadsheet of zones and meters
MAX_LINE = MIB
MAX_COLUMNS = 16_384
MAX_METERS = 100_000  # in one body
MAX_NAME = 200  # characters of a meter's name or a quality code
MAX_LITERAL = 60  # characters of a number or a unit
MAX_DIGITS = 30  # a whole number this long is read as a float, which may be infinite

MAX_VALUE = 1e15  # above any totaliser in litres, below the 3.4e38 that a PLC sends for "no value"
MAX_AHEAD = DAY
EARLIEST = 662_688_000_000  # 1991: a clock that lost its battery starts in 1970, 1980 or 1990

MANY = 0.05  # of a body's readings: more than strays, if they overwrite one another

BATCH = 100_000  # readings


def check_size(size: int, limit: int, what: str) -> None:
    if size > limit:
        raise TooLarge(f"{what} may hold at most {limit // MIB:,} MiB. Send it in parts.")


def check_row_count(count: int) -> None:
    if count > MAX_WHOLE_ROWS:
        raise TooLarge(f"The body holds more than {MAX_WHOLE_ROWS:,} rows. Send it in parts.")


def check_meter_count(count: int) -> None:
    if count > MAX_METERS:
        raise TooLarge(f"The body names more than {MAX_METERS:,} meters. Send it in parts.")
