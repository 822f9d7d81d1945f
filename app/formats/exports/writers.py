"""Any table of flat rows as CSV, xlsx or JSON. Users' text stays text in a spreadsheet."""

import io
from datetime import date, datetime

import orjson
import pandas as pd
from xlsxwriter import Workbook
from xlsxwriter.utility import xl_range
from xlsxwriter.worksheet import Worksheet

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
XLSX_OPTIONS = {"constant_memory": True, "remove_timezone": True}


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
    rows = [dict(zip(table.columns, row, strict=True)) for row in _rows(table)]
    return orjson.dumps(rows, default=pd.Timestamp.isoformat)


def as_xlsx(table: pd.DataFrame, sheet_name: str = "table") -> bytes:
    """A spreadsheet's dates have no offset, so that of `time` gets a column of its own.

    A cell that holds a list of numbers becomes a sparkline, with those numbers right of the table.
    """
    if len(table) and "time" in table and isinstance(table["time"].iloc[0], datetime):
        offsets = [time.utcoffset().total_seconds() / 3600 for time in table["time"]]
        table = table.copy()
        table.insert(list(table.columns).index("time") + 1, "utc_offset_hours", offsets)
    book = io.BytesIO()
    with Workbook(book, XLSX_OPTIONS) as workbook:
        sheet = workbook.add_worksheet(sheet_name)
        sheet.freeze_panes(1, 0)
        sheet.set_column(0, len(table.columns), 19)
        sheet.write_row(0, 0, table.columns)
        as_time = workbook.add_format({"num_format": "yyyy-mm-dd hh:mm"})
        as_date = workbook.add_format({"num_format": "yyyy-mm-dd"})
        for row, cells in enumerate(_rows(table), 1):
            for column, cell in enumerate(cells):
                if isinstance(cell, str):
                    sheet.write_string(row, column, cell)
                elif isinstance(cell, date):
                    look = as_time if isinstance(cell, datetime) else as_date
                    sheet.write_datetime(row, column, cell, look)
                elif isinstance(cell, list):
                    _write_sparkline(sheet, row, column, cell, len(cells))
                else:
                    sheet.write(row, column, cell)
    return book.getvalue()


def _write_sparkline(sheet: Worksheet, row: int, column: int, values: list, first: int) -> None:
    sheet.write_row(row, first, [None if pd.isna(value) else value for value in values])
    sheet.add_sparkline(row, column, {"range": xl_range(row, first, row, first + len(values) - 1)})


def _rows(table: pd.DataFrame) -> list[list]:
    return table.astype(object).where(table.notna(), None).to_numpy().tolist()
