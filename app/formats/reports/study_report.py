"""A study's result as one HTML page, which needs no other file and no network."""

from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from plotly.offline import get_plotlyjs

from app.formats.reports import study_charts, study_tables

# The page may run its own scripts, and fetch nothing.
POLICY = (
    "default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data: blob:"
)


def report(result: dict[str, Any]) -> str:
    pages = Environment(
        loader=PackageLoader("app.formats.reports", ""), autoescape=True, undefined=StrictUndefined
    )
    drivers = [*study_tables.driver_listings(result), *study_charts.driver_charts(result)]
    sections = [
        *((target, _figures(result, target)) for target in result["targets"]),
        ("The network", study_charts.network_charts(result)),
        ("Drivers, with their 80% intervals", drivers),
    ]
    return pages.get_template("study_report.html").render(
        result=result,
        summary=study_tables.summary(result),
        sections=sections,
        policy=POLICY,
        plotly=get_plotlyjs(),
    )


def _figures(
    result: dict[str, Any], target: str
) -> list[study_charts.Figure | study_tables.Listing]:
    """The forecast first, then how far to trust it."""
    timeline, *charts = study_charts.target_charts(result, target)
    errors, *listings = study_tables.target_listings(result, target)
    return [timeline, errors, *charts, *listings]
