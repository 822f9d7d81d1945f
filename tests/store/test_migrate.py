from concurrent.futures import ThreadPoolExecutor

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from app.core.errors import BadInput, Unavailable
from app.store import bulk, tables
from app.store.engine.database import Database
from app.store.engine.migrate import maintained, migrate, schema_version, schema_versions
from tests.store.contents import check_kept, contents, fill
from tests.support import diurnal, environment, free_port


def test_the_migrations_build_the_tables_that_the_code_uses(database):
    migrate(database)
    with database.read() as connection:
        context = MigrationContext.configure(connection, opts={"compare_type": True})
        assert compare_metadata(context, tables.metadata) == []
    # Bulk writes rely on the order of the columns.
    built = list(contents(database))
    for name, table in tables.metadata.tables.items():
        assert [column for owner, column in built if owner == name] == table.c.keys()


@pytest.mark.parametrize("version", schema_versions()[:-1])
def test_an_upgrade_keeps_every_value(database, version):
    migrate(database, version)
    fill(database)
    before = contents(database)
    migrate(database)
    check_kept(before, contents(database))
    with database.read() as connection:
        assert schema_version(connection) == schema_versions()[-1]


def test_an_upgrade_that_fails_changes_nothing(database):
    migrate(database, schema_versions()[0])
    with database.write() as connection:
        connection.exec_driver_sql("DROP TABLE alembic_version")
        connection.exec_driver_sql("DROP TABLE jobs")  # the first that is made
    before = contents(database)
    with pytest.raises(Unavailable, match="already exists"):
        migrate(database)
    assert contents(database) == before


def test_many_starts_at_once_migrate_once(database):
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(migrate, [database] * 6))
    database.check()


def test_a_database_of_a_newer_release_is_refused(database, database_url):
    migrate(database)
    with database.write() as connection:
        connection.exec_driver_sql("UPDATE alembic_version SET version_num = '9999'")
    run = diurnal("serve", "--port", free_port(), env=environment(database_url))
    assert run.returncode == 1
    assert "written by a newer Diurnal (schema 9999" in run.stderr
    assert "Traceback" not in run.stderr


def test_why_a_database_cannot_be_opened_is_said_without_its_password(tmp_path):
    (tmp_path / "notes.txt").write_text("Not a database at all. " * 50)
    causes = {
        f"sqlite:///{tmp_path}/notes.txt": "not a database",
        f"postgresql://me:hunter2@127.0.0.1:{free_port()}/water": "Connection refused",
        "postgresql://me:p@hunter2@127.0.0.1/water": "%40",
    }
    for url, cause in causes.items():
        with pytest.raises((BadInput, Unavailable), match=cause) as refusal:
            migrate(Database(url))
        assert "hunter2" not in str(refusal.value)


def test_a_bulk_statement_that_fails_in_maintenance_is_explained(database):
    with (
        pytest.raises(Unavailable, match=r"cannot be used: .*absent"),
        maintained(database) as untimed,
        untimed.snapshot() as connection,
    ):
        next(bulk.stream(connection, "SELECT * FROM absent", 1))
