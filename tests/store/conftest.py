from contextlib import closing

import pytest

from app.store.engine.database import Database


@pytest.fixture
def database(database_url):
    with closing(Database(database_url)) as opened:
        yield opened
