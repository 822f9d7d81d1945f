"""Whole days of flow as EPANET demand patterns."""

import hashlib
import re
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from app.core.errors import NotReady
from app.core.time import HOUR, MINUTE, SLOT, local_time, moment_of
from app.core.units import to_m3h
from app.formats.exports.tables import Step, duration, intervals

PREFIX = "DN_"  # a zone named 1 would otherwise become every junction's default pattern
LONGEST_ID, DIGEST_LENGTH = 31, 8
TO_A_LINE = 12  # EPANET reads at most 40 words of a line
LONGEST_GAP = HOUR
STALE = ";Stale: the newest reading is over a day before the forecast's start."
FAILED_VALIDATION = ";Failed validation: the model was far off on the latest days."


def patterns(
    flows: Mapping[str, np.ndarray],
    times: np.ndarray,
    timezone: str,
    unit: str,
    step: Step,
    warnings: Sequence[str] = (),
) -> bytes:
    """A pattern for each name: multipliers of its mean flow. `flows` are in m3/h, at `times`.

    They run in elapsed time, as EPANET does, so a day on which the clock changes keeps its volume.
    """
    first, _ = intervals(times, timezone, step)
    minutes = duration(step) // MINUTE
    lines = ["[PATTERNS]"]
    for name, flow in flows.items():
        means = np.add.reduceat(flow, first) * SLOT / duration(step)
        base, label = means.mean(), pattern_id(name)
        words = [f"{multiplier:.6f}" for multiplier in (means / base if base else means)]
        lines.append(
            f";From {moment_of(int(times[0]), timezone):%Y-%m-%d %H:%M}. "
            f"Base demand {base / to_m3h(unit):.8g} {unit}. "
            f"Pattern Timestep {minutes // 60}:{minutes % 60:02}."
        )
        for at in range(0, len(words), TO_A_LINE):
            lines.append(" ".join([label, *words[at : at + TO_A_LINE]]))
    lines += [*_clock_changes(times, timezone), *warnings]
    return "\n".join([*lines, ""]).encode()


def pattern_id(name: str) -> str:
    """The name after a prefix, or with a digest if EPANET could not tell it from another.

    Only an id with a digest holds a `~`, so no zone's name can imitate one.
    """
    plain = PREFIX + re.sub(r"[^A-Za-z0-9_.-]", "_", name)
    if plain == PREFIX + name and len(plain) <= LONGEST_ID:
        return plain
    suffix = f"~{hashlib.sha256(name.encode()).hexdigest()[:DIGEST_LENGTH]}"
    return plain[: LONGEST_ID - len(suffix)] + suffix


def without_gaps(name: str, flow: np.ndarray, times: np.ndarray, timezone: str) -> np.ndarray:
    """A measured flow with its short gaps interpolated, since a pattern can hold none."""
    known = np.flatnonzero(~np.isnan(flow))
    edges = np.concatenate([[-1], known, [len(flow)]])
    missing = (np.diff(edges) - 1) * SLOT
    if missing.max() > LONGEST_GAP or not len(known):
        since = moment_of(int(times[edges[missing.argmax()] + 1]), timezone)
        raise NotReady(
            f"Zone {name!r} has no measured flow for {missing.max() // MINUTE} minutes from "
            f"{since:%Y-%m-%d %H:%M}, and a pattern can hold no gap. Choose other days."
        )
    return np.interp(np.arange(len(flow)), known, flow[known])


def _clock_changes(times: np.ndarray, timezone: str) -> Iterator[str]:
    shifts = np.diff(local_time(times, timezone) - times)
    for at in np.flatnonzero(shifts):
        day = moment_of(int(times[at + 1]), timezone).date()
        yield (
            f";The clock goes {'forward' if shifts[at] > 0 else 'back'} by "
            f"{abs(shifts[at]) // MINUTE} minutes on {day}, "
            f"{(at + 1) * SLOT / HOUR:g} hours in. The multipliers run on in elapsed time."
        )
