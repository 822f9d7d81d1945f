import os
from pathlib import Path

import pytest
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
