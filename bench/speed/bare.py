"""The floor beneath Diurnal: the same driver, framework and server, with no keys and no checks."""

import json
import os
import sqlite3
import sys
from collections.abc import Callable
from datetime import datetime

import psycopg
import uvicorn
from fastapi import FastAPI, Request, Response

from app.cli.serve import SERVER

Rows = list[tuple[str | int, int, float]]


class Table:
    """Readings, as durable as Diurnal's. `meter` is the SQL type of their first column."""

    def __init__(self, url: str, name: str, meter: str) -> None:
        self.on_sqlite = url.startswith("sqlite")
        columns = f"(meter {meter}, time bigint, value float8, PRIMARY KEY (meter, time))"
        if self.on_sqlite:
            self.connection = sqlite3.connect(f"{url.removeprefix('sqlite:///')}-{name}")
            self.connection.executescript("PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL")
            columns, source = f"{columns} WITHOUT ROWID", "VALUES (?, ?, ?)"
        else:
            self.connection = psycopg.connect(url)
            source = f"SELECT * FROM unnest(%b::{meter}[], %b::int8[], %b::float8[])"
        self.connection.execute(f"CREATE TABLE {name} {columns}")
        self.connection.commit()
        self.statement = (
            f"INSERT INTO {name} {source} "
            "ON CONFLICT (meter, time) DO UPDATE SET value = excluded.value"
        )

    def upsert(self, rows: Rows) -> None:
        if self.on_sqlite:
            self.connection.executemany(self.statement, rows)
        else:
            self.connection.execute(self.statement, [*map(list, zip(*rows, strict=True))])
        self.connection.commit()


def _ours(body: bytes) -> Rows:
    return [
        (row["meter"], int(datetime.fromisoformat(row["time"]).timestamp() * 1000), row["value"])
        for row in json.loads(body)["readings"]
    ]


def _telegraf(body: bytes) -> Rows:
    return [
        (f"{metric['tags']['meter']}.{field}", metric["timestamp"] * 1000, value)
        for metric in json.loads(body)["metrics"]
        for field, value in metric["fields"].items()
    ]


def _kepware(body: bytes) -> Rows:
    return [(row["id"], row["t"], row["v"]) for row in json.loads(body)["values"]]


def _lines(body: bytes) -> Rows:
    rows: Rows = []
    for line in body.decode().splitlines():
        series, field, time = line.split()
        name, value = field.split("=")
        rows.append((f"{series.partition('=')[2]}.{name}", int(time) // 10**6, float(value)))
    return rows


def _csv(body: bytes) -> Rows:
    return [
        (meter, int(datetime.fromisoformat(time).timestamp() * 1000), float(value))
        for meter, time, value in (line.split(",") for line in body.decode().splitlines()[1:])
    ]


PARSERS: dict[str, Callable[[bytes], Rows]] = {
    "JSON": _ours,
    "Telegraf": _telegraf,
    "Kepware": _kepware,
    "lines": _lines,
    "CSV": _csv,
}


def application() -> FastAPI:
    app, kept, tables = FastAPI(), [b""], {}

    @app.get("/bytes")
    async def give() -> Response:
        return Response(kept[0], media_type="application/json")

    @app.post("/bytes")
    async def keep(request: Request) -> None:
        kept[0] = await request.body()

    @app.post("/write/{sender}/{table}")
    async def write(request: Request, sender: str, table: str) -> None:
        if table not in tables:
            tables[table] = Table(os.environ["DIURNAL_DATABASE_URL"], table, "text")
        tables[table].upsert(PARSERS[sender](await request.body()))

    @app.get("/healthz")
    async def alive() -> None: ...

    return app


COMMAND = (sys.executable, "-m", "bench.speed.bare")

if __name__ == "__main__":
    uvicorn.run(application(), port=int(sys.argv[-1]), **SERVER)
