"""Date formats, recognised from a time's mask: its text with every digit a zero.

A column has few masks, so each is matched once, however many rows share it.
"""

import re
from collections import defaultdict
from functools import cache, lru_cache
from typing import NamedTuple

from babel import Locale

from app.core.time import HOUR

MASK = str.maketrans("123456789", "000000000")
NOON = 12
_LONGEST, _FEWEST_DIGITS = 64, 3  # of a mask that may be a date

_LANGUAGES = "en nl de fr es it pt nb sv da"
# Tried second: each takes a megabyte to load, and some reuse the common words for other months.
_OTHER_LANGUAGES = (
    "af ar az be bg bs ca cs cy el et eu fi ga gl he hr hu hy id is ka kk lb lt lv mk ms mt nn pl "
    "ro ru sk sl sq sr sr_Latn sw tr uk uz"
)
_WINDOWS_MONTHS = {"mrz": {3}, "sept": {9}}

# Abbreviations such as CST, IST and BST mean several offsets each, and are left out.
_ZONES = {"z": 0, "utc": 0, "gmt": 0, "wet": 0, "west": 1, "cet": 1, "cest": 2, "mez": 1}
_ZONES |= {"mesz": 2, "eet": 2, "eest": 3}

_WORD = r"[^\W\d_]{3,}"
_DATES = (
    r"(?P<a>0000)(?P<b>00)(?P<c>00)",
    r"(?P<a>0000|00?) ?[-/.年년] ?(?P<b>00?) ?[-/.月월] ?(?P<c>0000|00?)[.日일]?",
    rf"(?P<a>0000|00?)(?:st|nd|rd|th)?(?: de |[-/. ]{{0,2}})(?P<name>{_WORD})"
    r"(?: de |[-/., ]{0,2})(?P<c>0000|00?)",
    rf"(?P<name>{_WORD})[-/. ]{{0,2}}(?P<a>00?)(?:st|nd|rd|th)?[-/, ]{{1,2}}(?P<c>0000|00)",
)
_CLOCKS = (
    r"(?:[t_:,\- ] *(?P<early>[上下]午)? ?(?P<hour>00?)[:.h](?P<minute>00?)"
    r"(?:[:.](?P<second>00?)(?:[.,:](?P<fraction>0{1,3})0*)?)? *(?P<half>[ap]\.? ?m\.?)?)?",
    r"[t_ ]?(?P<hour>00)(?P<minute>00)(?P<second>00)?",
)
_ZONE = (
    rf"(?P<zone>{'|'.join(_ZONES)})? *"
    r"(?:(?P<sign>[-+])(?P<hours>00?)(?::?(?P<minutes>00))?)?"
)
_BRACKETS = r"(?:\[(?P<timezone>[\w/]+)\]| utc)?"
_PATTERNS = [
    re.compile(rf" *'?{weekday}{date}{clock} *{_ZONE} *{_BRACKETS} *", re.IGNORECASE)
    for weekday in ("", r"(?P<weekday>[^\W\d_]{2,})[.,]* ")
    for date in _DATES
    for clock in _CLOCKS
]


class DateFormat(NamedTuple):
    """Where each field of a time stands, and what its words mean."""

    spans: dict[str, slice]  # of the fields that are digits; the date's are a, b and c
    month: int | None  # where it is named
    half_day: int | None  # 0 before noon and 12 after, on a twelve-hour clock
    offset: int | None  # from UTC, before the hours and minutes; None for a local time
    sign: int
    timezone: str | None  # named in brackets
    year_first: bool
    short_year: bool  # no field has four digits

    @property
    def needs_order(self) -> bool:
        return not self.year_first and self.month is None


def date_format(mask: str) -> DateFormat | None:
    return _match(mask) if len(mask) <= _LONGEST and mask.count("0") >= _FEWEST_DIGITS else None


@lru_cache(maxsize=4096)
def _match(mask: str) -> DateFormat | None:
    for pattern in _PATTERNS:
        if not (match := pattern.fullmatch(mask)):
            continue
        found = {field: text.lower() for field, text in match.groupdict().items() if text}
        month = _month_of(found["name"]) if "name" in found else None
        if ("name" in found and not month) or ("sign" in found and "hour" not in found):
            continue
        if "weekday" in found and not is_weekday(found["weekday"]):
            continue
        half = found.get("half") or found.get("early")
        has_offset = "zone" in found or "sign" in found
        return DateFormat(
            spans={name: slice(*match.span(name)) for name in found if found[name][0] == "0"},
            month=month,
            half_day=NOON * (half[0] in "p下") if half else None,
            offset=_ZONES[found.get("zone", "z").casefold()] * HOUR if has_offset else None,
            sign=-1 if found.get("sign") == "-" else 1,
            timezone=match["timezone"],
            year_first=found["a"] == "0000",
            short_year="0000" not in (found["a"], found["c"]),
        )
    return None


def _month_of(name: str) -> int | None:
    """None if no language has the name, or if languages disagree (listopad)."""
    name = name.casefold()
    months = _WINDOWS_MONTHS.get(name) or _months(_LANGUAGES).get(name)
    months = months or _months(_OTHER_LANGUAGES).get(name, set())
    return min(months) if len(months) == 1 else None


def is_weekday(word: str) -> bool:
    word = word.casefold()
    return any(name.startswith(word) for name in weekdays()) or word in weekdays(_OTHER_LANGUAGES)


@cache
def weekdays(languages: str = _LANGUAGES) -> set[str]:
    forms = (Locale.parse(language).days["format"] for language in languages.split())
    widths = ("short", "abbreviated", "wide")
    names = (name for days in forms for width in widths for name in days[width].values())
    return {name.casefold().rstrip(".") for name in names}


@cache
def _months(languages: str) -> dict[str, set[int]]:
    names = defaultdict(set)
    for language in languages.split():
        for context in Locale.parse(language).months.values():
            for width in ("abbreviated", "wide"):
                for month, name in context[width].items():
                    names[name.casefold().removeprefix("de ").rstrip(".")].add(month)
    return dict(names)
