"""The order of day, month and year, decided once for a whole file."""

from collections.abc import Iterable
from typing import get_args

import numpy as np

from app.core.errors import BadInput
from app.core.time import DAY
from app.formats.batch import DateOrder, Question, shown
from app.formats.values.date_formats import date_format
from app.formats.values.times import END_YEAR, MONTHS, NO_TIME, field, group_by_mask, read_times

ORDERS: tuple[DateOrder, ...] = get_args(DateOrder)
YEAR_LAST: tuple[DateOrder, ...] = ("dmy", "mdy")
_DENSE_SHARE = 0.25  # a meter has readings on at least this share of the days in its span
_DENSER_BY = 3  # an order wins if its share is this many times another's


class DateOrderDetector:
    """Collects one cell for each date whose reading depends on the order."""

    def __init__(self) -> None:
        self.examples: dict[int, str] = {}
        self.latest_iso_day = 0
        self.named_months = False  # 31-aug-16, as PI and Excel write it, has its year last

    def feed(self, cells: list[str]) -> None:
        for rows, mask, digits in group_by_mask(cells):
            form = date_format(mask)
            if form and form.year_first and self.latest_iso_day <= MONTHS:
                self.latest_iso_day = max(self.latest_iso_day, field(form, digits, "c").max())
            if form and not form.year_first:
                a, b, c = (field(form, digits, name) for name in "abc")
                b += form.month or 0
                self.named_months |= not form.needs_order
                dates, places = np.unique((c * 100 + b) * 100 + a, return_index=True)  # as ccccbbaa
                for date, row in zip(dates.tolist(), rows[places].tolist(), strict=True):
                    if date // 100**2 < END_YEAR:
                        self.examples.setdefault(date, cells[row])

    def decide(self, named: DateOrder | None, hints: Iterable[DateOrder] = ()) -> DateOrder | None:
        """The order that fits every date, or None if no date needs one.

        `named` is the user's order, and `hints` break a tie. Any doubt that is left is refused.
        """
        if not (cells := list(self.examples.values())):
            return named
        read = {order: read_times(cells, order).time for order in ORDERS}
        dmy, mdy, ymd = read.values()
        readable = (dmy != NO_TIME) | (mdy != NO_TIME)
        either = (dmy != NO_TIME) & (mdy != NO_TIME)
        if 0 < self.latest_iso_day <= MONTHS and readable.sum() > 1 and not either.any():
            raise BadInput(
                f"Dates such as {shown(cells[0])} are text, and all others are dates up to the "
                "12th: a spreadsheet has swapped their day and month. Use the original export."
            )
        # With two-digit years, days that are taken for years scatter the readings over decades.
        if not named and _denser(ymd, dmy) and _denser(ymd, mdy):
            return "ymd"
        if not readable.any() or (named == "ymd" and (ymd != NO_TIME).any()):
            return named
        failed = {order: np.flatnonzero(readable & (read[order] == NO_TIME)) for order in ORDERS}
        fitting = [order for order in YEAR_LAST if not len(failed[order])]
        if named:
            if fitting and named not in fitting:
                cell = cells[failed[named][0]]
                raise _question(f"{shown(cell)} is no date in the order {named}.")
            return named
        if not fitting:
            one, other = (shown(cells[failed[order][0]]) for order in YEAR_LAST)
            raise _question(f"The dates {one} and {other} are not in the same order.")
        if not (len(failed["ymd"]) or _denser(dmy, ymd) or _denser(mdy, ymd) or self.named_months):
            fitting.append("ymd")
        first, *others = [order for order in fitting if order in hints] or fitting
        for order in others:
            if len(differing := np.flatnonzero(readable & (read[order] != read[first]))):
                raise _question(
                    f"{shown(cells[differing[0]])} can be read as {first} or as {order}, and no "
                    "other date in the file tells which."
                )
        return first


def _question(doubt: str) -> Question:
    return Question(f"{doubt} Is the order dmy, mdy or ymd?", "date_order", ORDERS)


def _denser(one: np.ndarray, other: np.ndarray) -> bool:
    """Whether one reading of the dates fills its span as a meter's do, and the other does not."""
    return _share_of_days(one) >= max(_DENSE_SHARE, _DENSER_BY * _share_of_days(other))


def _share_of_days(times: np.ndarray) -> float:
    days = np.unique(times[times != NO_TIME] // DAY)
    return len(days) / (days[-1] - days[0] + 1) if len(days) > 1 else 0
