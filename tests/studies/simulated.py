"""Simulated tables, in which the truth is known."""

import numpy as np
import pandas as pd

from app.service import studies
from app.studies.options import Options
from app.studies.table import prepare


def town(years=24, seed=0):
    """Use follows the population, and has nothing to do with the rain."""
    rng = np.random.default_rng(seed)
    population = 100 * np.exp(rng.normal(0.03, 0.02, years).cumsum())
    return pd.DataFrame(
        {
            "year": 2000.0 + np.arange(years),
            "use": population * rng.normal(0.5, 0.001, years),
            "population": population,
            "rain": rng.uniform(200, 900, years),
        }
    )


def table(frame, **options):
    return prepare(frame, Options(**{"target": ["use"]} | options))


def study(frame, **options):
    options = Options(**{"target": ["use"]} | options)
    return studies.run(prepare(frame, options), options)


def column(records, key, **where):
    return [record[key] for record in records if where.items() <= record.items()]
