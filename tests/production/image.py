"""The Dockerfile's steps as plain processes, with its folders moved under one of ours."""

import json
import re
import shutil
from pathlib import Path

from tests.production.installing import CHECKOUT, elsewhere, run

FOLDERS = re.compile(r"/source|/opt/uv|/opt/diurnal|/var/lib/diurnal")
# Copying and compiling every library would take most of the time.
QUICKER = {"UV_COMPILE_BYTECODE": "0", "UV_LINK_MODE": "hardlink"}


def instructions():
    lines = (CHECKOUT / "Dockerfile").read_text().splitlines()
    return [line.split(" ", 1) for line in lines if line and not line.startswith("#")]


def _copy(source, target):
    target.parent.mkdir(parents=True, exist_ok=True)
    (shutil.copytree if source.is_dir() else shutil.copy)(source, target)


def _send_context(folder):
    """Only what .dockerignore lets through. It must stay a list of exceptions to `*`."""
    lines = (CHECKOUT / ".dockerignore").read_text().splitlines()
    everything, *allowed, hidden = (line for line in lines if not line.startswith("#"))
    assert (everything, hidden) == ("*", "**/__pycache__")
    for rule in allowed:
        assert rule.startswith("!")
        for source in CHECKOUT.glob(rule[1:]):
            _copy(source, folder / source.name)


class Image:
    def __init__(self, root):
        self.root, self.context, self.said = root, root / "context", {}
        _send_context(self.context)
        for name, text in instructions():
            self.said[name] = text = self.moved(text)
            if name == "FROM":
                self._begin_stage()
            elif name == "WORKDIR":
                self.folder = Path(text)
                self.folder.mkdir(parents=True, exist_ok=True)
            elif name == "ENV":
                text = text.replace("$PATH", self.env["PATH"])
                self.env |= dict(pair.split("=", 1) for pair in text.split())
            elif name == "COPY" and not text.startswith("--from"):
                self._copy_in(*text.split())
            elif name == "RUN" and not text.startswith("useradd "):
                run(text, shell=True, env=self.env | QUICKER, cwd=self.folder)

    def moved(self, text):
        return FOLDERS.sub(lambda found: f"{self.root}{found[0]}", text)

    def line(self, name):
        """The list of words that the instruction ends with."""
        return json.loads(self.said[name][self.said[name].index("[") :])

    def _begin_stage(self):
        """Of the stage before, only what is copied from it stays."""
        self.env, self.folder = elsewhere(), self.root
        copied = " ".join(text for name, text in instructions() if text.startswith("--from"))
        for folder in FOLDERS.pattern.split("|"):
            if folder not in copied.split():
                shutil.rmtree(self.moved(folder), ignore_errors=True)

    def _copy_in(self, *paths):
        *sources, target = paths
        if sources == ["."]:
            shutil.copytree(self.context, self.folder / target, dirs_exist_ok=True)
        else:
            for source in sources:
                _copy(self.context / source, self.folder / target / Path(source).name)
