"""Zones' volumes by day, week and month."""

from collections import Counter
from collections.abc import Sequence

import pandas as pd

from app.core.errors import BadInput
from app.core.time import date_of, midnight
from app.leakage.volumes import Step, interval_of, volume_table
from app.service.catalog import zones
from app.service.forecasting.forecasts import refuse_shared_meters
from app.service.leakage import figures
from app.store.catalog.zones import ZoneState
from app.store.engine.database import Database

DEFAULT_DAYS = {"day": 31, "week": 13 * 7, "month": 365}
# Of days times zones. By the day, that is the number of rows.
MOST_DAYS = {"day": 400_000, "week": 2_000_000, "month": 2_000_000}


def volumes(
    database: Database,
    chosen: Sequence[ZoneState],
    first_day: int | None,
    end_day: int | None,
    step: Step,
    total: str | None = None,
) -> pd.DataFrame:
    """By default they end with the newest day of any zone. See `volume_table` for `total`."""
    newest = figures.update(database, chosen)
    end = newest if end_day is None else end_day
    first = interval_of(end - DEFAULT_DAYS[step], step) if first_day is None else first_day
    days = range(first, max(end, first + 1))
    if len(days) * len(chosen) > MOST_DAYS[step]:
        raise BadInput(
            f"By the {step}, days times zones may be at most {MOST_DAYS[step]:,}. "
            "Ask for a shorter period, or for fewer zones."
        )
    if total:
        _refuse_counting_twice(database, chosen, days)
    found = figures.load(database, chosen, days.start, days.stop)
    by_zone = {
        zone.name: (its_figures, zone.settings["timezone"])
        for zone, its_figures in zip(chosen, found, strict=True)
    }
    table = volume_table(by_zone, days, step, total)
    return table.round(6).round(dict.fromkeys(table.filter(like="_m3"), 3))  # to the litre


def _refuse_counting_twice(database: Database, chosen: Sequence[ZoneState], days: range) -> None:
    """Raise `BadInput` if on any of the days one of the zones repeats or contains another."""
    uses = Counter(meter for zone in chosen for meter in zone.settings["meters"])
    sharing = [
        zones.get(database, zone.name)
        for zone in chosen
        if any(uses[meter] > 1 for meter in zone.settings["meters"])
    ]
    if not sharing:
        return
    timezone = sharing[0].settings.timezone
    start, end = (midnight(date_of(day), timezone) for day in (days.start, days.stop))
    changes = {time for zone in sharing for meter in zone.meters for time in meter.period}
    for time in start, *sorted(time for time in changes if start < time < end):
        refuse_shared_meters(sharing, time)
