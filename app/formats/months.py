"""Month names in any language."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cache

from babel import Locale, localedata

# Tried first: loading every language takes a second, and rare ones reuse these words otherwise.
_COMMON = "en nl de fr es it pt nb sv da"
_WINDOWS = {"mrz": 3, "sept": 9}


def month_of(name: str) -> int | None:
    """None if no language has the name, or if languages disagree (listopad)."""
    name = name.casefold()
    months = _common().get(name) or _all().get(name, set())
    return min(months) if len(months) == 1 else None


@cache
def _common() -> dict[str, set[int]]:
    return _names(_COMMON.split()) | {name: {month} for name, month in _WINDOWS.items()}


@cache
def _all() -> dict[str, set[int]]:
    languages = {code.split("_")[0] for code in localedata.locale_identifiers()}
    return _names(sorted(code for code in languages if len(code) == 2))


def _names(languages: Iterable[str]) -> dict[str, set[int]]:
    names = defaultdict(set)
    for language in languages:
        for context in Locale.parse(language).months.values():
            for width in ("abbreviated", "wide"):
                for month, name in context[width].items():
                    names[name.casefold().removeprefix("de ").rstrip(".")].add(month)
    return dict(names)
