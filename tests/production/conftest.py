import os
import sys

import pytest

from tests.production.postgres import binaries, own_postgres


@pytest.fixture(scope="session", autouse=True)
def on_linux(require):
    require(sys.platform == "linux", "needs Linux's signals and mounts")


@pytest.fixture(scope="session")
def needs_postgres(require):
    wanted = os.environ.get("DIURNAL_TEST_POSTGRES")
    require(wanted and binaries(), "needs PostgreSQL's programs, and DIURNAL_TEST_POSTGRES")


@pytest.fixture(scope="session")
def installing(require):
    require(os.environ.get("DIURNAL_TEST_ALL"), "installs packages: set DIURNAL_TEST_ALL")


@pytest.fixture
def postgres(needs_postgres):
    with own_postgres() as server:
        yield server


@pytest.fixture
def log(tmp_path):
    return tmp_path / "log"
