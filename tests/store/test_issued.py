from contextlib import closing

import numpy as np
import pytest
import sqlalchemy as sa
from hypothesis import given, settings
from hypothesis import strategies as st

from app.core.time import DAY, SLOT
from app.forecasting.evaluation.metrics import error_metrics
from app.metering.simulation import simulated_flow
from app.store import tables
from app.store.engine.database import Database
from app.store.engine.migrate import migrate
from app.store.forecasting import issued
from app.store.forecasting.issued import FIRST_DAY, SLOTS, IssuedForecast

TIMES = SLOT * np.arange(SLOTS)


def noisy(seed, mean=100.0):
    """A forecast as rough as a meter's readings, which is the hardest to compress."""
    flow, uncorrected = (
        simulated_flow(TIMES, timezone="UTC", mean=mean, seed=seed + more) for more in (0, 1)
    )
    return IssuedForecast(flow * np.array([[0.95], [1], [1.06]]), uncorrected)


@settings(max_examples=20)
@given(st.integers(0, 1000), st.sampled_from([0.003, 100, 2e5]))
def test_a_forecast_scores_the_same_to_three_digits(seed, mean):
    made, actual = noisy(seed, mean), noisy(seed + 2, mean).series[1]
    kept = IssuedForecast.from_bytes(made.to_bytes())
    assert kept.uncorrected == pytest.approx(made.uncorrected[:FIRST_DAY], abs=2e-4 * mean)
    for slots in slice(FIRST_DAY), slice(None):
        before, after = (error_metrics(actual[slots], one.series[:, slots]) for one in (made, kept))
        for name in ("error", "mape"):
            assert after[name] == pytest.approx(before[name], rel=1e-3)
    assert after["coverage"] == pytest.approx(before["coverage"], abs=0.5)


@pytest.mark.parametrize("peak", [0, 50])
def test_zero_stays_zero_and_nothing_else_becomes_it(peak):
    series = np.tile([0, 1e-9, -1e-9, peak], (3, SLOTS // 4))
    kept = IssuedForecast.from_bytes(IssuedForecast(series, np.empty(0)).to_bytes())
    assert (np.sign(kept.series) == np.sign(series)).all()
    assert not len(kept.uncorrected)


def test_a_year_takes_under_two_megabytes_of_the_database(database_url):
    def size(connection):
        if connection.dialect.name == "sqlite":
            query = "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"
        else:
            query = "SELECT pg_total_relation_size('issued_forecasts')"
        return connection.scalar(sa.text(query))

    with closing(Database(database_url)) as database:
        migrate(database)
        with database.write() as connection:
            connection.execute(tables.zones.insert().values(id=1, name="north", settings={}))
            before = size(connection)
            for day in range(365):
                issued.keep(connection, 1, day * DAY, 1, noisy(day))
            assert 1e6 < size(connection) - before < 2e6
