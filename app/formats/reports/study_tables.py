"""A study's result as tables of text, for the terminal and the report alike."""

from typing import Any, NamedTuple


class Listing(NamedTuple):
    title: str
    header: list[str]
    rows: list[list[str]]
    numeric: list[bool]
    remark: str


def _size(value: float) -> str:
    return f"{value:,.0f}" if 999.95 <= abs(value) < 1e15 else f"{value:#.4g}"


def _names(names: list[str]) -> str:
    return ", ".join(names) or "none"


def _order(order: list[int]) -> str:
    return str(tuple(order))


def _bounds(ends: list[float | None]) -> str:
    named = zip(("from", "up to"), ends, strict=True)
    return " ".join(f"{word} {end:g}" for word, end in named if end is not None) or "none"


_TENTHS, _FINE = "{:.1f}".format, "{:.3f}".format
_COLUMNS: dict[str, tuple[str, Any]] = {
    "mape": ("error %", _TENTHS),
    "mape_sd": ("± seeds", _TENTHS),
    "worst": ("worst %", _TENTHS),
    "mae": ("MAE", _size),
    "rmse": ("RMSE", _size),
    "r": ("R", _FINE),
    "select": ("choice", str),
    "factors": ("factors", _names),
    "gra": ("GRA grade", _FINE),
    "lasso": ("Lasso", "{:z.3f}".format),
    "used": ("used", ["no", "yes"].__getitem__),
    "backtest_mae": ("backtest MAE", _size),
    "weight": ("weight", "{:.0%}".format),
    "order": ("ARIMA (p, d, q)", _order),
    "white_noise_p": ("white noise p", _FINE),
    "bounds": ("bounds", _bounds),
    **{name: (name, _size) for name in ("actual", "predicted", "value", "p10", "p90")},
}
_BY_TARGET = {
    "errors": ("Held-out errors", "method mape mape_sd worst mae rmse r"),
    "test": ("Held-out rows", "time actual predicted"),
    "forecast": ("Forecast, with its 80% interval", "scenario time value p10 p90"),
    "selections": ("Three ways to choose factors", "select mape mape_sd mae factors"),
    "factors": ("Factors", "factor gra lasso used"),
    "blend": ("The blend, by a backtest inside the training rows", "member backtest_mae weight"),
}
_REMARKS = {
    "errors": "error: mean absolute; ± seeds: its standard deviation; worst: the worst row.",
    "forecast": "Refitted on all rows. One outcome in ten should fall below p10, one above p90.",
    "selections": "Held-out errors of the same method. 'given' keeps every candidate.",
    "factors": "Graded on the training rows. Lasso: the standardised coefficient.",
    "blend": "Cautious members start with more weight: a freer one has to win by far.",
}


def summary(result: dict[str, Any]) -> str:
    trained, tested = (
        "{first} to {last} ({rows} rows)".format(**result[part]) for part in ("trained", "tested")
    )
    return (
        f"Method: {result['method']}. Trained on {trained}, tested on {tested} with the drivers "
        f"known. Errors are means over {result['seeds']} seeds."
    )


def records(result: dict[str, Any], part: str, target: str) -> list[dict[str, Any]]:
    return [record for record in result[part] if record["target"] == target]


def target_listings(result: dict[str, Any], target: str) -> list[Listing]:
    return [
        _listing(title, keys, rows, _REMARKS.get(part, ""))
        for part, (title, keys) in _BY_TARGET.items()
        if (rows := records(result, part, target))
    ]


def driver_listings(result: dict[str, Any]) -> list[Listing]:
    rows = result["drivers"]
    keys = "factor order white_noise_p bounds"
    remark = "With p under 0.05, the model has missed a pattern."
    return [_listing("Projected drivers", keys, rows, remark)] if rows else []


def _listing(title: str, keys: str, rows: list[dict[str, Any]], remark: str) -> Listing:
    columns = {key: _COLUMNS.get(key, (key, str)) for key in keys.split()}
    return Listing(
        title,
        [heading for heading, _ in columns.values()],
        [
            ["–" if row[key] is None else show(row[key]) for key, (_, show) in columns.items()]
            for row in rows
        ],
        [isinstance(rows[0][key], float | None) for key in columns],
        remark,
    )
