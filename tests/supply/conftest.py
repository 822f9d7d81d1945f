import pytest

from tests.supply.sites import START, TARIFF
from tests.support import ok, trained_zone


@pytest.fixture(scope="module")
def town(api):
    """A service with the zone `town`, whose simulated readings end at START, and a tariff."""
    trained_zone(api, "town", START)
    ok(api.put("/v1/tariffs/grid", json=TARIFF))
    return api
