import pytest

from app.service.catalog import keys
from tests.studies.simulated import column, town
from tests.support import bearer, connect, eventually, ok

TABLE = town(12).rename(columns={"rain": "Größe"}).to_csv(index=False)


def finished(api, reply):
    assert reply.status_code == 202, reply.text
    url = reply.url.join(reply.headers["location"])
    eventually(lambda: ok(api.get(url))["state"] != "running")
    return url, ok(api.get(url))


def test_a_study_is_stored_as_json_and_as_a_report(api):
    options = {"target": "use", "factors": ["population", "Größe"], "test_from": 2009, "horizon": 2}
    latin = {"Content-Type": "text/csv; charset=latin-1"}
    reply = api.post("/v1/studies", params=options, content=TABLE.encode("latin-1"), headers=latin)
    url, job = finished(api, reply)
    assert job["state"] == "done", job
    assert column(job["result"]["test"], "actual") == pytest.approx(town(12)["use"][9:].tolist())
    assert column(job["result"]["forecast"], "time") == [2012, 2013]
    report = api.get(f"{url}/report")
    assert report.headers["content-type"].startswith("text/html")
    assert job["result"]["verdicts"][0] in report.text
    assert api.get(f"{url}/report", headers=bearer("wrong")).status_code == 401


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"target": "usage"}, "no column 'usage'"),
        ({"horizon": 121}, "120"),
        ({"horizn": 2}, "horizn"),
        ({"horizon": 2, "scenario": "a:people=1%"}, "no factor 'people'"),
        ({"bound": "population=9:1"}, "LOW:HIGH"),
    ],
)
def test_a_bad_request_is_refused_before_any_job(api, options, message):
    reply = api.post("/v1/studies", params={"target": "use"} | options, content=TABLE)
    assert reply.status_code == 422
    assert message in reply.json()["detail"]


def test_an_unknown_study_has_no_report(api):
    assert api.get("/v1/studies/nothing/report").status_code == 404


def test_a_limited_key_reads_only_its_own_studies(api, name):
    def limited():
        return connect(api.base_url, keys.create(api.runtime.database, name, "operate", ["north"]))

    def study(client):
        return finished(client, client.post("/v1/studies?target=use", content=TABLE))[0]

    def statuses(client, url):
        return {client.get(url).status_code, client.get(f"{url}/report").status_code}

    with limited() as owner:
        own = study(owner)
        assert statuses(owner, own) == statuses(api, own) == {200}
        assert statuses(owner, study(api)) == {404}
    keys.revoke(api.runtime.database, name)
    with limited() as namesake:
        assert statuses(namesake, own) == {404}
