import os
import uuid
from contextlib import contextmanager
from pathlib import Path

import pytest
import sqlalchemy as sa
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def require():
    """Skip a test that lacks something on a laptop; in CI, fail it."""

    def check(present, reason):
        if not present:
            (pytest.fail if os.environ.get("DIURNAL_TEST_ALL") else pytest.skip)(reason)
        return present

    return check


@pytest.fixture(scope="session")
def measured(require):
    """The folder of other people's measured data, which the repository does not hold."""
    folder = Path(os.environ.get("DIURNAL_TEST_DATA", Path(__file__).parents[2] / "shared/data"))
    require(folder.is_dir(), "needs measured data: set DIURNAL_TEST_DATA")
    return folder


@pytest.fixture(scope="session")
def new_database(require, tmp_path_factory):
    """A context that gives the URL of an empty database, of kind "sqlite" or "postgresql"."""

    @contextmanager
    def make(kind):
        if kind == "sqlite":
            yield f"sqlite:///{tmp_path_factory.mktemp('database')}/diurnal.db"
            return
        reason = "needs PostgreSQL: set DIURNAL_TEST_POSTGRES to a URL that may create databases"
        url = sa.make_url(require(os.environ.get("DIURNAL_TEST_POSTGRES"), reason))
        name = f"test_{uuid.uuid4().hex}"
        server = sa.create_engine(url.set(drivername="postgresql+psycopg"), poolclass=sa.NullPool)
        with server.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
            connection.exec_driver_sql(f"CREATE DATABASE {name}")
            yield url.set(database=name).render_as_string(hide_password=False)
            connection.exec_driver_sql(f"DROP DATABASE {name} WITH (FORCE)")

    return make


@pytest.fixture(params=["sqlite", "postgresql"])
def database_url(request, new_database):
    with new_database(request.param) as url:
        yield url


@pytest.fixture(scope="module", params=["sqlite", "postgresql"])
def api(request, new_database):
    """An admin's client of a service that a module's tests share. Its scheduler is off."""
    from tests.support import running

    with new_database(request.param) as url, running(url) as client:
        yield client


@pytest.fixture
def name():
    """For a zone or a meter of the test's own."""
    return f"z{uuid.uuid4().hex[:8]}"


@pytest.fixture
def stand_in():
    from tests.stand_ins import weather_service

    with weather_service() as server:
        yield server
