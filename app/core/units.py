"""Units, in the spellings that people type, with their exact sizes."""

import re
import unicodedata
from fractions import Fraction
from functools import lru_cache

from app.core.errors import BadInput

_FOOT = Fraction("0.3048")
_GALLON = Fraction("0.003785411784")
_IMPERIAL_GALLON = Fraction("0.00454609")

_VOLUMES: dict[str, Fraction | int] = {
    "dL": Fraction("0.0001"),
    "L": Fraction("0.001"),
    "hL": Fraction("0.1"),
    "m3": 1,
    "ML": 1000,
    "gal": _GALLON,
    "kgal": 1000 * _GALLON,
    "MG": 1_000_000 * _GALLON,
    "impgal": _IMPERIAL_GALLON,
    "ft3": _FOOT**3,
    "CCF": 100 * _FOOT**3,
    "AF": 43_560 * _FOOT**3,
}
_FLOWS: dict[str, Fraction | float] = {
    "L/s": _VOLUMES["L"] * 3600,
    "L/min": _VOLUMES["L"] * 60,
    "L/h": _VOLUMES["L"],
    "m3/s": 3600,
    "m3/min": 60,
    "m3/h": 1,
    "m3/d": Fraction(1, 24),
    "ML/d": Fraction(1000, 24),
    "gpm": _GALLON * 60,
    "gph": _GALLON,
    "gpd": _GALLON / 24,
    "MGD": _VOLUMES["MG"] / 24,
    "igpm": _IMPERIAL_GALLON * 60,
    "IMGD": 1_000_000 * _IMPERIAL_GALLON / 24,
    "cfs": _VOLUMES["ft3"] * 3600,
    "AF/d": _VOLUMES["AF"] / 24,
}
_LEVELS: dict[str, Fraction | int] = {
    "m": 1,
    "cm": Fraction("0.01"),
    "mm": Fraction("0.001"),
    "ft": _FOOT,
    "in": _FOOT / 12,
}
_UNITS: dict[str, dict] = {
    "flow": _FLOWS,
    "volume": _VOLUMES,
    "totalizer": _VOLUMES,
    "level": _LEVELS,
}

# Each pattern is a whole unit, or one side of its slash, in lower case and without spaces.
_SPELLINGS = {
    "L": "lts?|ltrs?|lit(re|er|ro)s?|litri|dm3|л|升",
    "dL": "decilit(re|er)s?",
    "hL": "hectolit(re|er)s?",
    "m3": "cbm|cum|mc|cubicmet(re|er)s?|kubikmeter|kl|kilolit(re|er)s?|м3|立方米",
    "ML": "megalit(re|er)s?",
    "gal": "(us)?gal(lon)?s?",
    "MG": "mgal|milliongallons?",
    "impgal": "(i|imp|imperial|uk)gal(lon)?s?",
    "ft3": "cf|cuft|cubicf(oo|ee)t",
    "CCF": "hcf",
    "AF": "ac(re)?-?f(oo|ee)?t",
    "s": "se[ckg]|second[eo]?|sekunde|с|秒",
    "min": "minute",
    "h": "hrs?|hour|u|uur|t|std|stunde|heure|h?ora|ч|小?时",
    "d": "day|dag|tag|j|jour|d[ií]a|сут|天|日",
    "L/s": "lps|ls[-−]1",
    "L/min": "lpm",
    "L/h": "lph",
    "m3/s": "cms|cumecs?|m3ps|m3s([-−]1)?",
    "m3/h": "cmh|m3ph|m3h(r|[-−]1)?",
    "m3/d": "cmd|m3pd|m3d([-−]1)?",
    "ML/d": "mld",
    "gpm": "usgpm|gal/min",
    "gph": "gal/h",
    "gpd": "gal/d",
    "MGD": "usmgd|mg/d",
    "igpm": "(imp|uk)gpm|impgal/min",
    "IMGD": "migd|(imp|uk)mgd",
    "cfs": "cusecs?|ft3/s",
    "AF/d": "afd",
    "m": "met(re|er)s?",
    "cm": "centimet(re|er)s?",
    "mm": "millimet(re|er)s?",
    "ft": "f(oo|ee)t",
    "in": "inch(es)?",
}
_PATTERNS = {name: re.compile(forms) for name, forms in _SPELLINGS.items()}
_MILLILITRES = re.compile(r"\s*m[lLℓ]\.?\s*(/|per |$)")


def canonical(unit: str, kind: str = "flow") -> str:
    """The unit's one spelling, if it suits a meter of that kind."""
    units = _UNITS[kind]
    if unit in units:
        return unit
    if _MILLILITRES.match(unit):
        raise BadInput(f"The unit {unit!r} reads as millilitres. For megalitres, write ML or ML/d.")
    matches = kinds_of(unit)
    if kind in matches:
        return matches[kind]
    # Whoever turned m3 into m3/h on our advice would be twelve times wrong.
    hint = f"If it is right, give the meter the kind {' or '.join(matches)}. " if matches else ""
    choices = ", ".join(units)
    raise BadInput(f"{unit!r} is not a unit of a {kind}. {hint}A {kind} takes one of: {choices}.")


@lru_cache(maxsize=1024)
def kinds_of(unit: str) -> dict[str, str]:
    """The kinds of meter that a unit suits, each with the unit's one spelling. Empty if unknown."""
    if _MILLILITRES.match(unit):
        return {}
    text = re.sub(r"(?i) (per|pro|par|por) ", "/", unicodedata.normalize("NFKC", unit))
    spelled = _spelled("/".join(map(_spelled, re.sub(r"[\s^.·]", "", text).split("/")))).lower()
    return {kind: name for kind in _UNITS for name in _UNITS[kind] if name.lower() == spelled}


def conversion(unit: str, target: str) -> float | None:
    """The factor from one unit to another; None unless they measure the same thing."""
    one, other = kinds_of(unit), kinds_of(target)
    for kind in one.keys() & other.keys():
        return float(_UNITS[kind][one[kind]] / _UNITS[kind][other[kind]])
    return 1.0 if not one and unit.casefold() == target.casefold() else None


def to_m3h(unit: str) -> float:
    return float(_FLOWS[canonical(unit)])


def to_m3(unit: str) -> float:
    return float(_VOLUMES[canonical(unit, "volume")])


def to_m(unit: str) -> float:
    return float(_LEVELS[canonical(unit, "level")])


def _spelled(text: str) -> str:
    lower = text.lower()
    return next((name for name, forms in _PATTERNS.items() if forms.fullmatch(lower)), text)
