"""Names of months and weekdays, from babel."""

from collections import defaultdict
from functools import cache

from babel import Locale

_COMMON = "en nl de fr es it pt nb sv da"
# Tried second: each takes a megabyte to load, and some reuse the common words for other months.
_OTHERS = (
    "af ar az be bg bs ca cs cy el et eu fi ga gl he hr hu hy id is ka kk lb lt lv mk ms mt nn pl "
    "ro ru sk sl sq sr sr_Latn sw tr uk uz"
)
_WINDOWS = {"mrz": {3}, "sept": {9}}


def month_of(name: str) -> int | None:
    """None if no language has the name, or if languages disagree (listopad)."""
    name = name.casefold()
    months = _WINDOWS.get(name) or _months(_COMMON).get(name) or _months(_OTHERS).get(name, set())
    return min(months) if len(months) == 1 else None


@cache
def weekdays() -> set[str]:
    forms = (Locale.parse(language).days["format"] for language in _COMMON.split())
    names = (name for days in forms for w in ("abbreviated", "wide") for name in days[w].values())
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
