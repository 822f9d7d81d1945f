"""Statements that take or give many rows at once, in each database's fastest form."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from typing import Any

import numpy as np
import orjson
import sqlalchemy as sa

from app.store.engine.database import Connection

READING = np.dtype(
    [("meter_id", "i8"), ("time", "i8"), ("value", "O"), ("quality", "O"), ("verdict", "i1")]
)
LOCKED_METER = np.dtype([("name", "O"), ("id", "i8"), ("watermark", "i8")])
_COLUMNS = list(READING.names or ())
_ROWS_A_STATEMENT = 100
_WORTH_A_COPY = 5000  # rows: PostgreSQL's COPY is slower to start than an INSERT


def among(connection: Connection, column: sa.Column, values: Iterable) -> sa.ColumnElement:
    """`column IN values`, for any number of them: they go as one parameter."""
    sent = sa.literal(_json(list(values)))
    if _on_sqlite(connection):
        return column.in_(sa.select(sa.func.json_each(sent).table_valued("value")))
    cells = sa.func.json_array_elements_text(sa.cast(sent, sa.JSON))
    return column.in_(sa.select(sa.cast(cells, column.type)))


def lock_meters(connection: Connection, names: Sequence[str]) -> np.ndarray:
    """Those that exist, as `LOCKED_METER`, in the order of `names`.

    They are locked in the order of their ids, so that writers cannot deadlock.
    """
    select = f"SELECT name, id, watermark FROM meters WHERE name IN {_texts(connection)}"
    if not _on_sqlite(connection):
        select += " ORDER BY id FOR NO KEY UPDATE"
    found = {row[0]: row for row in _run(connection, select, _json(names))}
    return np.array([found[name] for name in names if name in found], LOCKED_METER)


def latest_watermark(connection: Connection, names: Sequence[str]) -> int:
    """Of the named meters. 0 if none has a reading."""
    select = f"SELECT max(watermark) FROM meters WHERE name IN {_texts(connection)}"
    return _run(connection, select, _json(names))[0][0] or 0


def meter_settings(connection: Connection, names: Sequence[str]) -> dict[str, dict[str, Any]]:
    """By name, for those that exist."""
    select = f"SELECT name, CAST(settings AS TEXT) FROM meters WHERE name IN {_texts(connection)}"
    return {name: orjson.loads(text) for name, text in _run(connection, select, _json(names))}


def undo_log_spans(connection: Connection, rows: np.ndarray) -> list[tuple[int, int, int, int]]:
    """The id, meter, first and last time of entries that may hold instants of these readings."""
    times, meter_ids = rows["time"], np.unique(rows["meter_id"]).tolist()
    return _run(
        connection,
        f"SELECT id, meter_id, first, last FROM undo_log WHERE meter_id IN {_numbers(connection)} "
        f"AND last >= {times.min():d} AND first <= {times.max():d}",
        _json(meter_ids),
    )


def note_writes(
    connection: Connection, ids: np.ndarray, watermarks: np.ndarray, history_changed: np.ndarray
) -> None:
    """Raise the meters' revisions and watermarks. A `history_changed` of 0 changes nothing."""
    update = "UPDATE meters SET revision = revision + 1, "
    if _on_sqlite(connection):
        _cursor(connection).executemany(
            update + "watermark = ?, history_changed = max(history_changed, ?) WHERE id = ?",
            zip(watermarks.tolist(), history_changed.tolist(), ids.tolist(), strict=True),
        )
    else:
        _cursor(connection).execute(
            update + "watermark = latest, history_changed = greatest(history_changed, changed) "
            "FROM unnest(%s::int[], %s::int8[], %s::int8[]) AS sent(meter, latest, changed) "
            "WHERE id = meter",
            [_array(column) for column in (ids, watermarks, history_changed)],
        )


