"""The shape of a time is its text with every digit a zero. It says where each field stands."""

import re
from functools import lru_cache
from typing import NamedTuple

from app.core.time import HOUR
from app.formats.values.months import month_of

ZEROS = str.maketrans("123456789", "0" * 9)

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
ZONE = (
    rf"(?P<zone>{'|'.join(_ZONES)})? *"
    r"(?:(?P<sign>[-+])(?P<hours>00?)(?::?(?P<minutes>00))?)?"
)
_PATTERNS = [
    re.compile(rf" *'?{weekday}{date}{clock} *{ZONE}(?:\[[\w/]+\]| utc)? *", re.IGNORECASE)
    for weekday in ("", r"[^\W\d_]{2,}[.,]* ")
    for date in _DATES
    for clock in _CLOCKS
]


class Shape(NamedTuple):
    spans: dict[str, slice]  # of the fields that are digits; the date's are a, b and c
    month: int | None  # where it is named
    half: int | None  # 0 before noon and 12 after, on a twelve-hour clock
    offset: int | None  # from UTC, before the hours and minutes; None for a local time
    sign: int

    @property
    def year_first(self) -> bool:
        return self.spans["a"].stop - self.spans["a"].start == 4

    @property
    def needs_order(self) -> bool:
        return not self.year_first and self.month is None


def shape_of(zeroed: str) -> Shape | None:
    return _shape_of(zeroed) if len(zeroed) <= 64 and zeroed.count("0") >= 3 else None


@lru_cache(maxsize=4096)
def _shape_of(zeroed: str) -> Shape | None:
    for pattern in _PATTERNS:
        if not (match := pattern.fullmatch(zeroed)):
            continue
        found = {field: text.lower() for field, text in match.groupdict().items() if text}
        month = month_of(found["name"]) if "name" in found else None
        if "name" in found and not month:
            continue
        if "sign" in found and "hour" not in found:
            continue
        half = found.get("half") or found.get("early")
        has_offset = "zone" in found or "sign" in found
        return Shape(
            spans={name: slice(*match.span(name)) for name in found if found[name][0] == "0"},
            month=month,
            half=12 * (half[0] in "p下") if half else None,
            offset=_ZONES[found.get("zone", "z").casefold()] * HOUR if has_offset else None,
            sign=-1 if found.get("sign") == "-" else 1,
        )
    return None
