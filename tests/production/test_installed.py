"""The commands, installed as a user would install them, away from the checkout."""

import re
import shlex
import shutil
import sys

import httpx
import pytest

from app.core.time import HOUR
from tests.production.installing import CHECKOUT, elsewhere, run
from tests.support import as_csv, at, bearer, eventually, ok, simulated, spawned

pytestmark = pytest.mark.timeout(900)


def wheel(folder):
    """By way of the source distribution, which must then be whole too."""
    run("uv", "build", "--out-dir", folder / "dist", folder / "source")
    return next(folder.glob("dist/*.whl"))


def git_url(folder):
    git = ("git", "-C", folder / "source", "-c", "user.name=Test", "-c", "user.email=test@invalid")
    for step in ("init", "add .", "commit --no-gpg-sign --message All"):
        run(*git, *step.split())
    return f"git+{(folder / 'source').as_uri()}"


@pytest.mark.parametrize("package", [wheel, git_url])
def test_demo_serve_and_forecast_work_without_the_extras(installing, package, tmp_path, log):
    local = shutil.ignore_patterns(".git", ".venv", ".hypothesis", ".*_cache", "__pycache__")
    shutil.copytree(CHECKOUT, tmp_path / "source", ignore=local)
    venv, pins = tmp_path / "venv", CHECKOUT / "docker/requirements.txt"
    run("uv", "venv", "--python", sys.executable, venv)
    run("uv", "pip", "install", "--python", venv, "--constraints", pins, package(tmp_path))
    shutil.rmtree(tmp_path / "source")

    command = venv / "bin/diurnal"
    away = {"cwd": tmp_path, "env": elsewhere(XDG_DATA_HOME=tmp_path / "data")}
    export = as_csv("inlet", *simulated(at("2026-05-04T00:00+02:00"), 7, step=HOUR))
    (tmp_path / "export.csv").write_text(export)
    zone = ("--timezone", "Europe/Rome", "--unit", "L/s")
    assert len(run(command, "forecast", "export.csv", *zone, **away).splitlines()) == 1 + 2016

    with spawned(log=log, command=(command, "serve"), **away) as api:
        api.headers.update(bearer(re.search(r"dk_\w+", log.read_text())[0]))
        assert ok(api.get("/v1/zones"))["zones"] == []
        for page in ("/", "/docs"):
            links = re.findall(r'(?:src|href)="(?!#)(.*?)"', api.get(page).text)
            assert links and all(api.get(link).is_success for link in links)
    assert (tmp_path / "data/diurnal/diurnal.db").exists()

    with spawned(log=log, command=(command, "demo"), **away):
        *_, header, url = shlex.split(eventually(lambda: re.search("curl .*", log.read_text()))[0])
        profile = ok(httpx.get(url, headers=[header.split(": ")], timeout=120, trust_env=False))
        assert len(profile["days"]) == 7
