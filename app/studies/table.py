"""From a table as it was read to the rows of a study, or to a message that names the column."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from app.core.errors import BadInput, TooLarge
from app.studies import columns
from app.studies.options import MAX_FACTORS, MAX_HORIZON, MAX_ROWS, Options, bounds, scenarios

MONTHS = 12
MIN_TRAINING_ROWS = 6
MIN_HELD_OUT, HELD_OUT_ONE_IN = 2, 5  # rows, unless the user says where the test starts
SHOWN_VALUES, SAMPLED_ROWS = 10, 50  # in a message; and in the search for the time column


@dataclass(frozen=True)
class Rows:
    """Consecutive years or months. Both frames have the same `PeriodIndex`."""

    targets: pd.DataFrame
    factors: pd.DataFrame

    def __len__(self) -> int:
        return len(self.targets)

    def __getitem__(self, span: slice) -> Self:
        return type(self)(self.targets.iloc[span], self.factors.iloc[span])

    def using(self, factors: list[str]) -> Self:
        return type(self)(self.targets, self.factors[factors])

    @property
    def periods(self) -> pd.PeriodIndex:
        return pd.PeriodIndex(self.targets.index)

    @property
    def monthly(self) -> bool:
        return self.periods.freqstr == "M"

    def next_periods(self, count: int) -> pd.PeriodIndex:
        return pd.period_range(self.periods[-1] + 1, periods=count)

    def recency(self, half_life: float) -> np.ndarray:
        """Each row's weight, halved for every `half_life` years of age."""
        years = np.arange(len(self))[::-1] / (MONTHS if self.monthly else 1)
        return 0.5 ** (years / half_life)

    def floored(self, targets: np.ndarray) -> np.ndarray:
        """A target that has never been negative is not predicted to be."""
        return np.maximum(targets, np.where((self.targets.to_numpy() >= 0).all(0), 0, -np.inf))


def seasons(periods: pd.PeriodIndex) -> np.ndarray:
    """The time of year as Fourier terms: (periods, 4) for months, and no columns for years."""
    harmonics = [1, 2] if periods.freqstr == "M" else []
    angle = np.outer(periods.month, harmonics) * 2 * np.pi / MONTHS
    return np.hstack([np.sin(angle), np.cos(angle)])


@dataclass(frozen=True)
class Table:
    time: str  # the name of the time column
    rows: Rows
    split: int  # the first held-out row
    futures: dict[str, pd.DataFrame]  # by scenario, the drivers ahead; NaN where none is given
    bounds: dict[str, tuple[float, float]]  # by driver
    notes: list[str]


def prepare(frame: pd.DataFrame, options: Options) -> Table:
    """Pick the rows and columns that the options name, and refuse what cannot be studied."""
    targets = list(dict.fromkeys(options.target))
    frame = columns.respelled(frame, [*targets, *options.factors, *filter(None, [options.time])])
    picks = [columns.assignment(condition, frame.columns) for condition in options.where]
    frame = _picked(frame, picks)
    time = options.time or _time_column(frame.drop(columns=targets))
    if clash := [name for name in targets if name in (time, *options.factors)]:
        raise BadInput(f"Column '{clash[0]}' is a target: it cannot be a factor or the time too.")
    frame = _in_order(frame, time)
    others = frame.drop(columns=[time, *targets, *dict(picks)])
    candidates = options.factors or [
        name for name in others.columns if columns.is_number_column(others[name])
    ]
    # Sorted, so that the same random weights meet the same columns in whatever order they come.
    factors = sorted(dict.fromkeys(candidates), key=columns.folded)
    if len(factors) > MAX_FACTORS:
        raise TooLarge(f"A study takes {MAX_FACTORS} factors, not {len(factors)}: use --factors.")
    values = pd.DataFrame({name: columns.numbers(frame[name]) for name in targets + factors})

    # Rows after the targets' last values give the drivers' future.
    known = values.loc[: values[targets].last_valid_index()]
    columns.check_filled(known)
    split = _split(pd.PeriodIndex(known.index), time, options)
    constant = [name for name in known.columns if known[name].iloc[:split].nunique() == 1]
    if flat := [name for name in targets if name in constant]:
        raise BadInput(f"Column '{flat[0]}' is constant in the training rows: nothing to learn.")
    rows = Rows(known[targets], known[factors].drop(columns=constant))
    given = values[rows.factors.columns].interpolate(limit_area="inside").iloc[len(known) :]
    horizon = min(len(given), MAX_HORIZON) if options.horizon is None else options.horizon
    notes = [
        f"Column '{name}' is constant in the training rows, and left out." for name in constant
    ]
    if len(given):
        notes.append(f"Rows from {given.index[0]} have no target: they give the drivers' future.")
    if not options.factors:
        skipped = others.columns.difference(factors)
        notes += [f"Column '{name}' holds no numbers, and is left out." for name in skipped]
    future = given.reindex(rows.next_periods(horizon))
    futures = scenarios(rows.factors.iloc[-1], future, options.scenario)
    return Table(time, rows, split, futures, bounds(rows.factors, options.bound), notes)


