"""Helpers that read a body and lay its batches out as plain rows."""

import io
from datetime import datetime
from typing import NamedTuple

import xlsxwriter

from app.core.time import instant_of
from app.formats.batch import ReadOptions
from app.formats.readings import read_readings


def at(text):
    moment = datetime.fromisoformat(text)
    return instant_of(moment if moment.tzinfo else datetime.fromisoformat(f"{text}Z"))


NOW = at("2026-12-01 00:00")


class Result(NamedTuple):
    readings: list  # of (meter, time, value), with None for NaN
    qualities: list  # of (code, verdict)
    rejected: list

    @property
    def times(self):
        return [time for _, time, _ in self.readings]

    @property
    def values(self):
        return [value for _, _, value in self.readings]

    @property
    def rejected_rows(self):
        return [row for row, _ in self.rejected]


def flatten(batches):
    result = Result([], [], [])
    for batch in batches:
        names = [batch.meters[place] for place in batch.meter.tolist()]
        assert set(names) == set(batch.meters)
        values = [value if value == value else None for value in batch.value.tolist()]
        result.readings.extend(zip(names, batch.time.tolist(), values, strict=True))
        result.qualities.extend(zip(batch.quality, batch.verdict.tolist(), strict=True))
        result.rejected.extend(batch.rejected)
    return result


def stream(body):
    return io.BytesIO(body.encode() if isinstance(body, str) else body)


def batches_of(body, **options):
    return read_readings(stream(body), ReadOptions(**{"arrived": NOW, "timezone": "UTC"} | options))


def read(body, **options):
    return flatten(batches_of(body, **options))


def workbook(*sheets, corner=(0, 0)):
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"default_date_format": "yyyy-mm-dd hh:mm"}) as book:
        for rows in sheets:
            sheet = book.add_worksheet()
            for row, cells in rows.items() if isinstance(rows, dict) else enumerate(rows):
                sheet.write_row(corner[0] + row, corner[1], cells)
    return file.getvalue()