def append_changes(
    connection: Connection, earliest: Mapping[int, int], most: int
) -> dict[int, list[list[int]]]:
    """Add each meter's revision and that time to its changes. Return those that pass `most`."""
    if _on_sqlite(connection):
        longer = "json_insert(changes, '$[#]', json_array(revision, value))"
        sent = "json_each(?) WHERE meters.id = key"
    else:
        longer = "changes::jsonb || jsonb_build_array(jsonb_build_array(revision, value))"
        sent = "json_each(%s::json) WHERE id = key::int"
    rows = _run(
        connection,
        f"UPDATE meters SET changes = {longer} FROM {sent} RETURNING meters.id, "
        f"CASE WHEN json_array_length(changes) > {most} THEN CAST(changes AS TEXT) END",
        _json(earliest),
    )
    return {id: orjson.loads(changes) for id, changes in rows if changes}


def set_changes(connection: Connection, changes: Mapping[int, list]) -> None:
    if _on_sqlite(connection):
        rows = [(_json(its), id) for id, its in changes.items()]
        _cursor(connection).executemany("UPDATE meters SET changes = ? WHERE id = ?", rows)
    else:
        _cursor(connection).execute(
            "UPDATE meters SET changes = value FROM json_each(%s::json) WHERE id = key::int",
            [_json(changes)],
        )


