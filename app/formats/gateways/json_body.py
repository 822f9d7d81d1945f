"""JSON as gateways write it: with NaN, and now and then one document to a line."""

import json
import re
from contextlib import suppress
from typing import Any, BinaryIO

import orjson

from app.core.errors import BadInput, TooLarge
from app.formats.limits import MAX_JSON_ITEMS, MAX_WHOLE_BODY
from app.formats.text import check_size, pieces, size_of

_SPACE = re.compile(r"\s*")
# Whole numbers too long for a float become infinite, and so spoil only their own row.
_LENIENT = json.JSONDecoder(strict=False, parse_int=lambda n: int(n) if len(n) < 30 else float(n))


def load_json(source: BinaryIO, encoding: str) -> Any:
    check_size(size_of(source), MAX_WHOLE_BODY, "A JSON body")
    text = "".join(pieces(source, encoding))
    if len(text) > MAX_JSON_ITEMS and sum(map(text.count, ",[{")) > MAX_JSON_ITEMS:
        raise TooLarge(f"The JSON holds more than {MAX_JSON_ITEMS:,} items. Send it in parts.")
    with suppress(orjson.JSONDecodeError):
        return orjson.loads(text)
    documents, place = [], 0
    try:
        while (place := _SPACE.match(text, place).end()) < len(text):  # type: ignore[union-attr]
            document, place = _LENIENT.raw_decode(text, place)
            documents.append(document)
    except RecursionError:
        raise BadInput("The JSON is nested too deeply. Send a flat list of rows.") from None
    except json.JSONDecodeError as error:
        raise BadInput(f"The body is not valid JSON. {error}.") from None
    return documents[0] if len(documents) == 1 else documents
