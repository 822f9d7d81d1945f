"""Readings as any reader finds them, with what their sender states of them."""

from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from app.formats.batch import Account, Rejection, Verdict, shown
from app.formats.headers import SCALES, is_direction
from app.formats.limits import MAX_NAME
from app.formats.text import factorize, why_unstorable
from app.formats.values.numbers import is_blank, number_candidates
from app.formats.values.quality import QUALITY_RULES, is_state

_MOST_UNKNOWN_QUALITIES = 100  # that an account lists


@dataclass
class UnvalidatedReadings:
    """Columns as in a Batch. Each reading starts as good, with no quality code and no unit."""

    meters: list[str]
    row: np.ndarray
    meter: np.ndarray
    time: np.ndarray
    local: np.ndarray  # true where `time` is a local time
    timezone: np.ndarray  # objects: the zone that the sender stated for a local time, or None
    value: np.ndarray
    account: Account
    rejected: list[Rejection] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.quality, self.unit = np.empty(len(self.row), object), np.empty(len(self.row), object)
        self.verdict = np.full(len(self.row), Verdict.GOOD, np.int8)
        # An empty or bad value is no reading, but its time still shows the order of the rows.
        self.present = np.ones(len(self.row), bool)

    def columns(self, places: np.ndarray | slice = slice(None)) -> dict[str, np.ndarray]:
        return {name: c[places] for name, c in vars(self).items() if isinstance(c, np.ndarray)}

    def with_columns(self, columns: dict[str, np.ndarray]) -> Self:
        """Other readings of the same body, without the rejections."""
        other = copy(self)
        vars(other).update(columns, rejected=[])
        return other

    def rename(self, meters: list[str]) -> None:
        """Give each meter another name. Those that get the same name become one."""
        if meters != self.meters:
            self.meters, place = factorize(meters)
            self.meter = place[self.meter]

    def meter_at(self, place: int) -> str:
        return self.meters[self.meter[place]]

    def reject(self, wrong: np.ndarray, reason: str | Callable[[int], str]) -> None:
        """Reject the readings where `wrong` is true. The reason may depend on the place."""
        for place in np.flatnonzero(wrong & self.present).tolist():
            self.reject_one(place, reason if isinstance(reason, str) else reason(place))

    def reject_one(self, place: int, reason: str) -> None:
        if self.present[place]:
            self.rejected.append(Rejection(int(self.row[place]), reason))
            self.present[place] = False

    def not_a_number(self, place: int, sent: object) -> str:
        return f"the value {shown(sent)} of {shown(self.meter_at(place))} is not a finite number"

    def set_text(self, place: int, text: str) -> None:
        """Take text that stands where a number would: nothing, a state, or a mistake."""
        if is_blank(text):
            self.present[place] = False
        elif len(text) <= MAX_NAME and is_state(text.strip()):
            self.set_state(place, text.strip())
        else:
            self.reject_one(place, self.not_a_number(place, text))

    def set_state(self, place: int, state: str | None) -> None:
        self.value[place], self.verdict[place] = np.nan, Verdict.BAD
        if state and not why_unstorable(state):
            self.quality[place] = state

    def describe(
        self, role: str, cells: Sequence[str | None], code: np.ndarray, at: slice = slice(None)
    ) -> None:
        """Take what the sender states of the readings `at`: a unit, a time zone or a quality.

        The statements come factorized, as distinct cells and each reading's place among them.
        """
        texts = [(cell or "").strip() or None for cell in cells]
        if role in QUALITY_RULES:
            self._set_qualities(QUALITY_RULES[role], texts, code, at)
        elif role in SCALES:
            self._reject_stated([text and _why_scaled(text, role) for text in texts], code, at)
        else:
            stated = [None if is_blank(text or "") else text for text in texts]
            column, new = getattr(self, role)[at], np.array(stated, object)[code]
            np.copyto(column, new, where=~column.astype(bool))

    def _reject_stated(self, reasons: Sequence[str | None], code: np.ndarray, at: slice) -> None:
        """Reject the readings whose statement has a reason against it."""
        if any(reasons):
            for place, number in zip(range(len(self.row))[at], code.tolist(), strict=True):
                if reason := reasons[number]:
                    self.reject_one(place, reason)

    def _set_qualities(
        self,
        rule: Callable[[str], Verdict | None],
        texts: list[str | None],
        code: np.ndarray,
        at: slice,
    ) -> None:
        faults = [text and why_unstorable(text) for text in texts]
        self._reject_stated([fault and f"the quality {fault}" for fault in faults], code, at)
        words = [text for text, fault in zip(texts, faults, strict=True) if text and not fault]
        verdicts = {word: rule(word) for word in words}
        unknown = self.account.unknown_qualities
        new_words = [word for word in words if verdicts[word] is None]
        unknown.update(new_words[: _MOST_UNKNOWN_QUALITIES - len(unknown)])
        known = [verdicts.get(text or "") for text in texts]
        new = np.array([Verdict.GOOD if one is None else one for one in known], np.int8)[code]
        # Of several qualities a bad one stands, and a bare 0 gives way to one that is known.
        old, is_known = self.verdict[at], np.array([one is not None for one in known], bool)[code]
        stands = (new == Verdict.BAD) | (is_known & (old == Verdict.GOOD_IF_UA))
        stands = (stands | ~self.quality[at].astype(bool)) & (old != Verdict.BAD)
        np.copyto(self.quality[at], np.array(texts, object)[code], where=stands)
        np.copyto(old, new, where=stands)


def _why_scaled(scale: str, role: str) -> str | None:
    """Senders mean a factor, a power of ten or a count of decimals, applied already or not."""
    if is_direction(scale) and scale.lower().startswith("rev"):
        return "the flow is in reverse: send it as a negative value, without a direction"
    if set(number_candidates(scale.strip("x×* ")).values()) <= SCALES[role]:
        return None
    return f"the value may or may not be scaled by {shown(scale)}: send it scaled, without a scale"
