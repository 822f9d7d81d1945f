import pytest

from app.forecasting.training import train
from tests.forecasting.simulated import MONDAY, metered_zone, slots


@pytest.fixture(scope="session")
def history():
    """Ten ordinary weeks of a simulated zone."""
    return metered_zone(slots(70))


@pytest.fixture(scope="session")
def trained(history):
    return train(history, MONDAY)


@pytest.fixture(scope="session")
def classic(history):
    return train(history, MONDAY, method="classic")
