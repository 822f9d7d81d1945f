"""Running programs as if there were no checkout and no Diurnal on this machine."""

import os
import subprocess
from pathlib import Path

CHECKOUT = Path(__file__).parents[2]


def elsewhere(**variables):
    ours = ("DIURNAL_", "COMPOSE_", "PG", "PYTHON", "VIRTUAL_ENV")
    kept = {name: value for name, value in os.environ.items() if not name.startswith(ours)}
    return kept | {name: str(value) for name, value in variables.items()}


def run(*line, env=None, **options):
    done = subprocess.run(line, env=env or elsewhere(), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout
