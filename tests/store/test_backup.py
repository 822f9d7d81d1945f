import gzip
import io
import os
import tracemalloc
from contextlib import ExitStack, closing

import pytest

from app.core.errors import BadInput
from app.service.runtime import backup
from app.store import bulk, tables
from app.store.catalog import meters
from app.store.engine import dump
from app.store.engine.database import Database
from app.store.engine.dump import CACHES
from app.store.engine.migrate import migrate, schema_version, schema_versions
from tests.store.contents import check_kept, contents, fill


class Pipe(io.BytesIO):
    def seekable(self):
        return False


@pytest.fixture
def empty(new_database):
    with ExitStack() as made:
        yield lambda kind: made.enter_context(
            closing(Database(made.enter_context(new_database(kind))))
        )


@pytest.fixture
def packed(empty):
    database = empty("sqlite")
    migrate(database)
    fill(database)
    return backed_up(database)


def backed_up(database):
    backup.write(database, target := io.BytesIO())
    return target.getvalue()


@pytest.mark.parametrize("version", schema_versions())
@pytest.mark.parametrize("kind", ["sqlite", "postgresql"])
def test_every_value_of_every_schema_moves_to_either_database(database, empty, kind, version):
    migrate(database, version)
    fill(database)
    target = empty(kind)
    backup.restore(target, io.BytesIO(backed_up(database)))

    stored = {place: cells for place, cells in contents(database).items() if place[0] not in CACHES}
    check_kept(stored, contents(target))
    assert {table for table, _ in contents(target)} == set(tables.metadata.tables)
    with database.read() as connection:
        assert schema_version(connection) == version


@pytest.mark.parametrize("kind", ["sqlite", "postgresql"])
def test_ids_count_on_past_those_that_were_deleted(database, empty, kind):
    migrate(database)
    with database.write() as connection:
        meters.create_missing(connection, ["a", "b", "c"])
        meters.delete(connection, 3)
    target = empty(kind)
    backup.restore(target, io.BytesIO(backed_up(database)))
    with target.write() as connection:
        meters.create_missing(connection, ["d"])
        assert {row.name: row.id for row in meters.named(connection)} == {"a": 1, "b": 2, "d": 4}


def test_a_database_that_holds_data_is_never_overwritten_but_a_bare_one_is(database, packed):
    migrate(database)
    backup.restore(database, io.BytesIO(packed))
    before = contents(database)
    assert all(bool(cells) == (table not in CACHES) for (table, _), cells in before.items())
    with pytest.raises(BadInput, match="holds data"):
        backup.restore(database, io.BytesIO(packed))
    assert contents(database) == before


@pytest.mark.parametrize("source", [io.BytesIO, Pipe])
def test_what_is_not_a_whole_backup_changes_nothing(database, packed, source):
    migrate(database, schema_versions()[0])
    before, plain, middle = contents(database), gzip.decompress(packed), len(packed) // 2
    wrong = [
        *(packed[:end] for end in (0, 5, middle, -9, -1)),
        packed[:middle] + bytes([packed[middle] ^ 1]) + packed[middle + 1 :],
        gzip.compress(plain[: plain.rindex(b'{"last_ids"')]),  # its writer failed part-way
        gzip.compress(plain.replace(b'"rows":', b"rows:", 1)),  # edited, and packed again
        gzip.compress(b"time,north\n"),
        b"SQLite format 3\0",
    ]
    for content in wrong:
        with pytest.raises(BadInput, match="Nothing was changed"):
            backup.restore(database, source(content))
    newer = gzip.compress(plain.replace(schema_versions()[-1].encode(), b"9999", 1))
    with pytest.raises(BadInput, match="newer Diurnal"):
        backup.restore(database, source(newer))
    assert contents(database) == before


def test_a_refused_backup_or_restore_leaves_no_file(tmp_path, packed):
    missing = Database(f"sqlite:///{tmp_path}/missing.db")
    with pytest.raises(BadInput, match="no Diurnal database"):
        backup.save(missing, tmp_path / "backup")
    with pytest.raises(BadInput, match="cut short"):
        backup.restore(missing, io.BytesIO(packed[:-1]))
    assert list(tmp_path.iterdir()) == []


def test_the_file_is_private_and_never_overwritten(database, tmp_path):
    migrate(database)
    backup.save(database, path := tmp_path / "backup")
    before = path.read_bytes()
    fill(database)
    with pytest.raises(BadInput, match="never overwritten"):
        backup.save(database, path)
    assert (list(tmp_path.iterdir()), path.read_bytes()) == ([path], before)
    assert os.name == "nt" or path.stat().st_mode & 0o777 == 0o600


def test_a_dump_is_of_one_moment(database):
    migrate(database)
    pieces = dump.dump(database)
    next(pieces)
    fill(database)
    assert [piece for piece in pieces if "rows" in piece] == []


def test_memory_does_not_grow_with_the_readings(empty, tmp_path, monkeypatch):
    monkeypatch.setattr(dump, "ROWS", 500)

    def peak(count):
        source, target, path = empty("sqlite"), empty("sqlite"), tmp_path / str(count)
        migrate(source)
        with source.write() as connection:
            bulk.insert(connection, "readings", [(1, n, n / 7, None, 1) for n in range(count)])
        tracemalloc.start()
        backup.save(source, path)
        with path.open("rb") as file:
            backup.restore(target, file)
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    assert peak(2_000) * 1.5 > peak(20_000)
