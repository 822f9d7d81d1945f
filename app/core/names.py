"""The one spelling of a name that people type, paste or export."""

import unicodedata

_INVISIBLE = dict.fromkeys(map(ord, "\u00ad\u200b\u200e\u200f\u2060\ufeff"))


def normal_name(name: str) -> str:
    """The name in Unicode's composed form (NFC), with one plain space between its words."""
    if not name.isascii():
        name = unicodedata.normalize("NFC", name.translate(_INVISIBLE))
    return " ".join(name.split())
