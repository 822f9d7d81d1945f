"""Time each feature through each interface, beside its baseline, and print a Markdown table.

python -m bench.speed [PART...] [--database sqlite] [--zones 1000] [--beside CHECKOUT]
"""

import secrets
from collections.abc import Iterator
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from bench.speed import (
    features,
    fleet,
    forecasting,
    ingestion,
    leakage,
    releases,
    setting_up,
    supply,
)
from bench.speed.rig import Figure, serving, storage

ON_ONE_SERVER = {
    "files": ingestion.files,
    "gateways": ingestion.gateways,
    "forecasts": forecasting.forecasts,
    "features": features.features,
    "setup": setting_up.setting_up,
    "plans": supply.plans,
    "backup": features.backup,
}
WITHOUT_DATABASE = {"help": features.start_up, "study": features.study}

Part = StrEnum("Part", [*ON_ONE_SERVER, "fleet", "leakage", "releases", *WITHOUT_DATABASE])
Kind = StrEnum("Kind", ["sqlite", "postgresql"])


def main(
    parts: Annotated[list[Part] | None, typer.Argument(help="By default, all.")] = None,
    database: Annotated[list[Kind] | None, typer.Option(help="By default, both.")] = None,
    zones: Annotated[int, typer.Option(min=10, help="In the larger fleet.")] = 1000,
    days: Annotated[int, typer.Option(min=7, help="Of each of its zones' history.")] = 35,
    seed: Annotated[int | None, typer.Option(help="By default a new one.")] = None,
    export: Annotated[Path | None, typer.Option(help="A year of one meter, to train on.")] = None,
    beside: Annotated[Path | None, typer.Option(help="Another commit, for `releases`.")] = None,
) -> None:
    chosen, seed = set(parts or Part), secrets.randbelow(10_000) if seed is None else seed
    print(f"Seed {seed}. A ratio above 1 is in Diurnal's favour.\n")
    print("| database | path | Diurnal | baseline | its figure | ratio | goal |")
    print("| --- " * 7 + "|")
    for kind, figure in _figures(chosen, database or list(Kind), seed, zones, days, export, beside):
        ratio = figure.theirs / figure.ours
        goal = (
            f"{figure.goal:.2g}{'' if ratio >= figure.goal else ', missed'}" if figure.goal else ""
        )
        ours, theirs = (_shown(amount, figure.unit) for amount in (figure.ours, figure.theirs))
        cells = (kind, figure.path, ours, figure.baseline, theirs, f"{ratio:.3g}", goal)
        print("| " + " | ".join(cells) + " |", flush=True)


def _figures(
    parts: set[str],
    kinds: list[str],
    seed: int,
    zones: int,
    days: int,
    export: Path | None,
    beside: Path | None,
) -> Iterator[tuple[str, Figure]]:
    for name, part in WITHOUT_DATABASE.items():
        if name in parts:
            yield from (("", figure) for figure in part())
    for kind in kinds:
        with storage(kind) as (url, folder), serving(url, folder, seed) as rig:
            for name, part in ON_ONE_SERVER.items():
                if name in parts:
                    yield from ((kind, figure) for figure in part(rig))
            if export:
                yield from ((kind, figure) for figure in forecasting.measured(rig, export))
        if "fleet" in parts:
            yield from ((kind, figure) for figure in fleet.fleet(kind, seed, zones, days))
        if "leakage" in parts:
            yield from ((kind, figure) for figure in leakage.leakage(kind, seed, zones))
        if "releases" in parts and beside:
            yield from ((kind, figure) for figure in releases.beside(beside, kind, seed))


def _shown(amount: float, unit: str) -> str:
    if unit == "s" and amount < 1:
        amount, unit = 1000 * amount, "ms"
    return f"{amount:.3g} {unit}" if amount < 1000 else f"{amount:,.0f} {unit}"


if __name__ == "__main__":
    typer.run(main)
