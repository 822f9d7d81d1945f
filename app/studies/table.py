"""From a table as it was read to the rows of a study, or to a message that names the column."""

from dataclasses import dataclass

import pandas as pd

from app.core.errors import BadInput, TooLarge
from app.studies.columns import (
    assignment,
    check_filled,
    folded,
    is_number_column,
    numbers,
    respelled,
)
from app.studies.options import MOST_FACTORS, MOST_HORIZON, MOST_ROWS, Options
from app.studies.periods import dates, periods, rows_before, text
from app.studies.rows import Rows

FEWEST_TRAINING_ROWS = 6


@dataclass(frozen=True)
class Table:
    time: str
    rows: Rows
    split: int  # the first held-out row
    future: pd.DataFrame  # the factors over the horizon; NaN where the user gave none
    notes: list[str]


def prepare(frame: pd.DataFrame, options: Options) -> Table:
    targets = list(dict.fromkeys(options.target))
    frame = respelled(frame, [*targets, *options.factors, *filter(None, [options.time])])
    picks = [assignment(condition, frame.columns) for condition in options.where]
    frame = _picked(frame, picks)
    time = options.time or _time_column(frame.drop(columns=targets))
    if clash := [name for name in targets if name in (time, *options.factors)]:
        raise BadInput(f"Column '{clash[0]}' is a target: it cannot be a factor or the time too.")
    frame = _in_order(frame, time)
    others = frame.drop(columns=[time, *targets, *dict(picks)])
    candidates = options.factors or [n for n in others.columns if is_number_column(others[n])]
    # Sorted, so that the same random weights meet the same columns in whatever order they come.
    factors = sorted(dict.fromkeys(candidates), key=folded)
    if len(factors) > MOST_FACTORS:
        raise TooLarge(f"A study takes {MOST_FACTORS} factors, not {len(factors)}: use --factors.")
    values = pd.DataFrame({name: numbers(frame[name]) for name in targets + factors})

    # Rows after the targets' last values give the drivers' future.
    known = values.loc[: values[targets].last_valid_index()]
    check_filled(known)
    split = _split(pd.PeriodIndex(known.index), time, options)
    constant = [name for name in known.columns if known[name].iloc[:split].nunique() == 1]
    if flat := [name for name in targets if name in constant]:
        raise BadInput(f"Column '{flat[0]}' is constant in the training rows: nothing to learn.")
    rows = Rows(known[targets], known[factors].drop(columns=constant))
    given = values[rows.factors.columns].interpolate(limit_area="inside").iloc[len(known) :]
    horizon = min(len(given), MOST_HORIZON) if options.horizon is None else options.horizon
    notes = [
        f"Column '{name}' is constant in the training rows, and left out." for name in constant
    ]
    if len(given):
        notes.append(f"Rows from {given.index[0]} have no target: they give the drivers' future.")
    if not options.factors:
        skipped = others.columns.difference(factors)
        notes += [f"Column '{name}' holds no numbers, and is left out." for name in skipped]
    return Table(time, rows, split, given.reindex(rows.next_periods(horizon)), notes)


def _picked(frame: pd.DataFrame, picks: list[tuple[str, str]]) -> pd.DataFrame:
    for name, value in picks:
        cells = frame[name].map(text)
        # The reader makes 7 of a code such as 007.
        number = pd.to_numeric(frame[name], errors="coerce")
        frame = frame[(cells == value) | (number == pd.to_numeric(value, errors="coerce"))]
        if frame.empty:
            some = ", ".join(cells.unique()[:10])
            raise BadInput(f"No row has '{value}' in column '{name}'. Its values include: {some}.")
    return frame


def _time_column(frame: pd.DataFrame) -> str:
    """The first that holds mostly periods."""
    for name in frame.columns[: MOST_FACTORS + 1]:
        if dates(frame[name].head(50)).notna().mean() > 0.5:
            return name
    raise BadInput("No column holds years or months, such as 2009 or 2009-03. Name it with --time.")


def _in_order(frame: pd.DataFrame, time: str) -> pd.DataFrame:
    if not 0 < len(frame) <= MOST_ROWS:
        raise (TooLarge if len(frame) else BadInput)(
            f"Column '{time}' has {len(frame):,} rows; a study takes {FEWEST_TRAINING_ROWS + 1} to "
            f"{MOST_ROWS:,}. If the table holds several places, pick one with --where COLUMN=VALUE."
        )
    frame = frame.set_axis(periods(frame[time])).sort_index()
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
    fewest = FEWEST_TRAINING_ROWS + options.lags
    if len(index) <= fewest:
        raise BadInput(
            f"Too few rows: column '{options.target[0]}' has {len(index)} values. "
            f"A study needs {fewest} to train on and one more to test."
        )
    if options.test_from is None:
        return max(fewest, len(index) - max(2, len(index) // 5))
    split = rows_before(options.test_from, index)
    if not fewest <= split < len(index):
        raise BadInput(
            f"Testing from {options.test_from} leaves too few rows of column '{time}': {split} to "
            f"train on and {len(index) - split} to test. Choose {index[fewest]} to {index[-1]}."
        )
    return split
