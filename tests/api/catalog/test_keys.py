from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support import bearer, ok


def make(api, name, role="admin", **more):
    return ok(api.post("/v1/keys", json={"name": name, "role": role} | more))["secret"]


def revoke(api, name, secret):
    return api.delete("/v1/keys", params={"name": name}, headers=bearer(secret))


def test_a_secret_is_shown_once_and_works_until_it_is_revoked(api, name):
    name = f"wall/{name}"
    secret = make(api, name, "read", zones=["north"])
    assert ok(api.get("/v1/key", headers=bearer(secret)))["zones"] == ["north"]
    ok(api.delete("/v1/keys", params={"name": name}))
    assert api.get("/v1/key", headers=bearer(secret)).status_code == 401
    reply = api.get("/v1/keys")
    [listed] = [key for key in ok(reply)["keys"] if key["name"] == name]
    assert listed.keys() == {"name", "role", "zones", "created", "revoked"}
    assert listed["revoked"]
    assert secret not in reply.text


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"role": "admin", "zones": ["north"]}, "any zone"),
        ({"zones": []}, "zones"),
        ({"name": " "}, "name"),
        ({"name": "DIURNAL_ADMIN_KEY"}, "another name"),
    ],
)
def test_a_key_that_would_mislead_is_refused(api, name, settings, cause):
    reply = api.post("/v1/keys", json={"name": name, "role": "read"} | settings)
    assert reply.status_code == 422
    assert cause in reply.json()["detail"]


def test_admins_cannot_lock_everyone_out(api, name):
    names = [f"{name}-a", f"{name}-b"]
    secrets = [make(api, one) for one in names]
    reply = revoke(api, names[0], secrets[0])
    assert reply.status_code == 409
    assert "another admin key" in reply.json()["detail"]

    with ThreadPoolExecutor() as pool:
        list(pool.map(revoke, [api, api], names, reversed(secrets)))
    statuses = [api.get("/v1/keys", headers=bearer(secret)).status_code for secret in secrets]
    assert sorted(statuses) == [200, 401]
