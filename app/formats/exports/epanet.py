"""A week's profile as an EPANET demand pattern."""

import hashlib
import re
from datetime import date

import numpy as np

from app.core.time import MINUTE, SLOT, Duration
from app.core.units import to_m3h

LONGEST_ID, DIGEST_LENGTH = 31, 6
TO_A_LINE = 12  # EPANET reads at most 40 words of a line
STALE = ";Stale: the newest reading is over a day before the forecast's start."


def pattern(
    name: str, first_day: date, profile: np.ndarray, unit: str, step: Duration, *, stale: bool
) -> bytes:
    """Multipliers of the week's mean flow, from midnight of the first day."""
    flows = profile.reshape(-1, step // SLOT).mean(axis=1)
    base, label, minutes = flows.mean(), pattern_id(name), step // MINUTE
    words = [f"{multiplier:.6f}" for multiplier in (flows / base if base else flows)]
    lines = [
        "[PATTERNS]",
        f";From {first_day} 00:00. Base demand {base / to_m3h(unit):.8g} {unit}. "
        f"Pattern Timestep {minutes // 60}:{minutes % 60:02}.",
        *([STALE] if stale else []),
        *(" ".join([label, *words[at : at + TO_A_LINE]]) for at in range(0, len(words), TO_A_LINE)),
    ]
    return "\n".join([*lines, ""]).encode()


def pattern_id(name: str) -> str:
    """The name if EPANET can take it. Otherwise a digest keeps different names apart."""
    plain = re.sub(r"[^A-Za-z0-9_.-]", "_", name)
    if plain == name and len(name) <= LONGEST_ID:
        return name
    suffix = f"_{hashlib.sha256(name.encode()).hexdigest()[:DIGEST_LENGTH]}"
    return plain[: LONGEST_ID - len(suffix)] + suffix
