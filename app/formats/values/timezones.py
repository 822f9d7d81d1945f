"""The time zone that a sender states beside its times."""

import re
from datetime import datetime
from functools import cache, lru_cache
from zoneinfo import ZoneInfo, available_timezones

from app.core.time import Duration
from app.formats.batch import Question, shown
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
_AMERICAN = "Eastern|Central(?! Eur)|Mountain|Pacific"
_BRACKETED = r"(?<=[(\[])(?:Z|[A-Z]{1,3}T)(?=[)\]])"
_ALL_YEAR = r"(?i:(?:standard|winter|normal) ?(?:time|zeit|tijd|tid))"
_IN_WORDS = re.compile(
    rf"\b(?:{_UTC}|Zulu|TU|{ABBREVIATION}|{_AMERICAN}|{_BRACKETED}|{_ALL_YEAR})\b"
    r"|[-+]\d\d:\d\d|(?<!\w)[-+]0\d[03]0\b"
)


@cache
def _names() -> set[str]:
    return {name for name in available_timezones() if "/" in name}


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
    signed = f"+{stated}" if stated[0].isdigit() else stated
    [midnight], [local], _ = read_times([f"1970-01-01 00:00 {signed}"], None)
    if midnight != NO_TIME and not local:
        return -int(midnight)
    return named if re.fullmatch(ABBREVIATION, stated) and _goes_by(named, stated) else None


def timezone_in(title: str, named: str | None) -> str | None:
    """What a title such as "TimestampUTC" or "Time (Europe/Rome)" states, for `clock_of`."""
    if name := next(filter(is_timezone, re.findall(_IANA, title)), None):
        return name
    title = normalise(title)
    words = _WORD_START.sub(" ", title.upper() if "_" in title and title.islower() else title)
    if not (match := _IN_WORDS.search(words)):
        return None
    if match[0] in ("Z", "Zulu", "TU"):
        return "UTC"
    if is_timezone(match[0]):
        return match[0]
    if _goes_by(named, match[0]):
        return named
    # People write CET or EST over a whole year's times, whether or not the clock kept summer time.
    raise Question(
        f"The header {shown(title)} puts the times in {match[0]}. Which time zone of that name is "
        "meant, such as America/New_York, or Etc/GMT+5 for UTC-5 all year?",
        "timezone",
    )


def _goes_by(timezone: str | None, name: str) -> bool:
    """Whether that may be a name of the zone. Not all names are in the time zone database."""
    if not timezone or timezone.startswith("Etc/GMT"):
        return bool(timezone)
    own = [datetime(2025, month, 1, tzinfo=ZoneInfo(timezone)).tzname() or "" for month in (1, 7)]
    if re.fullmatch(ABBREVIATION, name):
        return re.sub("ME(S?)Z", r"CE\1T", name) in own
    return own[0][0] in "+-" or own[0] == f"{name[0]}ST"  # Eastern and ET are EST
