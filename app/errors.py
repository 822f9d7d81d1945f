"""Failures that the caller can act on. Each message says what is wrong and what to do instead."""


class DiurnalError(Exception):
    pass


class BadInput(DiurnalError, ValueError):
    pass


class TooLarge(BadInput):
    pass


class NotFound(DiurnalError):
    pass


class NotReady(DiurnalError):
    """The request is sound, but the data or model that it needs is not there."""


class Unavailable(DiurnalError):
    """The same request may work in a moment."""
