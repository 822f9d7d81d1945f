import pytest

from app.demand.training import train
from tests.demand.town import MONDAY, record, slots


@pytest.fixture(scope="session")
def history():
    """Ten ordinary weeks of a simulated zone."""
    return record(slots(70))


@pytest.fixture(scope="session")
def trained(history):
    return train(history, MONDAY)


@pytest.fixture(scope="session")
def classic(history):
    return train(history, MONDAY, method="classic")
