import subprocess
import sys
from importlib.resources import files

from tests.support import ok


def test_the_page_needs_no_key_and_runs_no_script_but_its_own(api):
    reply = api.get("/", headers={"Authorization": ""})
    policy = reply.headers["content-security-policy"]
    assert (reply.status_code, reply.headers["content-type"]) == (200, "text/html; charset=utf-8")
    assert "default-src 'none'; script-src 'self';" in policy
    assert "unsafe" not in policy


def test_plotly_comes_from_its_package_compressed_and_only_once(api):
    installed = files("plotly").joinpath("package_data/plotly.min.js").read_bytes()
    reply = api.get("/web/plotly.js")
    assert reply.content == installed
    assert reply.num_bytes_downloaded < len(installed) / 2
    again = api.get("/web/plotly.js", headers={"If-None-Match": reply.headers["etag"]})
    assert (again.status_code, again.content) == (304, b"")
    plain = api.get("/web/plotly.js", headers={"Accept-Encoding": "identity"})
    assert plain.num_bytes_downloaded == len(installed)


def test_plotly_is_found_without_importing_it():
    code = "import sys, app.api.dashboard as d; d._policy(); sys.exit('plotly' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_only_the_dashboards_own_files_are_served(api):
    for name in ("missing.js", "lib", "..%2Fmain.py", "%00"):
        assert api.get(f"/web/{name}").status_code == 404


def test_it_is_no_part_of_the_api(api):
    paths = ok(api.get("/openapi.json"))["paths"]
    assert not [path for path in paths if path == "/" or path.startswith("/web")]
