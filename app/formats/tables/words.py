"""Header words that settle a column's role. A column with none of them is judged by its cells."""

import re
import unicodedata

_WORDS = {
    "time": "time times timestamp timestring timems datetime date day ts epoch unixtime hour "
    "eventtime localtime starttime endtime start end datum zeit uhrzeit zeitpunkt zeitstempel "
    "tijd tijdstip datumtijd tid tidpunkt tidspunkt dato heure horodatage horodate dateheure "
    "fecha hora fechahora data ora dataora datahora tempo czas aika дата время 时间 日期 日時 時刻",
    "meter": "meter meterid metername tag tagname tagid varname variable name id sensor sensorid "
    "point pointname item itemid signal channel series station site zone dma device deviceid "
    "zahler messstelle meetpunt naam navn maler compteur capteur nom contador medidor nombre "
    "contatore nome тег 测点 名称",
    "value": "value values varvalue val reading realvalue wert messwert waarde verdi varde vaerdi "
    "valeur valor valore wartosc arvo значение 值 数值 値",
    "quality": "quality qualitycode opcquality status statuscode flag flags marker merking "
    "qualitat kwaliteit kvalitet qualite calidad qualita qualidade jakosc качество 质量",
    "validity": "validity valid",
    "questionable": "questionable",
    "aside": "unit units uom einheit eenheid enhet unite unidad unita comment comments note notes "
    "remark remarks description bemerkung kommentar opmerking commentaire comentario weekday "
    "annotated substituted index row no nr 单位 备注",
}
_ROLES = {word: role for role, words in _WORDS.items() for word in words.split()}
_UNIT = re.compile(
    r"[\[(]?((m3|l|ml|gal|ft3|km|m|mm)/(s|sec|min|h|hr|u|t|d|day)|m3|m3h|lps|gpm|mgd|mld|cfs|bar|"
    r"kpa|psi|m|mm|cm|ft|l|%|°[cf]|-)[\])]?|\[.*\]|\(.*\)|units?:?"
)


def plain(header: str) -> str:
    """A header without its case, accents, punctuation, and unit in brackets."""
    text = unicodedata.normalize("NFKD", header[:200]).casefold()
    return re.sub(r"\(.*\)|\[.*\]|[\W_]", "", text)


def role_of(header: str) -> str | None:
    return _ROLES.get(plain(header).removesuffix("utc"))


def is_unit(cell: str) -> bool:
    return _UNIT.fullmatch(unicodedata.normalize("NFKC", cell[:40]).casefold()) is not None
