"""The image, built and run by Buildah, which needs neither a daemon nor a registry."""

import json
import re
import ssl

import psutil

from tests.production.installing import CHECKOUT, elsewhere, run

BASE = re.search(r"^FROM (\S+)", (CHECKOUT / "Dockerfile").read_text(), re.M)[1]
BASE_PACKAGES = "python3,python3-venv,python-is-python3,ca-certificates"
VOLUME, USER = "/var/lib/diurnal", 10001


def stop(buildah):
    """As Docker does: SIGTERM to the container's first process, whose exit status is returned."""
    inside = psutil.Process(buildah.pid).children(recursive=True)
    next(one for one in inside if not one.cmdline()[0].startswith("buildah")).terminate()
    return buildah.wait(60)


class Image:
    def __init__(self, folder):
        self.env = elsewhere(BUILDAH_ISOLATION="chroot", BUILDAH_FORMAT="docker")
        self.buildah = ["buildah", "--storage-driver", "vfs"]
        self.buildah += ["--root", str(folder / "images"), "--runroot", str(folder / "run")]
        self._make_base(folder / "base.tar")
        secret = f"id=ca-bundle,src={ssl.get_default_verify_paths().cafile}"
        self._call("build", "--pull-never", "--secret", secret, "--tag", "diurnal", CHECKOUT)
        self.config = json.loads(self._call("inspect", "diurnal"))["Docker"]["config"]
        self._container = self._call("from", "--pull-never", "diurnal").strip()

    def command(self, *words, volume, variables=None):
        """The command line that runs those words in a container, on the host's network."""
        options = [f"--env={name}={value}" for name, value in (variables or {}).items()]
        options.append(f"--volume={volume}:{VOLUME}")
        return [*self.buildah, "run", *options, self._container, "--", *words]

    def _make_base(self, archive):
        """Debian's own Python stands in for the base image, under its name."""
        run("mmdebstrap", "--variant=apt", f"--include={BASE_PACKAGES}", "bookworm", archive)
        container = self._call("from", "scratch").strip()
        self._call("add", container, archive, "/")
        self._call("config", "--env", "PATH=/usr/local/bin:/usr/sbin:/usr/bin", container)
        self._call("commit", "--rm", container, f"docker.io/library/{BASE}")

    def _call(self, *words):
        return run(*self.buildah, *words, env=self.env)
