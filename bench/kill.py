"""Kill the service during ingestion and training, again and again, and look for what was lost.

python -m bench.kill [--rounds 100] [--database sqlite|postgresql]
"""

from contextlib import nullcontext
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal

import typer
from rich.progress import track

from tests.production.kills import Trial
from tests.production.postgres import own_postgres


def main(rounds: int = 100, database: Literal["sqlite", "postgresql"] = "sqlite") -> None:
    with (
        TemporaryDirectory() as folder,
        own_postgres() if database == "postgresql" else nullcontext() as postgres,
    ):
        url = postgres.url if postgres else f"sqlite:///{folder}/diurnal.db"
        trial = Trial(url, Path(folder, "log"), postgres)
        survived = len(list(track(trial.run(rounds), "Killing", rounds)))
    readings = sum(len(gateway.acknowledged) for gateway in trial.gateways)
    print(f"{database}: {survived} rounds, nothing lost and no model in part")
    print(f"acknowledged: {readings:,} readings, {len(trial.models):,} models")
    print("cut short by a kill: {batches} batches, {trainings} trainings".format(**trial.cut_short))


if __name__ == "__main__":
    typer.run(main)
