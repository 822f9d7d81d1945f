"""Refusing a table that would give one meter the rows of several series."""

import re
from collections.abc import Callable
from operator import itemgetter

import numpy as np
from pandas.util import hash_array

from app.core.errors import BadInput
from app.formats.batch import Batch, Question, shown
from app.formats.headers import role_of
from app.formats.limits import MANY
from app.formats.tables.column_mapping import ColumnMapping
from app.formats.tables.header_detection import Table, is_time, mostly
from app.formats.tables.sheet import Block
from app.formats.text import factorize

Read = Callable[[Block], Batch]

_SAMPLE_CELLS, _FEWEST_ROWS = 20_000, 50
_MOST_TRIED = 10  # columns that may name series
_SERIAL_NUMBER = re.compile(r"\d{5,}")


class TimeSample:
    """All the rows of some times, however far apart they stand: a bottom-k sketch.

    It keeps the rows whose times hash lowest, which in a small file is every row.
    """

    def __init__(self, width: int) -> None:
        self.size = max(_FEWEST_ROWS, _SAMPLE_CELLS // width)
        self.hashes, self.block = np.zeros(0, np.int64), Block(np.zeros(0, np.int64), [[]] * width)

    def feed(self, block: Block, times: list[str]) -> None:
        hashes = hash_array(np.array(times, object)).view(np.int64)
        hashes, lines = np.append(self.hashes, hashes), np.append(self.block.lines, block.lines)
        columns = [kept + block.column(place) for place, kept in enumerate(self.block.columns)]
        if len(lines) > self.size:
            rows = np.sort(np.argsort(hashes, kind="stable")[: self.size])
            hashes, lines = hashes[rows], lines[rows]
            columns = list(map(list, map(itemgetter(*rows.tolist()), columns)))
        self.hashes, self.block = hashes, Block(lines, columns)


def refuse_overwriting(read: Read, sample: Block, table: Table, mapping: ColumnMapping) -> None:
    """Refuse many rows that overwrite others, and name the column that tells them apart."""
    names = mapping.name_cells(sample)
    times = (table.time_cells(sample, place) for place in mapping.time_columns)
    if all(len(set(zip(names, cells, strict=True))) == len(names) for cells in times):
        return
    batch = read(sample)
    if len(clashes := batch.row[batch.overwritten()]) <= MANY * len(batch.time):
        return
    pairs = np.searchsorted(sample.lines, np.unique(clashes, axis=0))
    telling = {}
    for place, (title, role) in mapping.account(table).items():
        cells = np.array(sample.column(place), object)
        is_timelike = role_of(title) == "time" or mostly(is_time, cells.tolist())
        may_tell = role == "ignored" or (role == "value" and len(mapping.values) > 1)
        if may_tell and (cells[pairs[:, 0]] != cells[pairs[:, 1]]).mean() >= 1 / 2:
            telling[title] = (not is_timelike, role == "value", len(set(cells)))
    first, second = sample.lines[pairs[0]]
    doubt = f"Rows give one meter different values at one time, as lines {first} and {second} do."
    if len(pairs) == 1 and not (telling and len(pairs) * 2 == len(sample.lines)):
        return  # a stray duplicate
    if not telling:
        raise BadInput(f"{doubt} Give each row its own time of day, or a column of meters' names.")
    title = min(telling, key=telling.__getitem__)
    doubt += f" The column {shown(title)} tells them apart."
    if telling[title][0]:
        raise _which_names(doubt, title, table, mapping)
    choices = [*map(table.title, table.time_columns), title]
    raise Question(f"{doubt} Which columns hold the times?", "time_columns", choices)


def refuse_interleaving(read: Read, sample: Block, table: Table, mapping: ColumnMapping) -> None:
    """Refuse series that do not overwrite each other only because their clocks differ."""
    labels = [
        place
        for place, (_, role) in mapping.account(table).items()
        if role in ("ignored", "value") and _may_label(sample.column(place), role)
    ]
    for place in labels[:_MOST_TRIED]:
        # In a sparse sample, a pump's state would seem to change with every row.
        changes = np.count_nonzero(np.diff(factorize(sample.column(place))[1]))
        block = sample if changes < MANY * len(sample.lines) else next(table.data.blocks())
        batch, (_, label) = read(block), factorize(block.column(place))
        title, label = table.title(place), label[np.searchsorted(block.lines, batch.row)]
        if batch.interleaves(label, is_name=role_of(title) == "meter"):
            doubt = f"A meter's rows alternate between series, which {shown(title)} tells apart."
            advice = "If they are one series, give the columns to take."
            raise _which_names(f"{doubt} {advice}", title, table, mapping)


def _may_label(cells: list[str], role: str) -> bool:
    """Whether the cells are a few names, or in a column of values a few serial numbers."""
    if role == "value" and not mostly(_SERIAL_NUMBER.fullmatch, cells[:_FEWEST_ROWS]):
        return False
    return 1 < len(set(cells)) < len(cells) / 2 and not mostly(is_time, cells)


def _which_names(doubt: str, title: str, table: Table, mapping: ColumnMapping) -> Question:
    choices = [*map(table.title, mapping.name_columns), title]
    return Question(f"{doubt} Which columns name the meters?", "name_columns", choices)
