import io
import json
from datetime import date

import openpyxl
import pandas as pd
import pytest

from app.core.time import moment_of
from app.formats.exports.writers import as_csv, as_json, as_xlsx


@pytest.mark.parametrize(
    "name",
    [
        "=1+1",
        "+x",
        "-x",
        "@x",
        "{=1+1}",
        "007",
        "1e3",
        "true",
        "2026-03-02",
        "NaN",
        "https://a.example",
    ],
)
def test_a_name_stays_text_in_a_workbook(name):
    cell = openpyxl.load_workbook(io.BytesIO(as_xlsx(pd.DataFrame({"zone": [name]})))).active["A2"]
    assert (cell.value, cell.data_type) == (name, "s")


def test_a_csv_runs_no_name_and_keeps_negative_numbers():
    table = pd.DataFrame({"zone": ["=1+1", "north"], "size": [-1.5, None]})
    assert as_csv(table) == b"zone,size\n'=1+1,-1.5\nnorth,\n"


def test_dates_times_and_empty_cells():
    rows = [{"day": date(1970, 1, 2), "ended": end} for end in (moment_of(0, "Asia/Tokyo"), None)]
    table, ended = pd.DataFrame(rows), "1970-01-01T09:00:00+09:00"
    assert as_csv(table).decode().splitlines() == [
        "day,ended",
        f"1970-01-02,{ended}",
        "1970-01-02,",
    ]
    assert [row["ended"] for row in json.loads(as_json(table))] == [ended, None]
    book = pd.read_excel(io.BytesIO(as_xlsx(table)), engine="openpyxl")
    assert book.iloc[0].tolist() == [pd.Timestamp("1970-01-02"), pd.Timestamp("1970-01-01 09:00")]


def test_text_that_no_cell_can_hold_is_cut_and_the_workbook_still_written():
    table = pd.DataFrame({"notes": ["short", None, "x" * 40_000, "last"]}, dtype=object)
    notes = openpyxl.load_workbook(io.BytesIO(as_xlsx(table))).active["A"][1:]
    assert [cell.value or "" for cell in notes] == ["short", "", "x" * 32_766 + "…", "last"]
    assert len(table["notes"][2]) == 40_000
