"""Filling and reading every table of any schema, so that new tables are tested unasked."""

from itertools import product

import sqlalchemy as sa

from app.core.names import normal_name

AWKWARD = {
    sa.Boolean: [True, False, True],
    sa.BigInteger: [-(2**62), 0, 2**62],
    sa.Integer: [0, 1, 2],
    sa.Float: [0.1 + 0.2, -5e-324, float("inf")],
    sa.LargeBinary: [b"\0\n\xff", b"", b"\\x00"],
    sa.JSON: [{"é": [0.1, None, "\\n\n"]}, "a string", []],
    sa.String: ["tab\t 'quote' \\N 水\r\n", "", "12"],
}
RENAMED = {
    "watches": "detectors",
    "series_turns": "series_assignments",
    "yardsticks": "reference_forecasts",
    "horizon": "watermark",
    "watched_at": "detected_at",
    "watched_version": "detected_version",
    "basis": "settings_hash",
    "since": "live_since",
    "judged": "watermark",
}
DROPPED = {("detectors", "late_at"), "series"}  # no release had them
# A detector's notes on the last week's readings, which its next round makes again.
DROPPED |= {
    (table, column)
    for table in ("watches", "detectors")
    for column in ("holes", "gaps", "checksums")
}


def _tables(connection):
    found = sa.MetaData()
    found.reflect(connection)
    return [table for table in found.sorted_tables if table.name != "alembic_version"]


def _cell(column, row):
    if column.foreign_keys or (column.primary_key and isinstance(column.type, sa.Integer)):
        return row + 1
    if column.nullable and row == 3:
        return sa.null()
    if isinstance(column.type, sa.String) and row == 3:
        return "another"
    values = next(values for kind, values in AWKWARD.items() if isinstance(column.type, kind))
    if str(column) == "meters.name":  # an upgrade respells others, as test_normal_names shows
        return normal_name(values[row % 3])
    return values[row % 3]


def fill(database):
    """Four rows in each table. The database counts the ids."""
    with database.write() as connection:
        for table in _tables(connection):
            for row in range(4):
                given = (
                    c for c in table.c if c.name != "id" or c is not table.autoincrement_column
                )
                connection.execute(table.insert().values({c: _cell(c, row) for c in given}))


def contents(database):
    """Each column's values, by table and column name."""
    found = {}
    with database.read() as connection:
        for table in _tables(connection):
            rows = connection.execute(table.select()).mappings()
            # The two databases sort text differently.
            rows = sorted(
                rows, key=lambda row: repr([row[c] for c in table.primary_key or table.c])
            )
            found |= {(table.name, c.name): [row[c] for row in rows] for c in table.c}
    return found


def check_kept(before, after):
    """A later schema may hold more."""
    for old_place, values in before.items():
        if DROPPED & {old_place, old_place[0]}:
            continue
        names = ((name, RENAMED.get(name, name)) for name in old_place)
        place = next((place for place in product(*names) if place in after), old_place)
        assert after[place] == values, f"{place}: {values} became {after[place]}"
