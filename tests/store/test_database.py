import pickle
from contextlib import closing

import pytest

from app.core.errors import Unavailable
from app.store.catalog import meters
from app.store.engine import database as database_module
from app.store.engine import locks
from app.store.engine.database import Database
from app.store.engine.locks import Leadership
from app.store.engine.migrate import migrate
from tests.support import eventually


def names(connection):
    return sorted(row.name for row in meters.named(connection))


def add(database, name):
    with database.write() as connection:
        meters.create_missing(connection, [name])


def test_a_write_that_fails_leaves_nothing_and_holds_no_lock(database):
    migrate(database)
    with pytest.raises(ZeroDivisionError), database.write() as connection:
        meters.create_missing(connection, ["a", "b", "c"])
        unfinished = connection.exec_driver_sql("SELECT name FROM meters")
        assert unfinished.fetchone()
        raise ZeroDivisionError
    with closing(pickle.loads(pickle.dumps(database))) as other:
        add(other, "a")
    with database.read() as connection:
        assert names(connection) == ["a"]


def test_a_snapshot_sees_one_moment_while_others_write(database):
    migrate(database)
    add(database, "before")
    with database.snapshot() as connection:
        assert names(connection) == ["before"]
        add(database, "during")
        assert names(connection) == ["before"]


def test_a_writer_gives_up_on_one_that_never_ends(database_url, monkeypatch):
    with closing(Database(database_url)) as first, closing(Database(database_url)) as second:
        migrate(first)
        with first.write() as connection, monkeypatch.context() as patch:
            meters.create_missing(connection, ["a"])
            patch.setattr(database_module, "TIMEOUT_SECONDS", 1)
            for database in (first, second):
                with pytest.raises(Unavailable):
                    add(database, "a")
        add(second, "b")


def test_one_leads_until_it_lets_go(database):
    migrate(database)
    first, second = Leadership(database), Leadership(database)
    assert [first.held(), second.held(), first.held()] == [True, False, True]
    first.release()
    eventually(second.held)
    assert not first.held()
    first.release()
    second.release()


def test_a_leader_that_falls_silent_loses_the_lead_and_learns_it(new_database, monkeypatch):
    with new_database("postgresql") as url, closing(Database(url)) as database:
        silent, other = Leadership(database), Leadership(database)
        with monkeypatch.context() as patch:
            patch.setattr(locks, "LEASE_SECONDS", 1)
            eventually(silent.held)
        eventually(other.held)
        assert [silent.held(), silent.held()] == [False, False]
        silent.release()
        other.release()
