"""Zones' volumes by day, week and month."""

from collections.abc import Sequence

import pandas as pd

from app.core.errors import BadInput
from app.leakage.volumes import Step, interval_of, volume_table
from app.service.leakage import figures
from app.store.engine.database import Database
from app.store.zones import ZoneState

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
    found = figures.load(database, chosen, days.start, days.stop)
    zones = {
        zone.name: (its_figures, zone.settings["timezone"])
        for zone, its_figures in zip(chosen, found, strict=True)
    }
    return volume_table(zones, days, step, total).round(6)
