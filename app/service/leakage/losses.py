"""The league table, and one zone's weeks."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from app.core.errors import BadInput
from app.core.time import day_at
from app.core.units import to_m3h
from app.leakage import league, losses
from app.leakage.config import LeakageConfig
from app.leakage.daily import DailyFigures, daily_blocks
from app.leakage.losses import WEEK_DAYS, ZoneFacts, monday_of
from app.metering import zone as zone_maths
from app.metering.boundary import boundary_changes
from app.metering.zone_data import ZoneData
from app.service.catalog.schemas import ZoneSettings
from app.service.catalog.zones import Zone
from app.service.leakage import figures
from app.store.catalog.zones import ZoneState
from app.store.engine.database import Database

CONFIG = LeakageConfig()
DEFAULT_WEEKS, MOST_WEEKS = 5 * 52, 30 * 53
DIGITS = 5  # significant: no meter knows more, and the stored figures have only seven
AT_A_TIME = 250  # zones of a league table


def facts_of(settings: ZoneSettings) -> ZoneFacts:
    timezone = settings.timezone
    terms = [(term.coefficient, term.period(timezone)) for term in settings.terms().values()]
    given = settings.model_dump(include=set(ZoneFacts._fields), exclude_none=True)
    if "night_use" in given:
        given["night_use"] *= to_m3h(settings.unit)
    return ZoneFacts(tuple(day_at(time, timezone) for time in boundary_changes(terms)), **given)


def league_table(
    database: Database, chosen: Sequence[ZoneState], day: int | None, unit: str | None
) -> tuple[int, pd.DataFrame]:
    """The day and the table for the week before it: by default, the newest week of any zone."""
    newest = figures.update(database, chosen)
    day = newest if day is None else day
    days = league.league_days(day, CONFIG)

    def with_figures(part: Sequence[ZoneState]) -> league.Zones:
        return {
            zone.name: (its_figures, facts_of(ZoneSettings.stored(zone.settings)))
            for zone, its_figures in zip(part, figures.load(database, part, *days), strict=True)
        }

    firsts = range(0, len(chosen) or 1, AT_A_TIME)  # no zones still make a table
    parts = (with_figures(chosen[first : first + AT_A_TIME]) for first in firsts)
    units = {zone.name: unit or zone.settings["unit"] for zone in chosen}
    return day, _in_units(league.league_table(parts, CONFIG), units)


def league_table_of(
    zones: Mapping[str, ZoneData], day: int | None, unit: str
) -> tuple[int, pd.DataFrame]:
    """As `league_table`, with no database. Some zone must have a usable reading."""
    blocks: dict[str, dict[int, bytes]] = {name: {} for name in zones}
    ends = []
    for name, data in zones.items():
        if end := zone_maths.latest(data):
            record, timezone = (zone_maths.oldest(data), end), data.calendar.timezone
            blocks[name] = dict(daily_blocks(data.between, record, timezone, CONFIG))
            ends.append(day_at(end - 1, timezone) + 1)
    day = max(ends) if day is None else day
    days = league.league_days(day, CONFIG)
    facts = {name: ZoneFacts(timezone=data.calendar.timezone) for name, data in zones.items()}
    found = {name: (DailyFigures.of_blocks(blocks[name], *days), facts[name]) for name in zones}
    return day, _in_units(league.league_table([found], CONFIG), dict.fromkeys(zones, unit))


def zone_weeks(
    database: Database, zone: Zone, first_day: int | None, end_day: int | None, unit: str
) -> pd.DataFrame:
    """The weeks that overlap those days, from the first that was measured to the last."""
    newest = figures.update(database, [zone.state])
    end = monday_of((newest if end_day is None else end_day) - 1) + WEEK_DAYS
    first = end - DEFAULT_WEEKS * WEEK_DAYS if first_day is None else monday_of(first_day)
    if end - first > MOST_WEEKS * WEEK_DAYS:
        raise BadInput("Ask for at most thirty years at a time.")
    earliest = league.league_days(min(first, end), CONFIG)[0]  # for the best level
    [found] = figures.load(database, [zone.state], earliest, end)
    table = losses.weeks_table(found, facts_of(zone.settings), CONFIG)
    table = table[found.days[::WEEK_DAYS] >= first]
    measured = table.night_flow.notna()
    table = table[measured.cummax() & measured[::-1].cummax()[::-1]]
    flows = ["night_flow", "leakage", "best", "excess"]
    table[flows] /= to_m3h(unit)
    return rounded(table)


def _in_units(table: pd.DataFrame, units: Mapping[str, str]) -> pd.DataFrame:
    """The league table with each zone's flows in its unit."""
    table.insert(2, "unit", table.zone.map(units))
    sizes = np.array([to_m3h(unit) for unit in table.unit])
    for name in league.FLOW_COLUMNS:
        table[name] /= sizes
    trends = [_significant(trend).tolist() for trend in table.trend]
    return rounded(table).assign(trend=trends)


def rounded(table: pd.DataFrame) -> pd.DataFrame:
    floats = table.select_dtypes(float)
    return table.assign(**{name: _significant(floats[name].to_numpy()) for name in floats.columns})


def _significant(values: np.ndarray) -> np.ndarray:
    """To `DIGITS` digits each, and at most nine decimals."""
    scale = 10 ** (DIGITS - np.ceil(np.log10(np.abs(values).clip(min=1e-4))))
    return ((values * scale).round() / scale).round(9)
