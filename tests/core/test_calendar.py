from datetime import date, timedelta

import holidays
import pytest

from app.core.calendar import HOLIDAY, MIDWEEK, SATURDAY, SUNDAY, Calendar, region_codes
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


@pytest.mark.parametrize(
    "region", [("MY", "01"), ("MY", "02"), ("MY", "03"), ("MY", "11"), ("BN",), ("AE",), ("CN",)]
)
def test_working_days_are_those_of_the_holidays_package(region):
    calendar, public = Calendar("UTC", *region), holidays.country_holidays(*region)
    for day in (date(2021, 12, 1) + timedelta(days) for days in range(1200)):
        working = public.is_working_day(day)
        assert (calendar.is_working_day(day), calendar.day_type(day) < SATURDAY) == (working,) * 2


def test_a_weekend_may_be_split():
    week = Calendar("Asia/Brunei", "BN").day_types(date(2025, 8, 4), 7)
    assert week.tolist() == [0, 1, 2, 3, SATURDAY, 4, SUNDAY]


def test_midsummer_eve_is_a_day_off_in_sweden():
    assert Calendar("Europe/Stockholm", "SE").holiday(date(2025, 6, 20)) == "Midsummer Eve"


@pytest.mark.parametrize(
    "given", [("US-CA", None), ("US", "US-CA"), (None, "us-ca"), ("US-CA", "CA"), ("us", "ca")]
)
def test_a_region_may_be_written_as_iso_3166_2_does(given):
    assert region_codes(*given) == ("US", "CA")


def test_codes_that_disagree_are_refused():
    with pytest.raises(BadInput, match="disagree"):
        region_codes("IT", "US-CA")
