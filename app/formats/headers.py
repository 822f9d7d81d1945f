"""What the words of a header, a key or a tag say."""

import re
import unicodedata
from functools import lru_cache
from typing import cast

from app.formats.batch import Column, Role, Verdict
from app.formats.limits import MAX_NAME
from app.formats.values.quality import QUALITY_RULES, is_state, verdict_of
from app.formats.values.units import is_unit

# A word only suggests a column's role: its cells must agree.
_WORDS = {
    "time": "time times timestamp timestring timems datetime date day ts epoch unixtime hour "
    "eventtime localtime starttime endtime start end datum zeit uhrzeit zeitpunkt zeitstempel "
    "stunde tijd tijdstip datumtijd uur tid tidpunkt tidspunkt timme dato heure horodatage "
    "horodate dateheure fecha hora fechahora data ora dataora datahora tempo czas aika дата время "
    "时间 日期 日時 時刻",
    "timezone": "timezone tz tzid tzcd utcoffset utcoffsethours gmtoffset wwtimezone "
    "zeitzone tijdzone fuseau 时区",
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
    "scale": "scale scaling scalefactor scalingfactor factor multiplier metermultiplier "
    "divisor faktor multiplikator multiplicateur multiplicador",
    "exponent": "exponent scaler poweroften poweroftenmultiplier",
    "quality": "quality opcquality dataquality dataintegrity status flag flags marker "
    "merking qualitat kwaliteit kvalitet qualite calidad qualita qualidade jakosc качество 质量",
    "validity": "validity valid isvalid good isgood ok isok",
    "questionable": "questionable invalid suspect bad isbad error errors err iserror haserror "
    "errormessage stale",
    "ignored": "comment comments note remark remarks description bemerkung kommentar opmerking "
    "commentaire comentario weekday notes annotated substituted index row no nr 备注",
}
SCALES = {"scale": {0, 1}, "exponent": {0}}  # each with the numbers that leave a value as it is
DESCRIPTIONS = ("timezone", "unit", *SCALES, *QUALITY_RULES)  # of a reading
_ROLES = {word: role for role, words in _WORDS.items() for word in words.split()}


def header_key(header: str) -> str:
    """A header without its case, accents, punctuation, and unit in brackets."""
    text = unicodedata.normalize("NFKD", header[:MAX_NAME]).casefold()
    return re.sub(r"\(.*\)|\[.*\]|[\W_]", "", text)


@lru_cache(maxsize=4096)
def role_of(header: str) -> str | None:
    key = header_key(header)
    return _ROLES.get(key) or _ROLES.get(re.sub("(utc|code)$", "", key))


def words_of(title: str) -> list[str]:
    """Split at punctuation, and where a capital begins a word."""
    return re.findall(r"[A-Z]?[^\W\d_A-Z]+|[A-Z]+", title[:MAX_NAME]) or [""]


def role_of_flag(title: str) -> str | None:
    """What yes and no mean under a title such as "sensorFault" or "no_error"."""
    words = words_of(title)
    if Verdict.GOOD in (verdict_of(words[-1]), verdict_of(" ".join(words[-2:]))):
        return "validity"
    return "questionable" if is_state(words[-1]) else None


def is_direction(cell: str) -> bool:
    """Such a word is a scale too: it gives a flow's sign."""
    return cell.lower() in ("forward", "fwd", "reverse", "rev")


def column_as(name: str, role: str | None) -> Column:
    """A line of a body's account, which has one word for every kind of quality or unit."""
    role = "quality" if role in QUALITY_RULES else "unit" if role in SCALES else role
    return Column(
        name[:MAX_NAME].encode(errors="replace").decode(), cast("Role", role or "ignored")
    )


def is_units_row(cells: list[str]) -> bool:
    """Whatever stands in brackets counts, and so does the row's own title."""
    filled = list(filter(None, cells))
    return all(is_unit(c) or c[0] in "[(" or c == "-" or role_of(c) == "unit" for c in filled)
