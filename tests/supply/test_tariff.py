import io

import numpy as np
import pytest

from app.core.errors import BadInput
from app.core.time import DAY, HOUR, MINUTE
from app.formats.batch import ReadOptions
from app.formats.prices import read_prices
from app.supply.config import STEP
from app.supply.tariff import DatedPrices, Weekly, step_prices
from tests.support import at

NONE_DATED = DatedPrices.of(np.empty(0, np.int64), np.empty(0))
OPTIONS = ReadOptions(arrived=at("2026-03-01"), timezone="Europe/Rome")


def prices_from(first, steps, periods=(), dated=NONE_DATED):
    times = at(first) + STEP * np.arange(steps)
    return step_prices(times, "Europe/Rome", 1, periods, dated).round(9).tolist()


def read(text, unit=None):
    return read_prices(io.BytesIO(text.encode()), OPTIONS, unit, standard=0.1)


def test_json_may_state_the_unit_and_the_clock_of_its_prices():
    rows = '[{"time": "2026-03-02 06:00", "price": 1}]'
    found = read(f'{{"unit": "EUR/MWh", "timezone": "Asia/Tokyo", "prices": {rows}}}')
    assert (found.times.tolist(), found.prices.tolist()) == ([1772398800000], [0.001])


def test_a_night_belongs_to_the_day_on_which_it_begins_through_a_clock_change():
    saturday_night = [(Weekly((5,), 22 * HOUR, 6 * HOUR), 0)]
    assert prices_from("2026-03-28T21:00+01:00", 36, saturday_night) == [1] * 4 + [0] * 28 + [1] * 4
    assert prices_from("2026-03-28T01:00+01:00", 1, saturday_night) == [1]


def test_a_later_period_goes_first_and_a_step_has_the_mean_of_its_minutes():
    periods = [(Weekly((0,), 0, DAY), 2), (Weekly((0,), 5 * MINUTE, HOUR), 5)]
    assert prices_from("2026-03-01T23:45+01:00", 6, periods) == [1, 4, 5, 5, 5, 2]


@pytest.mark.parametrize(
    ("hours", "lengths"),
    [
        ([0], [1]),
        ([0, 1, 5, 6], [1, 1, 1, 1]),
        ([0, 1, 2, 2.25, 2.5], [1, 1, 0.25, 0.25, 0.25]),
        ([7, 17, 21, 31], [10, 4, 10, 10]),
        ([0, 100], [24, 24]),
    ],
)
def test_a_dated_price_holds_until_the_next_but_fills_no_gap_in_a_market(hours, lengths):
    dated = DatedPrices.of((np.array(hours) * HOUR).astype(np.int64), np.zeros(len(hours)))
    assert ((dated.ends - dated.times) / HOUR).tolist() == lengths


def test_dated_prices_go_before_the_periods():
    dated = DatedPrices.of(at("2026-03-02T10:00") + STEP * np.arange(2), np.array([-3.0, 7]))
    assert prices_from("2026-03-02T09:45", 4, [(Weekly((0,), 0, DAY), 2)], dated) == [2, -3, 7, 2]


@pytest.mark.parametrize(
    "text",
    [
        "time,price\n2026-03-20T06:00Z,0.0845\n2026-03-20T07:00Z,-0.003\n",
        "time,eur_per_mwh\n2026-03-20T07:00Z,-3\n2026-03-20T06:00Z,84.5\n",
        "Zeit;Preis (ct/kWh)\n20.03.2026 07:00;8,45\n20.03.2026 08:00;-0,3\n",
        "time,Price (p/kWh)\n2026-03-20 07:00,8.45\n2026-03-20 08:00,-0.3\n",
        "time,price\n,EUR/MWh\n2026-03-20 07:00,84.5\n2026-03-20 08:00,-3\n",
        "time,price,unit\n2026-03-20 07:00,84.5,EUR/MWh\n2026-03-20 08:00,-3,EUR/MWh\n",
        "2026-03-20 07:00,0.0845\n2026-03-20 08:00,-0.003\n",
        '[{"time":"2026-03-20T06:00Z","price":0.0845},{"time":"2026-03-20T07:00Z","price":-0.003}]',
    ],
)
def test_prices_are_read_for_a_kwh_as_people_save_them(text):
    times, prices, rejected = read(text)
    assert times.tolist() == [at("2026-03-20T06:00"), at("2026-03-20T07:00")]
    assert (prices.tolist(), rejected) == (pytest.approx([0.0845, -0.003]), [])


def test_prices_far_from_the_tariffs_own_need_their_unit():
    text = "time,price\n2026-03-20T06:00Z,84.5\nsoon,3\n2026-03-20T07:00Z,80\n"
    with pytest.raises(BadInput, match="MWh, cents or kWh"):
        read(text)
    _, prices, [rejection] = read(text, "MWh")
    assert (prices.tolist(), rejection.row) == ([0.0845, 0.08], 3)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("time,NL,BE\n2026-03-20T06:00Z,0.1,0.2\n", "'NL' and 'BE'"),
        ("time,area,price\n2026-03-20T06:00Z,NL,0.1\n2026-03-20T06:00Z,BE,0.2\n", "'BE' and 'NL'"),
        ('{"prices": [{"time": "2026-03-20T06:00Z", "cost": 1}]}', '"price"'),
    ],
)
def test_a_table_that_is_not_one_series_of_prices_is_refused(text, cause):
    with pytest.raises(BadInput, match=cause):
        read(text)


def test_a_days_price_goes_on_after_an_hour_that_has_its_own():
    times = at("2026-03-20T00:00Z") + np.array([0, 6 * HOUR])
    dated = DatedPrices(times, times + np.array([DAY, HOUR]), np.array([0.2, -0.1]))
    assert prices_from("2026-03-20T05:45Z", 6, dated=dated) == [0.2, *[-0.1] * 4, 0.2]
