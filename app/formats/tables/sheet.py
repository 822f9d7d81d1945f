"""A grid of text cells, whichever kind of file held it."""

import math
from collections.abc import Callable, Iterable, Iterator
from itertools import zip_longest
from typing import NamedTuple

import numpy as np

from app.core.errors import TooLarge
from app.formats.limits import MAX_COLUMNS

Row = tuple[int, list[str]]  # its line, counted from 1, and its cells

_BLOCK_CELLS = 50_000
_FEWEST_ROWS = 20  # that a sample holds, however wide they are


class Block(NamedTuple):
    """Some rows, as columns of equal length. No cell holds a line feed."""

    lines: np.ndarray
    columns: list[list[str]]

    def column(self, place: int) -> list[str]:
        return self.columns[place] if place < len(self.columns) else [""] * len(self.lines)

    def take(self, rows: slice) -> "Block":
        return Block(self.lines[rows], [column[rows] for column in self.columns])

    def rows(self) -> Iterator[Row]:
        for line, *cells in zip(self.lines.tolist(), *self.columns, strict=True):
            yield line, [cell.strip() for cell in cells]


class Sheet(NamedTuple):
    blocks: Callable[[], Iterator[Block]]  # each call starts from the top
    separator: str = ""

    def below(self, line: int) -> "Sheet":
        def blocks() -> Iterator[Block]:
            for block in self.blocks():
                if skip := int(np.searchsorted(block.lines, line, "right")):
                    block = block.take(slice(skip, None))
                if len(block.lines):
                    yield block

        return Sheet(blocks, self.separator)

    def rows(self, count: int, cells: float = math.inf) -> list[Row]:
        """The first rows that hold anything, all of one width. Wide rows stop at `cells`."""
        rows: list[Row] = []
        for row in (row for block in self.blocks() for row in block.rows() if any(row[1])):
            rows.append(row)
            if len(rows) >= min(count, max(_FEWEST_ROWS, cells / len(row[1]))):
                break
        width = max((len(cells) for _, cells in rows), default=0)
        return [(line, cells + [""] * (width - len(cells))) for line, cells in rows]


def check_width(width: int) -> None:
    if width > MAX_COLUMNS:
        raise TooLarge(f"A row has more than {MAX_COLUMNS:,} cells. Split the file by columns.")


def blocks_of(rows: Iterable[Row]) -> Iterator[Block]:
    lines: list[int] = []
    held: list[list[str]] = []
    width = 1
    for line, cells in rows:
        if len(cells) > width:
            check_width(width := len(cells))
        if len(held) * width > _BLOCK_CELLS:
            yield _block(lines, held)
            lines, held, width = [], [], len(cells)
        if cells:
            lines.append(line)
            held.append(cells)
    if held:
        yield _block(lines, held)


def _block(lines: list[int], rows: list[list[str]]) -> Block:
    return Block(np.array(lines), [list(column) for column in zip_longest(*rows, fillvalue="")])
