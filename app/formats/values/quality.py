"""What OPC, PI, WinCC and people say of a reading."""

import re
from collections.abc import Callable
from functools import lru_cache

from app.formats.batch import Verdict
from app.formats.values.numbers import is_blank

# PI's system digital states and a spreadsheet's errors, which stand where the number would.
_STATE = re.compile(
    r"(\[-?\d+\] *)?(bad.*|no (good )?data.*|pt created|scan off|intf shut|shutdown|configure"
    r"|(over|under) ?(range|flow|ucl|lcl)|(calc|unit|equip) ?(failed|fail|off|down|overflow)"
    r"|no (sample|result|value|signal)|access denied|doubtful|set to bad|snapfix|inp outrange"
    r"|unknown|(\D*[\W_])?(fail(ed|ure)?|fault[sy]?|err(or)?|invalid|off-?line|timeout|missing|lost"
    r"|unavailable|disconnected|not[ _]connect(ed)?|out[ _]of[ _](serv(ice)?|range))([\W_].*)?"
    r"|#(div/0!|value!|ref!|num!|name\?|null!))"
)
_GOOD = re.compile(
    r"(status)?good.*|ok|true|v[aá]lid[aeo]?|normal|online|no[ _]?(error|fault|failure)s?"
    r"|gut|gültig|goed|geldig|god|bon(ne)?|buen[oa]|buon[oa]|bo[ma]|正常"
)
_BAD = re.compile(
    r"(status)?(bad|uncertain|questionable|suspect|fault|fail|error|invalid|poor|stale|not |nok"
    r"|false|comm.?loss|no.?comm|last.?(known|usable)|waiting|defe[ck]t|inválid"
    r"|schlecht|unsicher|ungültig|fehler|störung|slecht|fout|storing|ongeldig|dårlig|feil"
    r"|ugyldig|mauvais|défaut|incertain|mal[oa]\b|cattiv|guasto|ruim|坏|无效|异常|故障).*"
    r"|\w+(failure|fault|error)(?<!default)"
)
_OPC = re.compile(r"(?i:good|bad|uncertain)|(Good|Bad|Uncertain)[A-Z_]\w+")
_HEX = re.compile(r"\b0x([0-9a-f]{1,8})\b")
_UA_SEVERITY_BITS, _DA_STATUS_BITS, _DA_LARGEST = 0xC000_0000, 0xFC, 0xFFFF
_DA_GOOD = 0xC0, 0xD8  # good, and good by local override
_TRUE, _FULL_PER_CENT = 1, 100
_GOOD_CODES = {_TRUE, _FULL_PER_CENT, *range(192, 256)}
_YES = dict.fromkeys(["1", "1.0", "true", "t", "yes", "y", "ja", "oui", "si", "sim"], True)
_YES |= dict.fromkeys(["0", "0.0", "false", "f", "no", "n", "nein", "nee", "non"], False)
_VALID = _YES | {"v": True, "i": False, "m": False}  # valid, invalid, missing


def is_state(text: str) -> bool:
    return bool(_STATE.fullmatch(text.lower()) and not _GOOD.fullmatch(text.lower()))


def is_quality(text: str) -> bool:
    return bool(_GOOD.fullmatch(text.lower()) or _BAD.fullmatch(text.lower()))


def is_yes_or_no(text: str) -> bool:
    return text.lower() in _YES


def is_opc_quality(text: str) -> bool:
    """Whether it can be nothing else. "Bad Homburg" and "Nokia" are towns."""
    return bool(_OPC.fullmatch(text))


@lru_cache(maxsize=1024)
def verdict_of(code: str) -> Verdict | None:
    """None for a word that is not known."""
    text = code.lower()
    if hexadecimal := _HEX.search(text):
        return _of_number(int(hexadecimal[1], 16) or _TRUE)  # only OPC UA spells 0 this way
    if decimal := re.fullmatch(r"(-?\d{1,10})([.,]0*)?", text):
        return _of_number(int(decimal[1]))
    if _GOOD.fullmatch(text):
        return Verdict.GOOD
    return Verdict.BAD if _BAD.fullmatch(text) or is_state(text) else None


def _of_number(code: int) -> Verdict:
    if code == 0:
        return Verdict.GOOD_IF_UA
    if not 0 < code <= _DA_LARGEST:
        return Verdict(not code & _UA_SEVERITY_BITS)
    # A vendor may use the high byte of a DA code, but Ignition's 500 (stale) is no such code.
    return Verdict(code & _DA_STATUS_BITS in _DA_GOOD or code in _GOOD_CODES)


def _of_validity(code: str) -> Verdict | None:
    """A validity is no OPC code: 1 is good and every other number is bad."""
    valid = _VALID.get(code.lower(), False if code.isdigit() else None)
    return verdict_of(code) if valid is None else Verdict(valid)


def _of_doubt(code: str) -> Verdict | None:
    """Under a word such as "error", any code or message but a denial is a fault."""
    text = code.lower()
    denies = is_blank(text) or text in ("[]", "{}") or _GOOD.fullmatch(text)
    return Verdict(not _YES.get(text, not denies))


# By the role of the column that holds the codes.
QUALITY_RULES: dict[str, Callable[[str], Verdict | None]] = {
    "quality": verdict_of,
    "validity": _of_validity,
    "questionable": _of_doubt,
}
