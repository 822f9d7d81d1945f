"""The time zone that a sender states beside its times."""

import re
from collections.abc import Mapping
from datetime import datetime
from functools import cache, lru_cache
from zoneinfo import ZoneInfo, available_timezones

from babel.core import get_global

from app.core.time import HOUR, Duration
from app.formats.batch import Question
from app.formats.headers import role_of
from app.formats.values.numbers import normalise
from app.formats.values.times import NO_TIME, read_times

ABBREVIATION = (
    r"[ECMPAH][SD]T|A[ECW][SD]T|(?:AK|NZ)[SD]T|[CEW]ES?T|MES?Z|[BIJK]ST|SAST|MSK|[CEW]AT|WIB"
    r"|HKT|SGT|PHT|ICT|PKT|MYT|BRT|TRT|GST"
)
_UTC = r"(?i:utc|gmt)(?: ?[-+]\d\d?(?:[:.,]\d\d?|\d\d)?)?"
_IANA = r"[A-Z][a-z]+(?:/[\w+-]+)+"
_UNMISTAKABLE = re.compile(rf"{_UTC}|[-+]\d\d:\d\d|[-+]0\d[03]0")
_WORD_START = re.compile(r"(?<=[a-z])(?=[A-Z])|_|(?i:(?<=time|tamp)(?=utc)|(?<=utc)(?=time))")
_REGIONS = r"(?i:eastern|central|mountain|pacific|atlantic|alaska|hawaii)"
_BRACKETED = r"(?<=[(\[])(?!DST|LT)(?:Z|[A-Z]{1,3}T)(?=[)\]])"
_AFTER_OFFSET = re.compile(rf"\({_UTC}\) +(\w[^,]*)")
_PARTS_OF_TOWN = ("north", "south", "west", "center")  # and names in the time zone database
_ALL_YEAR = r"(?i:(?:standard|winter|normal|summer|sommer|zomer) ?(?:time|zeit|tijd|tid))"
_IN_WORDS = re.compile(
    rf"\b(?:{_UTC}|(?i:zulu)|TU|{ABBREVIATION}|{_REGIONS}|{_BRACKETED}|{_ALL_YEAR})\b"
    r"|[-+]\d\d:\d\d|(?<!\w)[-+]0\d[03]0\b"
)
# What else stands in brackets over times: their format, and which end of an interval they mark.
_NO_CLOCK = re.compile(
    r"(\b([dmyhstja]+|iso|am|pm|lo[ck]a(le?|al)|lt|ortszeit|time|start|end|of|interval)\b|[\W\d])*+",
    re.IGNORECASE,
)


@cache
def _names() -> set[str]:
    return {name for name in available_timezones() if "/" in name}


@cache
def _cities() -> dict[str, str]:
    continents = ("Africa", "America", "Asia", "Atlantic", "Australia", "Europe", "Pacific")
    names = (name for name in sorted(_names()) if name.startswith(continents))
    return {name.rpartition("/")[2].replace("_", " ").lower(): name for name in names}


def is_timezone(cell: str) -> bool:
    """Whether the cell can be nothing else. WEST may well be a part of town."""
    return bool(_UNMISTAKABLE.fullmatch(cell)) or ("/" in cell and cell in _names())


@lru_cache(maxsize=1024)
def clock_of(stated: str, named: str | None) -> Duration | str | None:
    """An offset from UTC, a time zone's name, or None if `stated` does not settle the clock.

    An abbreviation such as CST means several offsets, so the user must have `named` its zone.
    """
    if "/" in stated and stated in _names():
        return stated
    if stated.endswith(" Time"):
        return _windows_zones().get(stated.replace("Daylight", "Standard"))
    if re.fullmatch(r"[-+]?\d{3}", stated):  # minutes, or hours and minutes
        return None
    if re.fullmatch(r"[-+]?(1[0-4]|\d)[.,](0|5|75)0*", stated):
        return round(float(stated.replace(",", ".")) * HOUR)
    signed = f"+{stated}" if stated[0].isdigit() else stated
    [midnight], [local], _ = read_times([f"1970-01-01 00:00 {signed}"], None)
    if midnight != NO_TIME and not local:
        return -int(midnight)
    return named if re.fullmatch(ABBREVIATION, stated) and _goes_by(named, stated) else None


def timezone_in_header(title: str, named: str | None) -> str | None:
    """As `timezone_in`. Alone beside a word for time, "cet" and "Lisbon" are time zones too."""
    # Windows writes "(UTC+01:00) Amsterdam, Berlin", with the offset of their winter.
    if (place := _AFTER_OFFSET.search(title)) and (stated := timezone_in_header(place[1], named)):
        return stated
    if stated := timezone_in(title, named):
        return stated
    words = re.findall(r"[\w/]+", _words(title))
    rest = " ".join(word for word in words if role_of(word) != "time" and word.lower() != "local")
    if rest.lower() in _PARTS_OF_TOWN:
        return None
    is_abbreviation = re.fullmatch(f"Z|{ABBREVIATION}", rest.upper()) or rest.isupper()
    city = _cities().get(rest.lower().rpartition("/")[2])
    return city or (timezone_in(f"({rest.upper()})", named) if is_abbreviation else None)


def unclear_clock(title: str) -> str | None:
    """Text in brackets over times, which may be a time zone in a spelling that is not known."""
    texts = re.findall(r"[(\[]([^()\[\]]+)", title)
    return next((text for text in texts if not _NO_CLOCK.fullmatch(re.sub(r"\d", " ", text))), None)


def _words(title: str) -> str:
    return _WORD_START.sub(" ", normalise(title))


def timezone_in(title: str, named: str | None) -> str | None:
    """What a title such as "TimestampUTC" or "Time (Europe/Rome)" states, for `clock_of`."""
    if name := next(filter(is_timezone, re.findall(_IANA, title)), None):
        return name
    windows = (name for name in _windows_zones() if "Standard" in name and name in title)
    if not (name := max(windows, key=len, default=None)):
        if not (match := _IN_WORDS.search(_words(title))):
            return None
        name = match[0]
    if name.upper() in ("Z", "ZULU", "TU"):
        return "UTC"
    if is_timezone(name):
        return name
    if _goes_by(named, name):
        return named
    # People write CET or EST over a whole year's times, whether or not the clock kept summer time.
    raise Question(
        f"The file puts its times in {name}. Which time zone of that name is meant, such as "
        "America/New_York, or Etc/GMT+5 for UTC-5 all year?",
        "timezone",
    )


def _windows_zones() -> Mapping[str, str]:
    """Windows calls London's zone "GMT Standard Time", in summer too."""
    return get_global("windows_zone_mapping")


def _goes_by(timezone: str | None, name: str) -> bool:
    """Whether that may be a name of the zone. Not all names are in the time zone database."""
    if not timezone or timezone.startswith("Etc/GMT"):
        return bool(timezone)
    own = [datetime(2025, month, 1, tzinfo=ZoneInfo(timezone)) for month in (1, 7)]
    if other := _windows_zones().get(name):
        return all(day == day.replace(tzinfo=ZoneInfo(other)) for day in own)
    names = [day.tzname() or "" for day in own]
    if re.fullmatch(ABBREVIATION, name):
        return re.sub("ME(S?)Z", r"CE\1T", name) in names
    return names[0][0] in "+-" or names[0][0] == name[0].upper()  # Eastern and ET are EST
