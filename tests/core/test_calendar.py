from datetime import date

import pytest

from app.core.calendar import HOLIDAY, MIDWEEK, SATURDAY, SUNDAY, Calendar
from app.core.errors import BadInput


def test_holidays_follow_the_country_and_the_region():
    patron = date(2025, 11, 3)
    assert Calendar("Europe/Rome", "IT", "TS").day_type(patron) == HOLIDAY
    assert Calendar("Europe/Rome", "IT").day_type(patron) == 0
    assert Calendar("Europe/Rome", "IT").holiday(date(2025, 12, 25)) == "Christmas Day"
    assert Calendar("Europe/Rome").holiday(date(2025, 12, 25)) is None


def test_a_sunday_that_makes_up_for_a_holiday_is_a_working_day():
    china = Calendar("Asia/Shanghai", "CN")
    assert china.day_type(date(2022, 4, 24)) == MIDWEEK
    assert china.is_working_day(date(2022, 4, 24))
    assert china.day_type(date(2022, 4, 17)) == SUNDAY


def test_the_weekend_is_the_countrys_own():
    thursday = date(2025, 1, 16)
    day_types = Calendar("Asia/Riyadh", "SA").day_types(thursday, 4)
    assert day_types.tolist() == [4, SATURDAY, SUNDAY, 0]


def test_a_zones_own_dates_overrule_the_countrys():
    shutdown, open_day = date(2025, 8, 12), date(2025, 8, 15)
    works = Calendar("Europe/Rome", "IT", None, ((shutdown, "Shutdown"),), (open_day,))
    assert (works.holiday(shutdown), works.day_type(shutdown)) == ("Shutdown", HOLIDAY)
    assert (works.holiday(open_day), works.is_working_day(open_day)) == (None, True)


@pytest.mark.parametrize(
    ("country", "subdivision", "advice"),
    [("Italy", None, "ISO 3166"), ("IT", "Bavaria", "TS"), (None, "TS", "needs a country")],
)
def test_an_unknown_region_is_refused_with_the_choices(country, subdivision, advice):
    with pytest.raises(BadInput, match=advice):
        Calendar("Europe/Rome", country, subdivision)
