"""The image in containers, started as Compose describes them. Compose only reads its file."""

import json
import os
import re
import shutil
import subprocess
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest

from app.core.time import HOUR
from app.settings import Settings
from tests.production.image import USER, VOLUME, Image, stop
from tests.production.installing import CHECKOUT, elsewhere, run
from tests.production.postgres import binaries, own_postgres
from tests.support import at, bearer, eventually, free_port, ok, spawned, trained_zone

pytestmark = pytest.mark.timeout(1800)

END = at("2026-05-04T00:00+02:00")


@pytest.fixture(scope="module")
def services(require):
    """As Compose understands them, with no .env file."""
    compose = require(shutil.which("docker-compose"), "needs docker-compose, 2 or later")

    def read(*options, **variables):
        line = (compose, "--env-file", "/dev/null", *options, "config", "--format", "json")
        return json.loads(run(*line, cwd=CHECKOUT, env=elsewhere(**variables)))["services"]

    return read


@pytest.fixture(scope="module")
def image(installing, require, tmp_path_factory):
    tools = shutil.which("buildah") and shutil.which("mmdebstrap")
    require(tools and os.geteuid() == 0, "needs buildah and mmdebstrap, as root")
    folder = tmp_path_factory.mktemp("image")
    yield Image(folder)
    shutil.rmtree(folder)  # some gigabytes


@pytest.fixture
def volume(tmp_path):
    (folder := tmp_path / "volume").mkdir()
    os.chown(folder, USER, USER)
    return folder


def test_compose_publishes_one_port_on_loopback_and_holds_no_password(services):
    assert set(services()) == {"diurnal", "postgres", "password"}
    every = services("--profile", "cluster")
    ports = [(name, port["host_ip"]) for name in every for port in every[name].get("ports", ())]
    assert ports == [("diurnal", "127.0.0.1")]
    for name in set(every) - {"password"}:
        assert every[name]["restart"] == "unless-stopped"
        assert name == "diurnal" or every[name]["healthcheck"]["test"]  # its own is the image's
        assert name == "diurnal" or list(every[name]["networks"]) == ["private"]
    assert set(every["postgres"]["environment"]) == {"POSTGRES_USER", "POSTGRES_PASSWORD_FILE"}
    assert "/var/lib/postgresql/data" in [mount["target"] for mount in every["postgres"]["volumes"]]


def test_every_setting_reaches_the_service_and_is_documented(services):
    names = {f"DIURNAL_{name.upper()}" for name in Settings.model_fields}
    given = dict.fromkeys(names - {"DIURNAL_DATABASE_URL"}, "given")
    assert given.items() <= services(**given)["diurnal"]["environment"].items()
    names |= set(re.findall(r"DIURNAL_\w+", (CHECKOUT / "docker-compose.yml").read_text()))
    assert names == set(re.findall(r"DIURNAL_\w+", (CHECKOUT / "docs/operations.md").read_text()))


def test_a_proxys_settings_reach_the_build_and_the_service(services, tmp_path):
    bundle = str(tmp_path / "company.pem")
    given = {
        "FORWARDED_ALLOW_IPS": "*",
        "HTTPS_PROXY": "http://proxy:3128",
        "SSL_CERT_FILE": bundle,
    }
    service = services(**given)["diurnal"]
    assert given.items() <= service["environment"].items()
    assert (bundle, bundle) in [(mount["source"], mount["target"]) for mount in service["volumes"]]
    assert [secret["source"] for secret in service["build"]["secrets"]] == ["ca-bundle"]


def healthy(image, check, ports, volume):
    line = image.command(*(ports.get(word, word) for word in check[1:]), volume=volume)
    return subprocess.run(line, env=image.env, capture_output=True).returncode == 0


@contextmanager
def serving(image, command, volume, variables, log):
    """On a free port of the loopback address."""
    words = [word.replace("0.0.0.0", "127.0.0.1") for word in command]
    line = image.command(*image.config["Entrypoint"], *words, volume=volume, variables=variables)
    with spawned(image.env, log, command=line) as api:
        api.headers.update(bearer(re.search(r"dk_\w+", log.read_text())[0]))
        check = image.config["Healthcheck"]["Test"], {"8000": str(api.base_url.port)}, volume
        assert healthy(image, *check)
        yield api
        assert stop(api.process) == 0
    assert not healthy(image, *check)


def test_the_image_alone_serves_from_its_volume_as_its_own_user(image, volume, log):
    with serving(image, image.config["Cmd"], volume, {}, log) as api:
        assert ok(api.get("/v1/zones"))["zones"] == []
        assert api.get("/web/main.js").is_success
    assert list(image.config["Volumes"]) == [VOLUME]
    assert (volume / "diurnal.db").stat().st_uid == USER


def test_the_composed_services_forecast_on_postgresql_with_a_password_of_their_own(
    image, services, needs_postgres, volume, log
):
    ports = {port: str(free_port()) for port in ("8786", "8787")}
    every = services("--profile", "cluster", DIURNAL_DASK_ADDRESS="tcp://dask-scheduler:8786")

    def local(text):
        text = text.replace("dask-scheduler", "127.0.0.1")
        text = text.replace("@postgres/", f"@127.0.0.1:{postgres.port}/")
        return re.sub("^:", "127.0.0.1:", re.sub("878[67]", lambda port: ports[port[0]], text))

    def variables(name):
        stated = every[name].get("environment", {}).items()
        return {variable: local(value) for variable, value in stated if value}

    def make_password():
        run(*image.command(*every["password"]["entrypoint"], volume=volume), env=image.env)
        return (volume / Path(settings["POSTGRES_PASSWORD_FILE"]).relative_to(VOLUME)).read_text()

    settings = every["postgres"]["environment"]
    password = make_password()
    assert (len(password), make_password()) == (48, password)
    user = settings["POSTGRES_USER"]
    with ExitStack() as stack:
        postgres = stack.enter_context(own_postgres(login=(user, password)))
        login = {"PGHOST": "127.0.0.1", "PGPORT": str(postgres.port), "PGUSER": user}
        run(binaries() / "createdb", user, env=elsewhere(**login, PGPASSWORD=password))
        _, ready, *options = every["postgres"]["healthcheck"]["test"]
        run(binaries() / ready, *options, env=elsewhere(**login))

        for name in ("dask-scheduler", "dask-worker"):
            ports["8787"] = str(free_port())  # under Compose, each has a network of its own
            words = [*map(local, every[name]["entrypoint"]), "--host", "127.0.0.1"]
            line = image.command(*words, volume=volume, variables=variables(name))
            stack.callback(stop, subprocess.Popen(line, env=image.env))
            check = every[name]["healthcheck"]["test"]
            eventually(lambda check=check: healthy(image, check, ports, volume))

        with serving(image, every["diurnal"]["command"], volume, variables("diurnal"), log) as api:
            trained_zone(api, "north", END, 3, step=HOUR)
            assert len(ok(api.get("/v1/zones/north/forecast?start=latest"))["days"]) == 7
    assert password not in log.read_text()
