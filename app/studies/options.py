"""What a user may ask of a study: its method, and scenarios and bounds for its drivers."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
from pydantic import BaseModel, ConfigDict, Field

from app.core.errors import BadInput, TooLarge
from app.studies import recipes
from app.studies.columns import LARGEST, assignment

MAX_ROWS, MAX_FACTORS, MAX_TARGETS, MAX_HORIZON, MAX_SCENARIOS = 1200, 40, 8, 120, 10
MAX_GROWTH = 0.5  # of a driver in a scenario, per period
BASE = "base"  # the scenario that every study has
SHARE = re.compile(r"[%％]|比重|占比|(?<![a-z])(share|percent|pct)", re.IGNORECASE)


class Options(BaseModel):
    """The command line and the API share these names."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    target: list[str] = Field(min_length=1, max_length=MAX_TARGETS)
    time: str | None = None
    where: list[str] = Field([], description="COLUMN=VALUE")
    factors: list[str] = []
    test_from: str | None = Field(None, description="The first held-out period: 2009 or 2021-01")
    horizon: int | None = Field(None, ge=0, le=MAX_HORIZON)
    recipe: recipes.RecipeName | None = None
    select: recipes.Select | None = None
    start: recipes.Start | None = None
    train: recipes.Train | None = None
    form: recipes.Form | None = None
    hidden: int | None = Field(None, ge=1, le=30)
    lags: int = Field(0, ge=0, le=12)
    scenario: list[str] = Field([], description="NAME:COLUMN=2% or NAME:COLUMN=V1;V2;...")
    bound: list[str] = Field([], description="COLUMN=LOW:HIGH")
    seed: int = Field(0, ge=0, lt=2**32)
    encoding: str = "utf-8"

    def method(self) -> tuple[str, dict[str, recipes.Recipe]]:
        """The method's name and its recipes. A part replaces that of the recipe, or of plain BP."""
        parts = self.model_dump(include={"start", "train", "form", "hidden"}, exclude_defaults=True)
        changes = self.model_dump(include={"select", "lags"}, exclude_defaults=True) | parts
        name: str = self.recipe or ("BP" if parts else "default")
        if changes:
            name += f" ({', '.join(f'{part} {value}' for part, value in changes.items())})"
        if not (self.recipe or parts):
            return name, {key: replace(each, **changes) for key, each in recipes.DEFAULT.items()}
        recipe = replace(recipes.RECIPES[self.recipe] if self.recipe else recipes.PLAIN, **changes)
        if recipe.hidden is None and recipe.start != "ga":
            raise BadInput("Only the GA picks the hidden size: give one with --hidden.")
        return name, {name: recipe}


def bounds(factors: pd.DataFrame, given: list[str]) -> dict[str, tuple[float, float]]:
    """Each driver's lowest and highest future value, with the user's COLUMN=LOW:HIGH applied.

    A driver that was never negative stays so; a share stays at or under the whole.
    """
    limits = {}
    for name in factors.columns:
        low, high = factors[name].min(), factors[name].max()
        share = SHARE.search(name) and low >= 0 and high <= 100
        whole = 1.0 if high <= 1 and "%" not in name else 100.0
        limits[name] = (0.0 if low >= 0 else -np.inf, whole if share else np.inf)
    for words in given:
        name, span = assignment(words, factors.columns, "factor")
        ends = span.split(":")
        pairs = zip(ends, limits[name], strict=False)
        limit = [_number(end, words) if end else kept for end, kept in pairs]
        if len(ends) != 2 or limit[0] > limit[1]:
            raise BadInput(f"'{words}' should have the form COLUMN=LOW:HIGH, as in share=0:100.")
        limits[name] = limit[0], limit[1]
    return limits


def scenarios(latest: pd.Series, future: pd.DataFrame, given: list[str]) -> dict[str, pd.DataFrame]:
    """The drivers over the horizon, for each scenario. NaN is left to the projection.

    Growth starts from the drivers' `latest` values. What a scenario does not set is as in the
    base: the table's own `future`, which the user may override too.
    """
    horizon = len(future)
    if given and not horizon:
        raise BadInput("A scenario needs periods to forecast: add --horizon.")
    changes: dict[str, dict[str, np.ndarray]] = {BASE: {}}
    for words in given:
        scenario, colon, rest = words.partition(":")
        if not (scenario and colon):
            raise BadInput(f"'{words}' should have the form NAME:COLUMN=2% or NAME:COLUMN=V1;V2.")
        name, path = assignment(rest, future.columns, "factor")
        if path.endswith("%"):
            growth = _number(path[:-1], words) / 100
            if not -1 <= growth <= MAX_GROWTH:
                raise BadInput(
                    f"'{words}': growth per period must be from -100% to {MAX_GROWTH:.0%}."
                )
            values = latest[name] * (1 + growth) ** np.arange(1, horizon + 1)
        else:
            values = np.array([_number(word, words) for word in path.split(";")])
            if len(values) != horizon:
                raise BadInput(f"'{words}' needs {horizon} values, one for each period ahead.")
        changes.setdefault(scenario, {})[name] = values
    if len(changes) > MAX_SCENARIOS + 1:
        raise TooLarge(f"A study takes up to {MAX_SCENARIOS} scenarios.")
    base = dict(future) | changes[BASE]
    return {scenario: pd.DataFrame(base | own, future.index) for scenario, own in changes.items()}


def _number(word: str, within: str) -> float:
    number = float(pd.to_numeric(word, errors="coerce"))
    if not abs(number) < LARGEST:
        raise BadInput(f"'{word}' in '{within}' is not a number such as 2.5.")
    return number
