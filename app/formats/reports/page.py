"""A study's result as one HTML page of tables and plotly.js charts, which needs no other file."""

from html import escape
from itertools import cycle
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from plotly.offline import get_plotlyjs

from app.formats.reports.text import Listing, Records, listings, select, summary
from app.studies.recipes import MIN_GRADE

Figure = dict[str, Any]
INK, FAINT, BAND_OPACITY = "#33404d", "#aab4be", "26"  # the last is appended to a colour
COLOURS = ["#0b6fb8", "#d9730d", "#2e9467", "#a44bb0", "#c23b4a", "#8a7a1e"]
DASHED = {"color": FAINT, "dash": "dash"}
CURVES = {  # a title and the horizontal axis
    "search": ("Search for starting weights (median of seeds)", "generation or round"),
    "training": ("Training (median of seeds)", "epoch"),
}


def report(result: dict[str, Any]) -> str:
    pages = Environment(
        loader=PackageLoader("app.formats.reports", ""), autoescape=True, undefined=StrictUndefined
    )
    networks = result["networks"]
    drivers = [*listings(select(result, None)), *map(_driver, result["drivers"])]
    sections = [
        *((target, _target_figures(select(result, target))) for target in result["targets"]),
        ("The network", [_curves(networks, part) for part in CURVES if networks[0][part]]),
        ("Drivers, with their 80% intervals", drivers),
    ]
    return pages.get_template("page.html").render(
        result=result, summary=summary(result), sections=sections, plotly=get_plotlyjs()
    )


def _target_figures(parts: dict[str, Records]) -> list[Figure | Listing]:
    """The forecast first, then how far to trust it."""
    test = parts["test"]
    errors, *tables = listings(parts)
    charts = [_against_actual(test, parts["errors"][0]["r"]), _error_by_row(test)]
    if parts["factors"]:
        charts.append(_grades(parts["factors"]))
    return [_timeline(parts["history"], test, parts["forecast"]), errors, *charts, *tables]


def _curves(networks: Records, part: str) -> Figure:
    title, step = CURVES[part]
    traces = [_trace(network[part], "step", "loss", network["name"]) for network in networks]
    yaxis = _axis("mean squared error, scaled", type="log", tickformat=".2~g")
    legend = {"orientation": "h", "y": -0.25}
    return _figure(title, traces, xaxis=_axis(step), yaxis=yaxis, legend=legend)


def _driver(driver: dict[str, Any]) -> Figure:
    actual = _trace(driver["history"], "time", "actual", "actual", line={"color": INK})
    projected = _band(driver["history"][-1], driver["projection"], "projected", COLOURS[0])
    return _figure(driver["factor"], [actual, *projected], showlegend=False)


def _timeline(history: Records, test: Records, forecast: Records) -> Figure:
    traces = [
        _trace(history + test, "time", "actual", "actual", line={"color": INK}),
        _trace(test, "time", "predicted", "held-out prediction", **_dotted(COLOURS[-2])),
    ]
    names = dict.fromkeys(point["scenario"] for point in forecast)
    for name, colour in zip(names, cycle(COLOURS)):
        points = [point for point in forecast if point["scenario"] == name]
        traces += _band(test[-1], points, f"forecast: {name}", colour)
    title = "Forecast, with its 80% interval" if forecast else "History and held-out rows"
    return _figure(title, traces) | {"wide": True}


def _against_actual(test: Records, r: float | None) -> Figure:
    values = [row[key] for row in test for key in ("actual", "predicted")]
    ends = [min(values), max(values)]
    traces = [
        _trace(test, "actual", "predicted", "", mode="markers", text=_column(test, "time")),
        {"x": ends, "y": ends, "mode": "lines", "line": DASHED},
    ]
    fit = "no R: it needs three rows that vary" if r is None else f"R = {r:.3f}"
    axes = {"xaxis": _axis("actual"), "yaxis": _axis("predicted")}
    return _figure(f"Predicted against actual, {fit}", traces, **axes, showlegend=False)


def _error_by_row(test: Records) -> Figure:
    relative = all(row["actual"] for row in test)
    errors = [
        (row["predicted"] - row["actual"]) * (100 / abs(row["actual"]) if relative else 1)
        for row in test
    ]
    return _figure(
        "Error by row: predicted less actual",
        [{"type": "bar", "x": _column(test, "time"), "y": errors}],
        xaxis={"type": "category", "automargin": True},
        yaxis={"ticksuffix": "%" * relative},
    )


def _grades(factors: Records) -> Figure:
    bars = {
        "type": "bar",
        "orientation": "h",
        "x": _column(factors, "gra"),
        "y": [_plain(row["factor"]) for row in factors],
        "marker": {"color": [COLOURS[0] if row["used"] else FAINT for row in factors]},
    }
    line = {"type": "line", "x0": MIN_GRADE, "x1": MIN_GRADE, "yref": "paper", "y0": 0, "y1": 1}
    return _figure(
        "Factor grades by GRA (blue: in use; dashed: GRA's pass mark)",
        [bars],
        shapes=[line | {"line": DASHED}],
        xaxis={"range": [0, 1], "tickvals": [0, 0.25, 0.5, 0.75, 1]},
        yaxis={"type": "category", "autorange": "reversed", "automargin": True},
    )


def _band(last: dict[str, Any], points: Records, name: str, colour: str) -> list[Figure]:
    """A line in its interval, both setting out from the `last` known row."""
    points = [last | dict.fromkeys(("value", "p10", "p90"), last["actual"]), *points]
    edge = {"line": {"width": 0, "color": colour}, "showlegend": False, "legendgroup": name}
    fill = colour + BAND_OPACITY
    return [
        _trace(points, "time", "p10", "p10", **edge),
        _trace(points, "time", "p90", "p90", **edge, fill="tonexty", fillcolor=fill),
        _trace(points, "time", "value", name, legendgroup=name, **_dotted(colour)),
    ]


def _dotted(colour: str) -> dict[str, Any]:
    return {"mode": "lines+markers", "line": {"color": colour}, "marker": {"size": 5}}


def _trace(rows: Records, x: str, y: str, name: str, **style: Any) -> Figure:
    # Years go as text, so that the axis is one of dates, with no tick at 2014.5.
    across = [f"{row[x]}-01"[:7] if x == "time" else row[x] for row in rows]
    return {"x": across, "y": _column(rows, y), "name": _plain(name), "mode": "lines", **style}


def _axis(title: str, **style: Any) -> Figure:
    return {"title": {"text": title}, **style}


def _column(rows: Records, key: str) -> list[Any]:
    return [row[key] for row in rows]


def _plain(words: str) -> str:
    """plotly.js obeys tags in labels, links included."""
    return escape(words, quote=False)


def _figure(title: str, traces: list[Figure], **layout: Any) -> Figure:
    look = {
        "colorway": COLOURS,
        "font": {"family": "system-ui, sans-serif", "color": INK},
        "margin": {"l": 60, "r": 15, "t": 15, "b": 50},
        "legend": {"orientation": "h", "traceorder": "normal"},
    }
    return {"title": title, "data": traces, "layout": look | layout}
