"""The order of day, month and year, decided once for a whole file."""

from collections.abc import Iterable
from typing import get_args

import numpy as np

from app.core.errors import BadInput
from app.core.time import DAY
from app.formats.batch import DateOrder, shown
from app.formats.values.date_formats import shape_of
from app.formats.values.times import NO_TIME, by_shape, field, read_times

ORDERS: tuple[DateOrder, ...] = get_args(DateOrder)
_FIX = "Name the order with --date-order (date_order= in a request): dmy, mdy or ymd."


class Dates:
    """Collects one cell for each date whose reading depends on the order."""

    def __init__(self) -> None:
        self.cells: dict[int, str] = {}
        self.latest_iso_day = 0
        self.named_months = False  # 31-aug-16, as PI and Excel write it, has its year last

    def see(self, cells: list[str]) -> None:
        for rows, zeroed, digits in by_shape(cells):
            shape = shape_of(zeroed)
            if shape and shape.year_first and self.latest_iso_day <= 12:
                self.latest_iso_day = max(self.latest_iso_day, field(shape, digits, "c").max())
            if shape and not shape.year_first:
                a, b, c = (field(shape, digits, name) for name in "abc")
                b += shape.month or 0
                self.named_months |= not shape.needs_order
                dates, places = np.unique((c * 100 + b) * 100 + a, return_index=True)
                for date, row in zip(dates.tolist(), rows[places].tolist(), strict=True):
                    if date < 2200_00_00:
                        self.cells.setdefault(date, cells[row])

    def decide(self, named: DateOrder | None, hints: Iterable[DateOrder] = ()) -> DateOrder | None:
        if not (cells := list(self.cells.values())):
            return named
        read = {order: read_times(cells, order).time for order in ORDERS}
        dmy, mdy, ymd = read.values()
        readable = (dmy != NO_TIME) | (mdy != NO_TIME)
        either = (dmy != NO_TIME) & (mdy != NO_TIME)
        if 0 < self.latest_iso_day <= 12 and readable.sum() > 1 and not either.any():
            raise BadInput(
                f"Dates such as {shown(cells[0])} are text, and all others are dates up to the "
                "12th: a spreadsheet has swapped their day and month. Use the original export."
            )
        # With two-digit years, days that are taken for years scatter the readings over decades.
        if not named and _closer(ymd, dmy) and _closer(ymd, mdy):
            return "ymd"
        if not readable.any() or (named == "ymd" and (ymd != NO_TIME).any()):
            return named
        failed = {order: np.flatnonzero(readable & (read[order] == NO_TIME)) for order in ORDERS}
        fitting = [order for order in ORDERS[:2] if not len(failed[order])]
        if named:
            if fitting and named not in fitting:
                cell = cells[failed[named][0]]
                raise BadInput(f"{shown(cell)} is no date in the order {named}. {_FIX}")
            return named
        if not fitting:
            one, other = (shown(cells[failed[order][0]]) for order in ORDERS[:2])
            raise BadInput(f"The dates {one} and {other} are not in the same order. {_FIX}")
        if not (len(failed["ymd"]) or _closer(dmy, ymd) or _closer(mdy, ymd) or self.named_months):
            fitting.append("ymd")
        first, *others = [order for order in fitting if order in hints] or fitting
        for order in others:
            if len(differing := np.flatnonzero(readable & (read[order] != read[first]))):
                raise BadInput(
                    f"{shown(cells[differing[0]])} can be read as {first} or as {order}, and no "
                    f"other date in the file tells which. {_FIX}"
                )
        return first


def _closer(one: np.ndarray, other: np.ndarray) -> bool:
    """Whether one reading of the dates fills its span as a meter's do, and the other does not."""
    return _share_of_days(one) >= max(0.25, 3 * _share_of_days(other))


def _share_of_days(times: np.ndarray) -> float:
    days = np.unique(times[times != NO_TIME] // DAY)
    return len(days) / (days[-1] - days[0] + 1) if len(days) > 1 else 0
