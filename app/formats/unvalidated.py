"""Readings as a reader found them, before the checks that all formats share."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from typing import Self, TypeVar

import numpy as np

from app.formats.batch import Rejection, Verdict, shown
from app.formats.limits import MAX_NAME
from app.formats.values.numbers import is_blank
from app.formats.values.quality import is_state, verdict_of

_COLUMNS = ("row", "meter", "time", "local", "value", "quality", "verdict", "present")
Key = TypeVar("Key", bound=Hashable)


@dataclass
class Draft:
    meters: list[str]
    row: np.ndarray
    meter: np.ndarray
    time: np.ndarray
    local: np.ndarray
    value: np.ndarray
    quality: np.ndarray
    verdict: np.ndarray
    # An empty cell or a bad value is no reading, but its time still shows the order of the rows.
    present: np.ndarray
    rejected: list[Rejection] = field(default_factory=list)

    def take(self, places: np.ndarray | slice) -> Self:
        return type(self)(self.meters, *(getattr(self, name)[places] for name in _COLUMNS))

    @classmethod
    def join(cls, drafts: Sequence[Self]) -> Self:
        """The drafts of one body share one list of meters."""
        columns = {name: np.concatenate([getattr(d, name) for d in drafts]) for name in _COLUMNS}
        rejected = [rejection for draft in drafts for rejection in draft.rejected]
        return cls(drafts[-1].meters, **columns, rejected=rejected)

    def reject(self, wrong: np.ndarray, reason: str | Callable[[int], str]) -> None:
        for place in np.flatnonzero(wrong & self.present).tolist():
            self.drop(place, reason if isinstance(reason, str) else reason(place))

    def drop(self, place: int, reason: str) -> None:
        if self.present[place]:
            self.rejected.append(Rejection(int(self.row[place]), reason))
            self.present[place] = False

    def read_text(self, place: int, text: str) -> None:
        """Take text that stands where a number would: nothing, a state, or a mistake."""
        if is_blank(text):
            self.present[place] = False
        elif is_state(text.strip()):
            self.read_state(place, text.strip())
        else:
            self.drop(place, self.not_a_number(place, text))

    def not_a_number(self, place: int, sent: object) -> str:
        meter = self.meters[self.meter[place]]
        return f"the value {shown(sent)} of {shown(meter)} is not a finite number"

    def read_state(self, place: int, state: str | None) -> None:
        self.value[place], self.verdict[place] = np.nan, Verdict.BAD
        if state and not fault_of(state):
            self.quality[place] = state

    def read_qualities(
        self,
        codes: Sequence[str | None],
        places: slice = slice(None),
        judge: Callable[[str | None], Verdict] = verdict_of,
    ) -> None:
        distinct, code = numbered(codes)
        texts = [(text or "").strip() or None for text in distinct]
        faults = [text and fault_of(text) for text in texts]
        verdicts = [0 if fault else judge(t) for t, fault in zip(texts, faults, strict=True)]
        self.quality[places] = np.array(texts, object)[code]
        self.verdict[places] = np.array(verdicts, np.int8)[code]
        if any(faults):
            for place, number in zip(range(len(self.row))[places], code.tolist(), strict=True):
                if faults[number]:
                    self.drop(place, f"the quality {faults[number]}")


def drafted(
    meters: list[str],
    row: np.ndarray,
    meter: np.ndarray,
    time: np.ndarray,
    local: np.ndarray,
    value: np.ndarray,
) -> Draft:
    """A draft of good readings with no quality code."""
    quality, verdict = np.empty(len(row), object), np.full(len(row), Verdict.GOOD, np.int8)
    return Draft(meters, row, meter, time, local, value, quality, verdict, np.ones(len(row), bool))


def numbered(keys: Sequence[Key]) -> tuple[list[Key], np.ndarray]:
    """The distinct keys, and each key's place among them."""
    distinct = list(dict.fromkeys(keys))
    if len(distinct) == 1:
        return distinct, np.zeros(len(keys), np.intp)
    if len(distinct) == len(keys):
        return distinct, np.arange(len(keys))
    places = {key: place for place, key in enumerate(distinct)}
    return distinct, np.fromiter(map(places.__getitem__, keys), np.intp, len(keys))


def fault_of(text: str) -> str | None:
    """Why a name or a quality code cannot be stored."""
    if not text:
        return "is missing"
    if len(text) > MAX_NAME:
        return f"is longer than {MAX_NAME} characters"
    if not text.isprintable() and any(c == "\0" or "\ud800" <= c <= "\udfff" for c in text):
        return "holds a NUL or a broken character"
    return None
