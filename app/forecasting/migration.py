"""Reading models that an earlier release stored."""

from typing import Any

from app.forecasting import expected_flow, sums


def from_format_2(stored: dict[str, Any]) -> dict[str, Any]:
    """The same median and band. What format 2 never learned starts from its prior."""
    return stored | {"format": 3, "skew": expected_flow.PRIOR, "sums": sums.PRIOR}
