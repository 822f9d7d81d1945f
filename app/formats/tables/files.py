"""The rows of a CSV file or a workbook, as drafts of readings."""

from collections.abc import Callable, Iterator
from itertools import chain

import numpy as np

from app.core.errors import BadInput
from app.formats.batch import ReadOptions, Verdict, shown
from app.formats.tables.column_mapping import Layout
from app.formats.tables.dialect import Survey, data_blocks, survey
from app.formats.tables.header_detection import Outline
from app.formats.tables.sheet import Block, Sheet
from app.formats.unvalidated import Draft, drafted, numbered
from app.formats.values.numbers import is_blank, read_numbers
from app.formats.values.quality import verdict_of, verdict_of_validity
from app.formats.values.times import NO_TIME, Times, read_times

_OPTION = "--meter (meter= in a request)"
_WINCC_EVENTS = {"$RT_OFF$", "$RT_ON$", "$RT_DIS$", "$RT_ERR$", "$RT_COUNT$"}  # no tags
_JUDGES: dict[str, Callable[[str | None], Verdict]] = {
    "quality": verdict_of,
    "validity": verdict_of_validity,
    "questionable": lambda code: Verdict((code or "").lower() not in ("true", "1", "yes")),
}


class Unnamed(BadInput):
    """The file has one column of values and does not say whose they are."""


def file_drafts(
    sheet: Sheet, outline: Outline, layout: Layout, options: ReadOptions
) -> Iterator[Draft]:
    found = survey(sheet, outline, layout, options)
    meters, places = _meters(layout, found, options.meter)
    for block in data_blocks(sheet, outline):
        if not layout.name_columns:
            meter = np.tile(places[""], len(block.lines))
        else:
            names, name_of_row = numbered(layout.name_cells(block))
            meter = np.array([places[name] for name in names])[name_of_row].ravel()
        yield _draft(block, outline, layout, found, meters, meter)


def _meters(
    layout: Layout, found: Survey, named: str | None
) -> tuple[list[str], dict[str, list[int]]]:
    """The file's meters, and for each name cell the places of its row's meters among them."""
    columns = [series.name for series in layout.series]
    if not layout.name_columns:
        names = {"": columns}
    elif len(columns) == 1:
        names = {cell: [cell.strip()] for cell in sorted(found.names)}
    else:
        names = {
            cell: [cell.strip() and f"{cell.strip()}.{column}" for column in columns]
            for cell in sorted(found.names)
        }
    meters = list(dict.fromkeys(chain.from_iterable(names.values())))
    if named is not None:
        if len(several := list(filter(None, meters))) > 1:
            raise BadInput(
                f"The file names its own meters, such as {shown(several[0])} and "
                f"{shown(several[1])}. Leave out {_OPTION}."
            )
        return [named], {cell: [0] * len(columns) for cell in names}
    if not any(meters) and not layout.name_columns:
        raise Unnamed(f"The file does not name its meter. Name it with {_OPTION}.")
    places = {meter: place for place, meter in enumerate(meters)}
    return meters, {cell: [places[meter] for meter in row] for cell, row in names.items()}


def _draft(
    block: Block,
    outline: Outline,
    layout: Layout,
    found: Survey,
    meters: list[str],
    meter: np.ndarray,
) -> Draft:
    """A reading for each cell of the value columns, row by row."""
    height, width = len(block.lines), len(layout.series)
    time_cells = {place: outline.time_cells(block, place) for place in layout.time_columns}
    times = {place: _times(cells, outline, found) for place, cells in time_cells.items()}
    time = np.column_stack([times[series.time].time for series in layout.series]).ravel()
    local = np.column_stack([times[series.time].local for series in layout.series]).ravel()
    cells = [""] * (height * width)
    for place, series in enumerate(layout.series):
        cells[place::width] = block.column(series.column)
    value = read_numbers(cells, found.marks)
    draft = drafted(meters, np.repeat(block.lines, width), meter, time, local, value)

    odd = np.flatnonzero(np.isnan(draft.value)).tolist()
    draft.present[[place for place in odd if not cells[place].strip()]] = False
    for name in _WINCC_EVENTS & found.names:
        if name in meters:
            draft.present[meter == meters.index(name)] = False
    for place, series in enumerate(layout.series):
        if series.quality is not None:
            judge = _JUDGES[series.quality_role]
            draft.read_qualities(block.column(series.quality), slice(place, None, width), judge)
    for column in block.columns[layout.width :]:
        if "".join(column).strip():
            draft.reject(
                np.repeat([not is_blank(cell) for cell in column], width),
                "the row has more cells than the table: quote cells that hold a separator",
            )
    for place in np.flatnonzero(time == NO_TIME).tolist():
        cell = time_cells[layout.series[place % width].time][place // width]
        draft.drop(place, f"{shown(cell)} is not a time")
    for place in odd:
        if cells[place]:
            draft.read_text(place, cells[place])
    return draft


def _times(cells: list[str], outline: Outline, found: Survey) -> Times:
    time, local = read_times(cells, found.order, serials=True)
    if (offset := outline.offset) is not None:
        time[local & (time != NO_TIME)] -= offset
        local[:] = False
    return Times(time, local)
