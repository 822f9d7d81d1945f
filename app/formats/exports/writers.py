"""Any table of flat rows as CSV, xlsx or JSON. Users' text stays text in a spreadsheet."""

import io
from datetime import date, datetime
from string import ascii_uppercase

import orjson
import pandas as pd
from xlsxturbo import df_to_xlsx
from xlsxturbo.types import SparklineOptions

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
LONGEST_CELL = 32_767  # characters, in Excel


def as_csv(table: pd.DataFrame) -> bytes:
    """Text that a spreadsheet would run as a formula gets an apostrophe in front."""

    def spelled(cell: object) -> object:
        if isinstance(cell, str) and cell.startswith(FORMULA_STARTS):
            return f"'{cell}"
        return cell.isoformat() if isinstance(cell, date) and pd.notna(cell) else cell

    texts = table.select_dtypes(exclude=["number", "bool"])
    table = table.assign(**{name: texts[name].map(spelled) for name in texts.columns})
    return table.to_csv(index=False, float_format="%.8g", lineterminator="\n").encode()


def as_json(table: pd.DataFrame) -> bytes:
    """Flat rows, as Grafana's Infinity plug-in wants them."""
    cells = table.astype(object).where(table.notna(), None).to_numpy().tolist()
    rows = [dict(zip(table.columns, row, strict=True)) for row in cells]
    return orjson.dumps(rows, default=pd.Timestamp.isoformat)


def as_xlsx(table: pd.DataFrame, sheet_name: str = "table") -> bytes:
    """A spreadsheet's dates have no offset, so that of `time` gets a column of its own.

    A cell that holds a list of numbers becomes a sparkline, with those numbers right of the table.
    """
    table = table.reset_index(drop=True)
    firsts = {str(name): next(iter(table[name].dropna().head(1)), None) for name in table}
    if isinstance(firsts.get("time"), datetime):
        offsets = [time.utcoffset().total_seconds() / 3600 for time in table["time"]]
        table.insert(list(table.columns).index("time") + 1, "utc_offset_hours", offsets)
    for name in (name for name, cell in firsts.items() if isinstance(cell, str)):
        table[name] = table[name].map(_within_a_cell)
    sparklines = {}
    for name in (name for name, cell in firsts.items() if isinstance(cell, list)):
        numbers = pd.DataFrame(table[name].tolist())
        numbers.columns = [f"{name} {place + 1}" for place in range(numbers.shape[1])]
        first, table = table.shape[1], table.assign(**{name: None}).join(numbers)
        lines, start, end = map(_letters, (list(table).index(name), first, table.shape[1] - 1))
        for row in range(2, len(table) + 2):
            source = f"'{sheet_name}'!{start}{row}:{end}{row}"
            sparklines[f"{lines}{row}"] = SparklineOptions(range=source)
    times = [name for name, cell in firsts.items() if isinstance(cell, datetime)]
    book = io.BytesIO()
    df_to_xlsx(
        table,
        book,
        sheet_name,
        freeze_panes=True,
        column_widths={"_all": 19},
        column_formats={name: {"num_format": "yyyy-mm-dd hh:mm"} for name in times},
        sparklines=sparklines or None,
        constant_memory=not sparklines,
    )
    return book.getvalue()


def _within_a_cell(cell: object) -> object:
    if isinstance(cell, str) and len(cell) > LONGEST_CELL:
        return cell[: LONGEST_CELL - 1] + "…"
    return cell


def _letters(column: int) -> str:
    """0 is A, and 26 is AA."""
    before, last = divmod(column, len(ascii_uppercase))
    return (_letters(before - 1) if before else "") + ascii_uppercase[last]
