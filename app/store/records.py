"""Query results as typed records: NamedTuples whose fields are the selected columns' names."""

from collections.abc import Sequence
from typing import TypeVar

from sqlalchemy import Result

Record = TypeVar("Record")
Value = TypeVar("Value")

_IN_A_STATEMENT = 10_000  # either database refuses one with many more values


def all_of(record: type[Record], result: Result) -> list[Record]:
    return [record(**row) for row in result.mappings()]


def first_of(record: type[Record], result: Result) -> Record | None:
    row = result.mappings().first()
    return None if row is None else record(**row)


def one_of(record: type[Record], result: Result) -> Record:
    return record(**result.mappings().one())


def in_parts(values: Sequence[Value]) -> list[Sequence[Value]]:
    """Parts that are short enough for an IN clause."""
    return [values[at : at + _IN_A_STATEMENT] for at in range(0, len(values), _IN_A_STATEMENT)]
