"""The command for long-range studies."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from app.core.errors import BadInput
from app.studies.recipes import Form, RecipeName, Select, Start, Train


class StudyCommand(TyperCommand):
    """Reads `--target a b` as `--target a --target b`: a typer option takes only one value."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        spread: list[str] = []
        for word in args:
            if spread[-2:-1] in (["--target"], ["--factors"]) and not word.startswith("-"):
                spread.append(spread[-2])
            spread.append(word)
        return super().parse_args(ctx, spread)


def _option(help: str, metavar: str | None = None, panel: str | None = None) -> Any:
    return typer.Option(help=help, metavar=metavar, rich_help_panel=panel, show_default=False)


def _part(help: str) -> Any:
    return _option(help, panel="Method (by default, a blend that a backtest weights)")


Words = list[str] | None


def study(
    file: Annotated[Path, typer.Argument(exists=True, dir_okay=False, help="A CSV or xlsx table.")],
    target: Annotated[list[str], _option("What to forecast.", "COLUMN...")],
    time: Annotated[str | None, _option("The years or months.", "COLUMN")] = None,
    where: Annotated[Words, _option("Keep only such rows.", "COLUMN=VALUE")] = None,
    factors: Annotated[Words, _option("By default, all other numbers.", "COLUMN...")] = None,
    test_from: Annotated[str | None, _option("By default, the last fifth.", "PERIOD")] = None,
    horizon: Annotated[int | None, _option("Years or months to forecast.", "N")] = None,
    scenario: Annotated[Words, _option("A driver's growth, or V1;V2.", "NAME:COLUMN=2%")] = None,
    bound: Annotated[Words, _option("Limits for a projected driver.", "COLUMN=LOW:HIGH")] = None,
    recipe: Annotated[RecipeName | None, _part("A published recipe.")] = None,
    select: Annotated[Select | None, _part("How to choose factors.")] = None,
    start: Annotated[Start | None, _part("How to find starting weights.")] = None,
    train: Annotated[Train | None, _part("How to train.")] = None,
    form: Annotated[Form | None, _part("What the network sees.")] = None,
    hidden: Annotated[int | None, _part("Hidden units.")] = None,
    lags: Annotated[int, _part("Past values of the targets as inputs.")] = 0,
    seed: Annotated[int, _part("The first of the ten seeds.")] = 0,
    encoding: Annotated[str, typer.Option(help="Of a CSV file.")] = "utf-8",
    report: Annotated[Path | None, _option("Write the HTML report here.", "FILE")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the result as JSON.")] = False,
) -> None:
    """Study a yearly or monthly table: test on its last rows, and forecast."""
    given = {name: value for name, value in locals().items() if value is not None}

    from rich.console import Console, Group

    from app.formats.reports import page, text
    from app.service import studies
    from app.studies.options import Options

    options = Options(**{name: given[name] for name in given.keys() & Options.model_fields})
    if report and report.exists() and report.samefile(file):
        raise BadInput("--report names the table itself. Choose another file, such as study.html.")
    with file.open("rb") as source, Console(stderr=True).status("Studying"):
        result = studies.run(studies.read(source, options), options)
    if as_json:
        typer.echo(json.dumps(result, ensure_ascii=False, indent=2).encode())
    else:
        Console().print(Group(*text.terminal(result)))
    if report:
        report.write_text(page.report(result), encoding="utf-8")
