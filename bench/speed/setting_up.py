"""Loading a file and undoing that, and a spreadsheet of zones: a large one beside ten small."""

from collections.abc import Callable, Iterator
from itertools import count

import numpy as np

from bench.speed.rig import Figure, Rig, seconds
from tests.support import as_csv, diurnal, ok

DAYS, ZONES, LAPS = (36, 360), (40, 400), 3


def setting_up(rig: Rig) -> Iterator[Figure]:
    numbers = count()

    def readings(days: int) -> dict[str, float]:
        text = as_csv(f"import{next(numbers)}", *rig.history(days))
        (file := rig.folder / "readings.csv").write_text(text)

        def send(query: str) -> dict:
            return ok(rig.api.post(f"/v1/readings?{query}", content=text))

        def newest() -> int:
            return ok(rig.api.get("/v1/imports?limit=1"))["imports"][0]["id"]

        return {
            "a file's preview": seconds(send, "dry_run=true&chart=true"),
            "its import": seconds(send, ""),
            "its undo": seconds(lambda id: ok(rig.api.delete(f"/v1/imports/{id}")), newest()),
            "`diurnal import`": seconds(_command, rig, "import", file, "--unit=L/s"),
            "`diurnal undo`": seconds(_command, rig, "undo", newest()),
            "`diurnal leakage`": seconds(
                _command, rig, "leakage", file, "--timezone=UTC", "--unit=L/s"
            ),
        }

    def zones(rows: int) -> dict[str, float]:
        prefix = f"sheet{next(numbers)}"
        lines = [f"{prefix}-{row},Europe/Rome,L/s,IT,{prefix}" for row in range(rows)]
        text = "\n".join(["zone,timezone,unit,country,groups", *lines])
        (file := rig.folder / "zones.csv").write_text(text.replace(prefix, f"{prefix}-file"))
        return {
            "a spreadsheet's preview": seconds(
                lambda: ok(rig.api.post("/v1/zones?dry_run=true", content=text))
            ),
            "applying it": seconds(lambda: ok(rig.api.post("/v1/zones", content=text))),
            "exporting it": seconds(
                lambda: rig.api.get(f"/v1/zones?format=xlsx&group={prefix}").raise_for_status()
            ),
            "`diurnal zones apply`": seconds(_command, rig, "zones", "apply", file),
        }

    yield from _scaled(readings, DAYS, "days")
    yield from _scaled(zones, ZONES, "zones")


def _scaled(
    timings: Callable[[int], dict[str, float]], sizes: tuple[int, int], unit: str
) -> Iterator[Figure]:
    laps = [[timings(size) for size in sizes] for _ in range(LAPS)]
    for name in laps[0][0]:
        small, large = np.median([[took[name] for took in lap] for lap in laps], axis=0)
        yield Figure(f"{name}, {sizes[1]} {unit}", large, f"ten times {sizes[0]}", 10 * small)


def _command(rig: Rig, *arguments: object) -> None:
    ended = diurnal(*arguments, env=rig.env)
    assert not ended.returncode, ended.stderr
