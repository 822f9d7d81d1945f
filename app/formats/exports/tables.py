"""Flows per slot as a table for other tools: at any step, in any unit, as CSV, xlsx or JSON."""

import io
from typing import Literal

import numpy as np
import orjson
import pandas as pd
from xlsxwriter import Workbook

from app.core.time import DAY, HOUR, MINUTE, SECOND, SLOT, local_time, moments_of
from app.core.units import to_m3h

Step = Literal["5", "15", "60", "day"]
_DECIMALS = 9
_COLUMN_WIDTH = 19  # characters


def duration(step: Step) -> int:
    return DAY if step == "day" else int(step) * MINUTE


def forecast_table(
    times: np.ndarray, series: np.ndarray, timezone: str, unit: str, step: Step = "5"
) -> pd.DataFrame:
    p10, flow, p90 = series
    return flow_table(times, {"flow": flow, "p10": p10, "p90": p90}, timezone, unit, step)


def flow_table(
    times: np.ndarray, flows: dict[str, np.ndarray], timezone: str, unit: str, step: Step
) -> pd.DataFrame:
    """Mean flows over intervals of local time.

    `volume_m3` and `minutes` count only the slots that have a flow, so volumes add up to the
    same at every step, and a gap or a part of an interval shows.
    """
    clock = local_time(times, timezone)
    begins = np.diff(clock // duration(step), prepend=-1) != 0
    if step != "day":
        begins |= clock % duration(step) == 0  # the repeated autumn hour is an hour of its own
    slots = pd.DataFrame(flows).groupby(begins.cumsum())
    table = (slots.mean() / to_m3h(unit)).round(_DECIMALS)
    table.insert(
        0, "time", pd.Series(moments_of(times[begins].tolist(), timezone), table.index, object)
    )
    return table.assign(
        unit=unit,
        volume_m3=(slots["flow"].sum(min_count=1) * SLOT / HOUR).round(_DECIMALS),
        minutes=slots["flow"].count() * SLOT // MINUTE,
    )


def as_csv(table: pd.DataFrame) -> bytes:
    spelled = table.assign(time=[time.isoformat() for time in table["time"]])
    return spelled.to_csv(index=False, float_format="%.8g", lineterminator="\n").encode()


def as_json(table: pd.DataFrame) -> bytes:
    """Flat rows, as Grafana's Infinity plug-in wants them."""
    return orjson.dumps(table.to_dict("records"))


def as_xlsx(table: pd.DataFrame) -> bytes:
    """A spreadsheet's dates have no offset, so that gets a column of its own."""
    book = io.BytesIO()
    with Workbook(book, {"constant_memory": True}) as workbook:
        sheet = workbook.add_worksheet("flow")
        sheet.freeze_panes(1, 0)
        sheet.set_column(0, len(table.columns), _COLUMN_WIDTH)
        sheet.write_row(0, 0, ["time", "utc_offset_hours", *table.columns[1:]])
        as_time = workbook.add_format({"num_format": "yyyy-mm-dd hh:mm"})
        cells = table.astype(object).where(table.notna(), None)
        for row, (time, *rest) in enumerate(cells.itertuples(index=False, name=None), 1):
            sheet.write_datetime(row, 0, time.replace(tzinfo=None), as_time)
            sheet.write_row(row, 1, [time.utcoffset().total_seconds() * SECOND / HOUR, *rest])
    return book.getvalue()
