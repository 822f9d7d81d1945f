import io
import tracemalloc
import zipfile
from datetime import date, datetime, time

import numpy as np
import openpyxl
import pytest

from app.core.errors import BadInput, TooLarge
from app.formats.batch import Verdict
from app.formats.limits import BATCH, MAX_COLUMNS, MAX_LINE, MAX_NAME
from tests.formats.reading import at, batches_of, read, workbook

A = "2024-03-13 10:00"


@pytest.mark.parametrize(
    ("row", "reason"),
    [
        (f"a,{A},NaN", "not a finite number"),
        (f"a,{A},-Infinity", "of 'a' is not a finite number"),
        (f"a,{A},1e999", "not a finite number"),
        (f"a,{A},3.4e38", "within"),
        (f"a,{A},1_000", "'1_000'"),
        (f"a,{A},about 3", "'about 3'"),
        (f'a,{A},"3', "not a finite number"),
        (f"a,{A},3,5", "more cells"),
        ("a,yesterday,3", "'yesterday' is not a time"),
        ("a,2023-02-29 10:00,3", "not a time"),
        ("a,,3", "not a time"),
        ("a,1970-01-01 00:00,3", "before 1991"),
        ("a,2026-12-02 00:01,3", "future"),
        (f",{A},3", "name is missing"),
        (f"a\0,{A},3", "NUL"),
        (f"{'a' * (MAX_NAME + 1)},{A},3", "longer than"),
    ],
)
@pytest.mark.parametrize("place", [0, 2, 4])
def test_a_bad_row_is_named_and_the_rest_kept(row, reason, place):
    rows = [f"a,2024-03-13 09:0{minute},{minute}" for minute in range(4)]
    rows.insert(place, row)
    result = read("\n".join(["meter,time,value", "", *rows]))
    assert result.values == [0, 1, 2, 3]
    assert result.rejected_rows == [place + 3]
    assert reason in result.rejected[0].reason


def test_a_bad_time_in_a_wide_row_is_one_rejection():
    assert read("time,a,b\nnoon,1,2\n").rejected == [(2, "'noon' is not a time")]


def test_lines_are_counted_through_wrapped_cells():
    result = read(f'time,"a\nb"\n{A},1\n{A},x\n')
    assert (result.readings, result.rejected_rows) == ([("a b", at(A), 1)], [4])


def test_a_state_is_a_bad_reading_and_an_empty_cell_is_none():
    result = read(f"time,a,b,c,d\n{A},I/O Timeout,,n/a,2\n")
    assert (result.readings, result.rejected) == ([("a", at(A), None), ("d", at(A), 2)], [])
    assert result.qualities == [("I/O Timeout", Verdict.BAD), (None, Verdict.GOOD)]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-le"])
def test_text_is_utf_8_unless_an_encoding_is_named(encoding):
    body = f"time,Nivå\n{A},1\n".encode(encoding)
    assert read(body, encoding=encoding).readings == [("Nivå", at(A), 1)]
    with pytest.raises(BadInput, match="--encoding"):
        read(body)


@pytest.mark.parametrize("options", [{"encoding": "zlib"}, {"encoding": "x"}, {"timezone": "../x"}])
def test_unknown_options_are_refused(options):
    with pytest.raises(BadInput, match=r"is no known encoding|Unknown time zone"):
        read(f"time,a\n{A},1\n", **options)


@pytest.mark.parametrize("last", [b"\xff", b"x" * (2 * MAX_LINE), b"," * MAX_COLUMNS], ids=len)
def test_a_refusal_comes_before_the_first_batch(last):
    with pytest.raises(BadInput):
        next(batches_of(b"time,a\n" + f"{A},1\n".encode() * (2 * BATCH) + last))


def test_a_long_file_comes_in_bounded_batches_and_memory():
    def peak(rows):
        body = b"time,a,b,c,d\n" + f"{A},1,2,3,4\n".encode() * rows
        tracemalloc.start()
        sizes = [len(batch.time) for batch in batches_of(body)]
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert (sum(sizes), max(sizes) <= BATCH) == (4 * rows, True)
        return most

    assert peak(240_000) < 1.3 * peak(80_000)


def test_a_workbook_reads_like_its_text():
    moment = datetime.fromisoformat(A)
    rows = [["Report"], [], ["time", "a", 7], [moment, 1.234, "2,5"], ["13.03.2024 10:05", 3, "x"]]
    result = read(workbook([["Notes"], ["Exported", moment]], rows, corner=(2, 1)))
    assert result.readings == [("a", at(A), 1.234), ("7", at(A), 2.5), ("a", at(A) + 300_000, 3)]
    assert result.rejected_rows == [7]


def test_a_workbook_with_a_date_beside_a_clock():
    book, file = openpyxl.Workbook(), io.BytesIO()
    for row in (["d", "t", "a"], [date(2024, 3, 13), time(0), 1], [date(2024, 3, 13), time(10), 2]):
        book.active.append(row)
    book.save(file)
    assert read(file.getvalue()).times == [at("2024-03-13 00:00"), at(A)]


def test_two_sheets_of_readings_are_not_merged():
    rows = [["time", "flow"], *([f"2024-03-13 0{hour}:00", 1] for hour in range(9))]
    with pytest.raises(BadInput, match="2 sheets"):
        read(workbook(rows, rows))


def test_a_small_workbook_cannot_ask_for_gigabytes():
    with pytest.raises(TooLarge, match="cells"):
        read(workbook({0: ["time", "a"], 1_000_000: [None] * 9000 + [1]}))
    with pytest.raises(TooLarge, match="text"):
        read(workbook([["x" * 30_000] * 100] * 100))
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("xl/workbook.xml", np.zeros(300 * 2**20, np.uint8).data)
    with pytest.raises(TooLarge, match="unzipped"):
        read(file.getvalue())


@pytest.mark.parametrize("body", [workbook([[1]])[:-30], b"\xd0\xcf\x11\xe0 old"], ids=len)
def test_a_broken_or_old_workbook_says_how_to_save(body):
    with pytest.raises(BadInput, match="xlsx or CSV"):
        read(body)