def _picked(frame: pd.DataFrame, picks: list[tuple[str, str]]) -> pd.DataFrame:
    for name, value in picks:
        cells = frame[name].map(columns.text)
        # The reader makes 7 of a code such as 007.
        number = pd.to_numeric(frame[name], errors="coerce")
        frame = frame[(cells == value) | (number == pd.to_numeric(value, errors="coerce"))]
        if frame.empty:
            some = ", ".join(cells.unique()[:SHOWN_VALUES])
            raise BadInput(f"No row has '{value}' in column '{name}'. Its values include: {some}.")
    return frame


def _time_column(frame: pd.DataFrame) -> str:
    """The first that holds mostly periods."""
    for name in frame.columns[: MAX_FACTORS + 1]:
        if columns.dates(frame[name].head(SAMPLED_ROWS)).notna().mean() > 0.5:
            return name
    raise BadInput("No column holds years or months, such as 2009 or 2009-03. Name it with --time.")


def _in_order(frame: pd.DataFrame, time: str) -> pd.DataFrame:
    if not 0 < len(frame) <= MAX_ROWS:
        raise (TooLarge if len(frame) else BadInput)(
            f"Column '{time}' has {len(frame):,} rows; a study takes {MIN_TRAINING_ROWS + 1} to "
            f"{MAX_ROWS:,}. If the table holds several places, pick one with --where COLUMN=VALUE."
        )
    frame = frame.set_axis(columns.periods(frame[time])).sort_index()
    index = pd.PeriodIndex(frame.index)
    if index.has_duplicates:
        raise BadInput(
            f"Column '{time}' holds {index[index.duplicated()][0]} more than once. A study takes "
            "one row a year or a month: pick one place with --where COLUMN=VALUE, or write a "
            "month and its year in one column, as 2009-03."
        )
    if len(missing := pd.period_range(index[0], index[-1]).difference(index)):
        raise BadInput(
            f"Column '{time}' has a gap: there is no row for {missing[0]}. "
            "A study needs every year, or every month, from the first to the last."
        )
    return frame


def _split(index: pd.PeriodIndex, time: str, options: Options) -> int:
    """The number of training rows."""
    fewest = MIN_TRAINING_ROWS + options.lags
    if len(index) <= fewest:
        raise BadInput(
            f"Too few rows: column '{options.target[0]}' has {len(index)} values. "
            f"A study needs {fewest} to train on and one more to test."
        )
    if options.test_from is None:
        return max(fewest, len(index) - max(MIN_HELD_OUT, len(index) // HELD_OUT_ONE_IN))
    split = columns.rows_before(options.test_from, index)
    if not fewest <= split < len(index):
        raise BadInput(
            f"Testing from {options.test_from} leaves too few rows of column '{time}': {split} to "
            f"train on and {len(index) - split} to test. Choose {index[fewest]} to {index[-1]}."
        )
    return split
