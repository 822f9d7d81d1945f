"""The unit that a sender states in a cell or a title."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import chain

from app.core.units import kinds_of
from app.formats.limits import MAX_LITERAL, MAX_NAME
from app.formats.values.numbers import normalise

# Of what else a utility measures. A meter that has no unit takes such values as they are.
_OTHER = re.compile(
    r"m?barg?|[kmh]?pa|psig?|m ?(h2o|ws|ce|ca)|%|°[cf]|[km]?wh?|hz|rpm|[nf]tu|ph|[µμum]s/cm|ml"
    r"|([mµμu]?g/(l|m3)|(k?m|mm|kg)/[sh])",
    re.IGNORECASE,
)
_VOLUME_OVER_ANY = re.compile(r"(\w{0,2}m[3³]|[kmt]?(l|gal))/\w+", re.IGNORECASE)
_ANY_OVER_TIME = re.compile(
    r"[^/]+(/| per )\d* ?(s|sec|min|h|hr|hour|d|day|week|month|yr|year)", re.IGNORECASE
)
_FACTOR = re.compile(r"(\bx|[×*]) ?10+|10\^\d|\b1,?000 $|thousand|million", re.IGNORECASE)
_BRACKETED = re.compile(r"[(\[<{]([^()\[\]<>{}]+)[)\]>}]")
_WORD_START = re.compile(r"(?:^|(?<=[ _,.:;/-]))(?=\w)|(?<=[a-z]{3})(?=[A-Z])")
_BEFORE_A_UNIT = re.compile(
    r"(\b|_)(in|volume|total|usage|consumption|level|depth|x?10+|thousand)[ _,]+$", re.IGNORECASE
)
_SPELLED_OUT = re.compile(r"m3|k?gal|[cm]m|ft3?|(?i:\w*(gallon|litre|liter)s?|feet|metres|ccf)")
_ALSO_WORDS = ("in", "meter", "cum")
# A command in a tag's name, and the size of a pipe or a tank.
_ONLY_LIKE_A_UNIT = re.compile(
    r"[^ ]cmd$|(?<![a-z\d])(?!10+\b)\d{2,}[ _]([cm]m|ft|m3|k?gal)$", re.IGNORECASE
)
_MAY_BE_CAPACITY = re.compile(r"(?<![a-z\d])\d+[ _](MLD|MGD)$", re.IGNORECASE)  # of a works
IN_DOUBT = "?"  # after a unit that may be no unit. Nothing is converted from it
_LONGEST = 4  # words of a unit
_QUALIFIER = "in|out|avg|average|mean|min|max|sum|total|raw|value|pv"
_NO_UNIT = re.compile(rf"[\d\W]*|{_QUALIFIER}", re.IGNORECASE)
_LAST_QUALIFIER = re.compile(rf"[ _.]({_QUALIFIER})$", re.IGNORECASE)


def bare_unit(cell: str) -> str:
    return cell[:MAX_LITERAL].strip("[]() ")


def is_flow_unit(cell: str) -> bool:
    """Unlike "m" or "in", such a unit can hardly be anything else."""
    return "flow" in kinds_of(bare_unit(cell))


def is_unit(cell: str) -> bool:
    unit = bare_unit(cell)
    return bool(kinds_of(unit) or _OTHER.fullmatch(unit) or _VOLUME_OVER_ANY.fullmatch(unit))


def is_unknown_flow_unit(cell: str) -> bool:
    unit = bare_unit(cell)
    is_like_one = _VOLUME_OVER_ANY.fullmatch(unit) or _ANY_OVER_TIME.fullmatch(unit)
    return bool(is_like_one and not (kinds_of(unit) or _OTHER.fullmatch(unit)))


def unit_in_name(name: str) -> str | None:
    """As `unit_in`, but a site may well be called LPS, and a meter m3."""
    return unit if (unit := unit_in(name)) and not is_unit(name) else None


def unit_in(title: str) -> str | None:
    """The unit that a title such as "North (L/s)" or "flow_m3h" states, with any factor."""
    return _unit_in(title[:MAX_NAME])


@lru_cache(maxsize=65_536)  # a gateway sends the same names with every batch
def _unit_in(title: str) -> str | None:
    title = normalise(title)
    for unit, written in chain(_units_in_brackets(title), _units_outside_brackets(title)):
        factor = _FACTOR.search(title.replace(written, ""))
        return f"{factor[0].strip()} {unit}" if factor else unit
    return None


def _units_in_brackets(title: str) -> Iterator[tuple[str, str]]:
    """Each with its spelling in the title."""
    for match in _BRACKETED.finditer(title):
        unit = match[1].removeprefix("in ")
        if match[0] != "(in)" and (is_unit(unit) or is_unknown_flow_unit(unit)):
            yield unit, match[0]


def _units_outside_brackets(title: str) -> Iterator[tuple[str, str]]:
    """Few are safe to take: "flow_in", "Tank L" and "plant.m3" state none."""
    whole = _BRACKETED.sub("", title).strip()
    for text in dict.fromkeys([whole, _LAST_QUALIFIER.sub("", whole)]):  # "flow_m3h_mean"
        if _ONLY_LIKE_A_UNIT.search(text):
            continue
        ends = [text[word.start() :] for word in _WORD_START.finditer(text)][-_LONGEST:]
        for written in ends + [word for word in text.split() if "/" in word]:
            unit = re.sub("_(per_)?", "/", written.rstrip("."))
            before = text.rpartition(written)[0]
            if is_flow_unit(unit) or _is_other_unit(written, before):
                yield unit + IN_DOUBT * bool(_MAY_BE_CAPACITY.search(text)), written


def _is_other_unit(unit: str, before: str) -> bool:
    """Whether the end of a title is a volume's or a level's unit, or a flow's that is not known."""
    if before.endswith((".", "/")):
        return False
    if _VOLUME_OVER_ANY.fullmatch(unit):
        return unit.index("/") > 1
    if not kinds_of(unit) or (unit.lower(), before) == ("m3", "") or unit.lower() in _ALSO_WORDS:
        return False
    return bool(_SPELLED_OUT.fullmatch(unit) or _BEFORE_A_UNIT.search(before))


def unclear_in(title: str) -> str | None:
    """Text in round or square brackets, which may be a unit in a spelling that is not known."""
    texts = re.findall(r"[(\[]([^()\[\]]+)[)\]]", normalise(title[:MAX_NAME]))
    return next((text for text in texts if not _NO_UNIT.fullmatch(text.strip())), None)
