import re

import pytest

from app.service.catalog import keys
from app.store.tables import keys as key_table
from tests.support import ZONE, as_csv, at, bearer, connect, ok

OPEN = {"/healthz", "/readyz", "/ping", "/health"}
WRITE = {"/v1/readings", "/api/v2/write", "/v1/zones/{zone}/weather", "/v1/groups/{group}/weather"}


def routes(api):
    for path, methods in ok(api.get("/openapi.json"))["paths"].items():
        for method in methods if path not in OPEN else ():
            yield method.upper(), path


def roles_for(method, path):
    """Stated apart from the routes, so that a route which forgets its guard fails here."""
    if method == "POST" and (path in WRITE or path.endswith("/prices")):
        return {"write", "admin"}
    settings = re.fullmatch(r"/v1/(zones/{zone}|meters/{meter}|readings|imports/{id})", path)
    changes = settings or path == "/v1/zones" or path.endswith("/weather")
    changes = changes or path.startswith(("/v1/reservoirs", "/v1/tariffs"))
    if path.startswith(("/v1/channels", "/v1/keys")) or (changes and method != "GET"):
        return {"admin"}
    return {"read", "operate", "admin"} if method == "GET" else {"operate", "admin"}


def test_every_route_refuses_a_missing_key_and_a_key_of_another_role(api, name):
    secrets = {role: keys.create(api.runtime.database, name + role, role) for role in keys.GRANTS}
    assert len(list(routes(api))) > 25
    for method, path in routes(api):
        url = re.sub("{.*?}", "1", path)

        def status(headers, method=method, url=url):
            return api.request(method, url, headers=headers).status_code

        assert status({"Authorization": ""}) == status(bearer("wrong")) == 401, (method, path)
        admitted = {role for role, key in secrets.items() if status(bearer(key)) not in (401, 403)}
        assert admitted == roles_for(method, path), (method, path)


def test_a_key_goes_as_bearer_token_or_basic_until_it_is_revoked(api, name):
    secret = keys.create(api.runtime.database, name, "read")
    ways = [
        {"headers": bearer(secret)},
        {"headers": {"Authorization": f"Token {secret}"}},
        {"auth": ("kepware", secret)},
    ]
    assert [ok(api.get("/v1/key", **way))["name"] for way in ways] == [name] * 3
    with api.runtime.database.read() as connection:
        assert secret not in str(connection.execute(key_table.select()).all())
    keys.revoke(api.runtime.database, name)
    assert [api.get("/v1/key", **way).status_code for way in ways] == [401] * 3


@pytest.fixture
def two_zones(api, name):
    for zone in (name, f"{name}-other"):
        ok(api.put(f"/v1/zones/{zone}", json=ZONE))
        ok(api.post("/v1/readings", content=as_csv(zone, [at("2026-03-02")], [1.5])))
    return name, f"{name}-other"


def test_a_limited_key_sees_nothing_of_other_zones(api, two_zones):
    own, other = two_zones
    with connect(api.base_url, keys.create(api.runtime.database, own, "operate", [own])) as limited:
        for method, path in routes(api):
            url = re.sub("{.*?}", "1", re.sub("{zone}|{meter}", other, path))
            query = {"/v1/readings": {"meter": other}, "/v1/forecast/total": {"zone": other}}
            reply = limited.request(method, url, params=query.get(path))
            if (
                "{zone}" in path
                or "{meter}" in path
                or path in ("/v1/readings", "/v1/forecast/total")
            ):
                assert reply.status_code == 403, (method, path)
            elif reply.is_success:
                assert other not in reply.text, path
        assert [zone["id"] for zone in ok(limited.get("/v1/zones"))["zones"]] == [own]
        assert ok(limited.get("/v1/readings", params={"meter": own}))["readings"]


def test_a_limited_gateway_writes_only_its_own_meters(api, two_zones):
    own, other = two_zones
    key = keys.create(api.runtime.database, own, "write", [own])
    body = f"meter,time,value\n{own},2026-03-03T00:00Z,2\n{other},2026-03-03T00:00Z,3\n"
    receipt = ok(api.post("/v1/readings", content=body, headers=bearer(key)))
    assert (receipt["accepted"], [row["row"] for row in receipt["rejected"]]) == (1, [3])
    assert len(ok(api.get("/v1/readings", params={"meter": other}))["readings"]) == 1


def test_the_api_page_needs_nothing_from_the_internet(api):
    page = api.get("/docs").text
    links = re.findall(r'(?:src|href)="(.*?)"', page)
    assert links
    assert all(link.startswith("/") and api.get(link).is_success for link in links)
