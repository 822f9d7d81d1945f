"""Long-range studies, from a file to a result."""

from collections.abc import Callable
from importlib.util import find_spec
from typing import Any, BinaryIO

import orjson

from app.core.errors import NotReady
from app.formats.tables.study_table import read_table
from app.studies.options import Options
from app.studies.table import Table, prepare

EXTRA = ("sklearn", "pmdarima", "statsmodels")


def read(source: BinaryIO, options: Options) -> Table:
    """Refuse whatever can be refused without training."""
    if not all(map(find_spec, EXTRA)):
        raise NotReady(
            "Studies need the 'studies' extra. In Diurnal's folder, run "
            "`uv sync --extra studies` or `pip install '.[studies]'`."
        )
    options.method()
    return prepare(read_table(source, encoding=options.encoding), options)


def run(
    table: Table, options: Options, progress: Callable[[int, int], None] = lambda *_: None
) -> dict[str, Any]:
    """The result, ready for JSON: a figure that is not defined is None."""
    from app.studies.study import run_study  # the service starts without the extra

    result = run_study(table, options, progress)
    return orjson.loads(orjson.dumps(result, option=orjson.OPT_SERIALIZE_NUMPY))
