"""Query results as typed records: NamedTuples whose fields are the selected columns' names."""

from typing import TypeVar

from sqlalchemy import Result

Record = TypeVar("Record")


def all_of(record: type[Record], result: Result) -> list[Record]:
    return [record(**row) for row in result.mappings()]


def first_of(record: type[Record], result: Result) -> Record | None:
    row = result.mappings().first()
    return None if row is None else record(**row)


def one_of(record: type[Record], result: Result) -> Record:
    return record(**result.mappings().one())
