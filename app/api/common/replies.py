"""Pieces that many replies share."""

from datetime import datetime
from typing import Annotated, Any, Literal

import numpy as np
import orjson
from fastapi import Request, Response
from pydantic import BaseModel, BeforeValidator, Field

from app.core.time import Instant, moment_of

# In a reply's model: takes an instant, and is written as an ISO 8601 time.
Time = Annotated[
    datetime, BeforeValidator(lambda time: moment_of(time) if isinstance(time, int) else time)
]


class Job(BaseModel):
    id: str
    state: Literal["running", "done", "failed"]
    progress: float = Field(description="From 0 to 1.")
    created: Time
    problem: str | None
    result: dict[str, Any] | None


class Json(Response):
    """For large replies, which go out without a pass through their model. NaN becomes null."""

    media_type = "application/json"

    def render(self, content: Any) -> bytes:
        return orjson.dumps(content, option=orjson.OPT_SERIALIZE_NUMPY | orjson.OPT_UTC_Z)


def rounded(values: np.ndarray, like: np.ndarray | None = None, digits: int = 7) -> np.ndarray:
    """To so many digits of the largest value, or of the largest in `like`. No meter has seven."""
    largest = np.fmax.reduce(np.abs(values if like is None else like), axis=None, initial=1e-6)
    return np.ascontiguousarray(values.round(digits - 1 - int(np.floor(np.log10(largest)))))


def next_page(request: Request, start: Instant) -> str:
    """A link from the root, since behind a proxy we do not know our own host."""
    url = request.url.include_query_params(
        start=moment_of(start).isoformat().replace("+00:00", "Z")
    )
    return f"{request.scope['raw_path'].decode('latin-1')}?{url.query}"
