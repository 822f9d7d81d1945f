"""A study's result as one HTML page, which needs no other file and no network."""

from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from plotly.offline import get_plotlyjs

from app.formats import study_charts, study_tables

# The page may run its own scripts, and fetch nothing.
POLICY = (
    "default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data: blob:"
)


def report(result: dict[str, Any]) -> str:
    pages = Environment(
        loader=PackageLoader("app.formats", ""), autoescape=True, undefined=StrictUndefined
    )
    sections = [
        (
            target,
            study_charts.target_charts(result, target),
            study_tables.target_listings(result, target),
        )
        for target in result["targets"]
    ]
    sections += [
        ("The network", study_charts.network_charts(result), []),
        ("Drivers", study_charts.driver_charts(result), study_tables.driver_listings(result)),
    ]
    return pages.get_template("study_report.html").render(
        result=result,
        summary=study_tables.summary(result),
        sections=sections,
        policy=POLICY,
        plotly=get_plotlyjs(),
    )
