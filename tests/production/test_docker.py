"""With no Docker engine: Compose only reads its file, and the image's steps run as they are."""

import json
import re
import shutil
import subprocess
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest

from app.core.time import HOUR
from app.settings import Settings
from tests.production.image import Image, instructions
from tests.production.installing import CHECKOUT, elsewhere, run
from tests.production.postgres import binaries, own_postgres
from tests.support import at, bearer, eventually, free_port, ok, spawned, trained_zone

pytestmark = pytest.mark.timeout(900)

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
def image(installing, tmp_path_factory):
    return Image(tmp_path_factory.mktemp("image"))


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
    assert dict(instructions())["USER"] == "10001"


def test_every_setting_reaches_the_service_and_is_documented(services):
    names = {f"DIURNAL_{name.upper()}" for name in Settings.model_fields}
    given = dict.fromkeys(names - {"DIURNAL_DATABASE_URL"}, "given")
    assert given.items() <= services(**given)["diurnal"]["environment"].items()
    names |= set(re.findall(r"DIURNAL_\w+", (CHECKOUT / "docker-compose.yml").read_text()))
    assert names == set(re.findall(r"DIURNAL_\w+", (CHECKOUT / "docs/operations.md").read_text()))


def healthy(image, check, ports):
    line = [ports.get(word, word) for word in check]
    return subprocess.run(line, env=image.env, capture_output=True).returncode == 0


@contextmanager
def serving(image, command, env, log):
    """As in a container, but on a free port of the loopback address."""
    line = [*image.line("ENTRYPOINT"), *(word.replace("0.0.0.0", "127.0.0.1") for word in command)]
    with spawned(image.env | env, log, command=line, cwd=image.folder) as api:
        api.headers.update(bearer(re.search(r"dk_\w+", log.read_text())[0]))
        ports = {image.said["EXPOSE"]: str(api.base_url.port)}
        assert healthy(image, image.line("HEALTHCHECK"), ports)
        yield api
    assert api.process.returncode == 0
    assert not healthy(image, image.line("HEALTHCHECK"), ports)


def test_the_image_alone_serves_from_its_volume(image, log):
    with serving(image, image.line("CMD"), {}, log) as api:
        assert ok(api.get("/v1/zones"))["zones"] == []
    assert f"Database: {image.said['VOLUME']}/diurnal.db" in log.read_text()


def test_the_composed_services_train_with_a_password_of_their_own(
    image, services, needs_postgres, log
):
    ports = {port: str(free_port()) for port in ("8786", "8787")}
    every = services("--profile", "cluster", DIURNAL_DASK_ADDRESS="tcp://dask-scheduler:8786")

    def local(text):
        text = image.moved(text).replace("dask-scheduler", "127.0.0.1")
        text = text.replace("@postgres/", f"@127.0.0.1:{postgres.port}/")
        return re.sub("^:", "127.0.0.1:", re.sub("878[67]", lambda port: ports[port[0]], text))

    def variables(name):
        stated = every[name].get("environment", {}).items()
        return {variable: local(value) for variable, value in stated if value}

    def make_password():
        run(*map(image.moved, every["password"]["entrypoint"]), env=image.env, cwd=image.folder)
        return Path(image.moved(settings["POSTGRES_PASSWORD_FILE"])).read_text()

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
            ports["8787"] = str(free_port())  # each container has its own
            line = [*map(local, every[name]["entrypoint"]), "--host", "127.0.0.1"]
            process = subprocess.Popen(line, env=image.env | variables(name), cwd=image.folder)
            stack.callback(process.wait, 60)
            stack.callback(process.terminate)
            check = list(map(image.moved, every[name]["healthcheck"]["test"][1:]))
            eventually(lambda check=check: healthy(image, check, ports))

        with serving(image, every["diurnal"]["command"], variables("diurnal"), log) as api:
            trained_zone(api, "north", END, 3, step=HOUR)
    assert password not in log.read_text()
