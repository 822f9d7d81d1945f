import pytest

from app.core.time import HOUR
from tests.support import at, ok, trained_zone


@pytest.mark.parametrize("path", ["/v1/zones/{}/forecast?start=latest", "/v1/readings?meter={}"])
def test_a_reply_is_compressed_only_for_clients_that_ask(api, name, path):
    trained_zone(api, name, at("2026-05-04T00:00+02:00"), 3, step=HOUR)
    packed, plain = (
        api.get(path.format(name), headers={"Accept-Encoding": encoding})
        for encoding in ("gzip", "identity")
    )
    assert ok(packed) | {"issued": None} == ok(plain) | {"issued": None}
    assert packed.num_bytes_downloaded < 0.6 * plain.num_bytes_downloaded
    assert "content-encoding" not in plain.headers
    assert packed.headers["vary"] == plain.headers["vary"] == "Accept-Encoding"
