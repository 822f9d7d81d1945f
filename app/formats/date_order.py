"""The order of day, month and year, decided once for a whole file."""

from collections.abc import Iterable
from typing import get_args

import numpy as np

from app.errors import BadInput
from app.formats.batch import DateOrder, shown
from app.formats.shapes import shape_of
from app.formats.times import NO_TIME, by_shape, field, read_times

ORDERS: tuple[DateOrder, ...] = get_args(DateOrder)
_FIX = "Name the order with --date-order (date_order= in a request): dmy, mdy or ymd."


class Dates:
    """Collects one cell for each date whose reading depends on the order."""

    def __init__(self) -> None:
        self.cells: dict[int, str] = {}
        self.latest_iso_day = 0

    def see(self, cells: list[str]) -> None:
        for rows, zeroed, digits in by_shape(cells):
            shape = shape_of(zeroed)
            if shape and shape.year_first and self.latest_iso_day <= 12:
                self.latest_iso_day = max(self.latest_iso_day, field(shape, digits, "c").max())
            if shape and shape.needs_order:
                a, b, c = (field(shape, digits, name) for name in "abc")
                dates, places = np.unique((c * 100 + b) * 100 + a, return_index=True)
                for date, row in zip(dates.tolist(), rows[places].tolist(), strict=True):
                    if date < 2200_00_00:
                        self.cells.setdefault(date, cells[row])

    def decide(self, named: DateOrder | None, hints: Iterable[DateOrder] = ()) -> DateOrder | None:
        cells = list(self.cells.values())
        read = {order: read_times(cells, order).time for order in ORDERS}
        if named != "ymd" and not _year_may_lead(read):
            read["ymd"] = np.full(len(cells), NO_TIME)
        readable = np.any([times != NO_TIME for times in read.values()], axis=0)
        if not readable.any():
            return named
        either = (read["dmy"] != NO_TIME) & (read["mdy"] != NO_TIME)
        if 0 < self.latest_iso_day <= 12 and readable.sum() > 1 and not either.any():
            raise BadInput(
                f"Dates such as {shown(cells[0])} are text, and all others are dates up to the "
                "12th: a spreadsheet has swapped their day and month. Use the original export."
            )
        failed = {order: np.flatnonzero(readable & (read[order] == NO_TIME)) for order in ORDERS}
        fitting = [order for order in ORDERS if not len(failed[order])]
        if named:
            if fitting and named not in fitting:
                cell = cells[failed[named][0]]
                raise BadInput(f"{shown(cell)} is no date in the order {named}. {_FIX}")
            return named
        if not fitting:
            one, other = (shown(cells[failed[order][0]]) for order in ("dmy", "mdy"))
            raise BadInput(f"The dates {one} and {other} are not in the same order. {_FIX}")
        if _year_leads(read) and "ymd" in fitting:
            return "ymd"
        first, *others = [order for order in fitting if order in hints] or fitting
        for order in others:
            if len(differing := np.flatnonzero(read[order] != read[first])):
                raise BadInput(
                    f"{shown(cells[differing[0]])} can be read as {first} or as {order}, and no "
                    f"other date in the file tells which. {_FIX}"
                )
        return first


def _years(times: np.ndarray) -> int:
    return len(np.unique(times[times != NO_TIME].astype("M8[ms]").astype("M8[Y]")))


def _year_may_lead(read: dict[DateOrder, np.ndarray]) -> bool:
    """With two-digit years, days taken for years scatter the readings over many years."""
    if np.array_equal(read["ymd"], read["dmy"]):  # the years have four digits
        return False
    return not any(0 < _years(read[order]) < _years(read["ymd"]) for order in ("dmy", "mdy"))


def _year_leads(read: dict[DateOrder, np.ndarray]) -> bool:
    return 0 < _years(read["ymd"]) < _years(read["dmy"])
