"""Failures that the caller can act on. Each message says what is wrong and what to do instead."""

from collections.abc import Mapping, Sequence
from typing import Any


class DiurnalError(Exception):
    pass


class BadInput(DiurnalError, ValueError):
    pass


class TooLarge(BadInput):
    pass


class NotFound(DiurnalError):
    pass


class NotReady(DiurnalError):
    """The request is valid, but the data or model that it needs is not there."""


class TooMany(DiurnalError):
    """As many are running as may."""


class Unavailable(DiurnalError):
    """The same request may work in a moment."""


def root_cause(error: BaseException) -> str:
    """The kind of error that began it all. Its words are left out, since they may quote a URL."""
    grouped = error.exceptions[0] if isinstance(error, BaseExceptionGroup) else None
    earlier = grouped or error.__cause__ or error.__context__
    return root_cause(earlier) if earlier else type(error).__name__


def explain(faults: Sequence[Mapping[str, Any]]) -> str:
    """Pydantic's findings, in one line."""

    def sentence(fault: Mapping[str, Any]) -> str:
        if fault["type"] == "json_invalid":
            return f"The JSON is broken at character {fault['loc'][-1]}: {fault['ctx']['error']}."
        place = ".".join(str(part) for part in fault["loc"] if part not in ("body", "query"))
        message = fault["msg"].removeprefix("Value error, ").rstrip(".")
        return f"{place}: {message}." if place else f"{message}."

    return " ".join(map(sentence, faults[:10]))
