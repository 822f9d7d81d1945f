"""What the words of a header, a key or a tag say."""

import re
import unicodedata
from functools import lru_cache
from typing import cast

from app.core.units import kinds_of
from app.formats.batch import Column, Role
from app.formats.limits import MAX_LITERAL, MAX_NAME

# A word only suggests a column's role: its cells must agree.
_WORDS = {
    "time": "time times timestamp timestring timems datetime date day ts epoch unixtime hour "
    "eventtime localtime starttime endtime start end datum zeit uhrzeit zeitpunkt zeitstempel "
    "stunde tijd tijdstip datumtijd uur tid tidpunkt tidspunkt timme dato heure horodatage "
    "horodate dateheure fecha hora fechahora data ora dataora datahora tempo czas aika дата время "
    "时间 日期 日時 時刻",
    "timezone": "timezone tz tzid utcoffset zeitzone tijdzone fuseau 时区",
    "meter": "meter meterid metername tag tagname tagid varname variable name id sensor sensorid "
    "point pointname item itemid signal channel series station site zone dma device deviceid "
    "measurement entityid zahler messstelle meetpunt naam navn maler compteur capteur nom "
    "contador medidor nombre contatore nome тег 测点 名称",
    "parameter": "parameter parametername param field metric quantity measurand messgrosse "
    "grootheid parametre grandeur parametro grandezza параметр 参数",
    "value": "value values varvalue val reading realvalue wert messwert waarde verdi varde vaerdi "
    "valeur valor valore wartosc arvo значение 值 数值 値",
    "unit": "unit units uom unitofmeasure unitofmeasurement engunits unitsabbreviation einheit "
    "eenheid enhet unite unidad unidade unita 单位",
    "quality": "quality opcquality dataquality status flag flags marker merking qualitat "
    "kwaliteit kvalitet qualite calidad qualita qualidade jakosc качество 质量",
    "validity": "validity valid isvalid good isgood",
    "questionable": "questionable invalid suspect bad isbad",
    "ignored": "comment comments note remark remarks description bemerkung kommentar opmerking "
    "commentaire comentario weekday notes annotated substituted index row no nr 备注",
}
DESCRIPTIONS = ("timezone", "unit", "quality", "validity", "questionable")  # of a reading
_ROLES = {word: role for role, words in _WORDS.items() for word in words.split()}
_OTHER_UNIT = re.compile(
    r"m?bar|[km]?pa|psig?|%|°[cf]|kwh?|ml|(n?m[3³]|[km]?[lm]|gal|kg|t)/\w+", re.IGNORECASE
)
# Outside brackets only a flow's unit is safe to take: "flow_in" is not in inches.
_UNIT_IN_TITLE = re.compile(
    r"[(\[](?!in\))([^()\[\]]+)[)\]]|[ _.](\w+/\w+|m3_?[hsd]|l_s|lps|gpm|mgd|mld|cfs)$", re.I
)


def header_key(header: str) -> str:
    """A header without its case, accents, punctuation, and unit in brackets."""
    text = unicodedata.normalize("NFKD", header[:MAX_NAME]).casefold()
    return re.sub(r"\(.*\)|\[.*\]|[\W_]", "", text)


@lru_cache(maxsize=4096)
def role_of(header: str) -> str | None:
    key = header_key(header)
    return _ROLES.get(key) or _ROLES.get(re.sub("(utc|code)$", "", key))


def column_as(name: str, role: str | None) -> Column:
    """A line of a body's account, which has one word for every kind of quality."""
    role = "quality" if role in ("validity", "questionable") else role
    return Column(
        name[:MAX_NAME].encode(errors="replace").decode(), cast("Role", role or "ignored")
    )


def is_unit(cell: str) -> bool:
    unit = cell[:MAX_LITERAL].strip("[]() ")
    return bool(kinds_of(unit) or _OTHER_UNIT.fullmatch(unit))


def is_flow_unit(cell: str) -> bool:
    """Unlike "m" or "in", such a unit can hardly be anything else."""
    return "flow" in kinds_of(cell[:MAX_LITERAL].strip("[]() "))


def is_units_row(cells: list[str]) -> bool:
    """Whatever stands in brackets counts, and so does the row's own title."""
    filled = list(filter(None, cells))
    return all(is_unit(c) or c[0] in "[(" or c == "-" or role_of(c) == "unit" for c in filled)


def unit_in(title: str) -> str | None:
    """The unit that a title such as "North (L/s)" or "flow_m3h" states."""
    matches = _UNIT_IN_TITLE.findall(title[:MAX_NAME])
    return next(filter(is_unit, (one or other.replace("_", "/") for one, other in matches)), None)
