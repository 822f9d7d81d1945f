"""What OPC, PI and WinCC say of a reading."""

import re
from collections.abc import Callable
from functools import lru_cache

from app.formats.batch import Verdict

# PI's system digital states and a spreadsheet's errors, which stand where the number would.
_STATE = re.compile(
    r"(\[-?\d+\] *)?(bad.*|no (good )?data.*|i/o timeout|shutdown|pt created|comm fail(ure)?"
    r"|scan (off|timeout)|intf shut|(over|under) ?(range|flow|ucl|lcl)|(calc|unit|equip) ?"
    r"(failed|fail|off|down|overflow)|configure|not connect(ed)?|no (sample|result|value)"
    r"|out of serv(ice)?|arc off-?line|access denied|invalid( \w+)?|error|failed|timeout"
    r"|doubtful|set to bad|snapfix|inp outrange|#(div/0!|value!|ref!|num!|name\?|null!))",
    re.IGNORECASE,
)
_GOOD = re.compile(r"(status)?good.*|ok|true|valid|gut|goed|god|bon(ne)?|buen[oa]|buon[oa]|bo[ma]")
_BAD = re.compile(
    r"(status)?(bad|uncertain|questionable|suspect|fault|fail|error|invalid|poor|stale|not |nok"
    r"|false|schlecht|unsicher|ungültig|fehler|slecht|fout|ongeldig|dårlig|feil|ugyldig|mauvais"
    r"|incertain|mal[oa]\b|cattiv|ruim|坏|无效|异常).*"
)
_HEX = re.compile(r"\b0x([0-9a-f]{1,8})\b")
_UA_SEVERITY_BITS, _DA_GOOD_BITS, _DA_LARGEST = 0xC000_0000, 0xC0, 0xFFFF
_TRUE, _FULL_PER_CENT = 1, 100


def is_state(text: str) -> bool:
    return _STATE.fullmatch(text) is not None


def is_quality(text: str) -> bool:
    return bool(_GOOD.fullmatch(text.lower()) or _BAD.fullmatch(text.lower()))


@lru_cache(maxsize=1024)
def verdict_of(code: str | None) -> Verdict:
    """A word that no known system uses for a fault is kept, and its reading is used."""
    text = (code or "").strip().lower()
    if hexadecimal := _HEX.search(text):
        return _of_number(int(hexadecimal[1], 16) or _TRUE)  # only OPC UA spells 0 this way
    if decimal := re.fullmatch(r"(-?\d{1,10})([.,]0*)?", text):
        return _of_number(int(decimal[1]))
    return Verdict.BAD if _BAD.fullmatch(text) or is_state(text) else Verdict.GOOD


def _of_validity(code: str | None) -> Verdict:
    """WinCC's Validity is no OPC code: 1 is good and every other number is bad."""
    return Verdict(code == "1") if code and code.isdigit() else verdict_of(code)


def _of_number(code: int) -> Verdict:
    if code == 0:
        return Verdict.GOOD_IF_UA
    if not 0 < code <= _DA_LARGEST:
        return Verdict(not code & _UA_SEVERITY_BITS)
    return Verdict(code & _DA_GOOD_BITS == _DA_GOOD_BITS or code in (_TRUE, _FULL_PER_CENT))


# By the role of the column that holds the codes.
QUALITY_RULES: dict[str, Callable[[str | None], Verdict]] = {
    "quality": verdict_of,
    "validity": _of_validity,
    "questionable": lambda code: Verdict((code or "").lower() not in ("true", "1", "yes")),
}