def find_readings(connection: Connection, sent: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Mark the rows of `sent` whose instant is stored already, and return what is stored there."""
    if _on_sqlite(connection):
        times: defaultdict[int, dict[int, int]] = defaultdict(dict)
        instants = zip(sent["meter_id"].tolist(), sent["time"].tolist(), strict=True)
        for place, (meter, time) in enumerate(instants):
            times[meter][place] = time
        found = _run(
            connection,
            "SELECT CAST(sent.key AS INT), readings.value, quality, verdict "
            "FROM json_each(?) AS meter, json_each(meter.value) AS sent "
            "CROSS JOIN readings ON meter_id = meter.key AND time = sent.value",
            _json(times),
        )
    else:
        found = _run(
            connection,
            "SELECT place, value, quality, verdict "
            "FROM unnest(%s::int[], %s::int8[], %s::int[]) AS sent(meter_id, time, place) "
            "JOIN readings USING (meter_id, time)",
            *map(_array, (sent["meter_id"], sent["time"], np.arange(len(sent)))),
        )
    rows = np.array(found, [("place", "i8"), *READING.descr[2:]])
    rows = rows[rows["place"].argsort()]
    known = np.zeros(len(sent), bool)
    known[rows["place"]] = True
    stored = sent[known]
    for name in _COLUMNS[2:]:
        stored[name] = rows[name]
    return known, stored


def cached_readings_of(connection: Connection, meter_id: int, time: int) -> tuple | None:
    """The row of the meter's cache if that covers the time. As text it would take twice as long."""
    select = (
        'SELECT CAST(bookmark AS TEXT), start, "end", readings, slots FROM cached_readings '
        'WHERE meter_id = ? AND ? BETWEEN start AND "end" - 1'
    )
    if _on_sqlite(connection):
        return _cursor(connection).execute(select, (meter_id, time)).fetchone()
    cursor = _cursor(connection)
    return cursor.execute(select.replace("?", "%s"), (meter_id, time), binary=True).fetchone()


def stream(connection: Connection, query: str, count: int) -> Iterator[Sequence]:
    """The driver's own rows, `count` at a time, for which PostgreSQL's cursor needs a name."""
    name = () if _on_sqlite(connection) else ("stream",)
    with closing(connection.connection.cursor(*name)) as cursor:
        cursor.execute(query)
        while rows := cursor.fetchmany(count):
            yield rows


def insert(connection: Connection, table: str, rows: Sequence[tuple]) -> None:
    """Add rows to a table, which may be followed by the rows' columns in brackets."""
    if not rows:
        return
    if _on_sqlite(connection):
        marks = ",".join("?" * len(rows[0]))
        _cursor(connection).executemany(f"INSERT INTO {table} VALUES ({marks})", rows)
    else:
        with _cursor(connection).copy(f"COPY {table} FROM STDIN") as copy:
            for row in rows:
                copy.write_row(row)


def insert_readings(connection: Connection, rows: np.ndarray) -> None:
    if _on_sqlite(connection):
        _insert_by_hundreds(connection, rows)
    elif len(rows) >= _WORTH_A_COPY:
        insert(connection, "readings", rows.tolist())
    else:
        _cursor(connection).execute(
            "INSERT INTO readings SELECT unnest(%s::int[]), unnest(%s::int8[]), "
            "unnest(%s::float8[]), json_array_elements_text(%s::json), unnest(%s::int2[])",
            [
                _json(rows[name].tolist()) if name == "quality" else _array(rows[name])
                for name in _COLUMNS
            ],
        )


def _insert_by_hundreds(connection: Connection, rows: np.ndarray) -> None:
    cells = np.stack([rows[name].astype(object) for name in _COLUMNS], axis=1)
    # SQLite stores NaN as NULL, and its driver binds a float far quicker than None.
    cells[np.equal(cells[:, 3], np.array(None)), 3] = np.nan
    whole = len(cells) - len(cells) % _ROWS_A_STATEMENT
    for part, count in (cells[:whole], _ROWS_A_STATEMENT), (cells[whole:], 1):
        # OR FAIL spares SQLite a copy of each page for undoing the statement: we undo them all.
        statement = "INSERT OR FAIL INTO readings VALUES " + ",".join(["(?,?,?,?,?)"] * count)
        _cursor(connection).executemany(statement, part.reshape(-1, 5 * count).tolist())


def overwrite_readings(connection: Connection, rows: np.ndarray) -> None:
    update = (
        "UPDATE readings SET value = ?, quality = ?, verdict = ? WHERE meter_id = ? AND time = ?"
    )
    _cursor(connection).executemany(
        update if _on_sqlite(connection) else update.replace("?", "%s"),
        rows[["value", "quality", "verdict", "meter_id", "time"]].tolist(),
    )


def remove_readings(connection: Connection, rows: np.ndarray) -> None:
    _remove(connection, "readings", meter_id=rows["meter_id"], time=rows["time"])


def remove_replaced(connection: Connection, rows: np.ndarray, when: np.ndarray) -> None:
    """Strike from the record of replaced values those that were replaced at `when`."""
    keys = {"meter_id": rows["meter_id"], "time": rows["time"], "replaced": when}
    _remove(connection, "replaced_readings", **keys)


def _remove(connection: Connection, table: str, **keys: np.ndarray) -> None:
    delete = f"DELETE FROM {table} WHERE ({', '.join(keys)})"
    if _on_sqlite(connection):
        rows = np.column_stack(list(keys.values())).tolist()
        _cursor(connection).executemany(f"{delete} = ({','.join('?' * len(keys))})", rows)
    else:
        _cursor(connection).execute(
            f"{delete} IN (SELECT * FROM unnest({', '.join(['%s::int8[]'] * len(keys))}))",
            [_array(column) for column in keys.values()],
        )


def _on_sqlite(connection: Connection) -> bool:
    return connection.dialect.name == "sqlite"


def _texts(connection: Connection) -> str:
    """A subquery of the texts in a parameter of JSON."""
    if _on_sqlite(connection):
        return "(SELECT value FROM json_each(?))"
    return "(SELECT json_array_elements_text(%s::json) AS value)"


def _numbers(connection: Connection) -> str:
    """As `_texts`, of whole numbers."""
    return f"(SELECT CAST(value AS INT) FROM {_texts(connection)} AS sent)"


def _cursor(connection: Connection) -> Any:
    return connection.connection.cursor()


def _run(connection: Connection, statement: str, *values: str) -> list:
    return _cursor(connection).execute(statement, values).fetchall()


def _json(values: object) -> str:
    return orjson.dumps(values, option=orjson.OPT_NON_STR_KEYS).decode()


def _array(numbers: np.ndarray) -> str:
    """PostgreSQL's array literal: ten times quicker to make than the driver's own."""
    return "{" + _json(numbers.tolist())[1:-1] + "}"
