"""The parts of a study, and the published ways to combine them."""

import math
from dataclasses import dataclass, replace
from typing import Literal

Select = Literal["gra", "lasso", "given"]
Start = Literal["random", "ga", "mea"]
Train = Literal["gradient", "lm"]
Form = Literal["levels", "changes"]
RecipeName = Literal["gra-mea-bp", "ga-bp", "lm-bp", "lasso-ga-bp"]

MIN_GRADE = 0.75  # GRA keeps the factors above it


@dataclass(frozen=True)
class Recipe:
    """How to select factors and fit a network. The defaults are plain BP."""

    select: Select = "given"
    start: Start = "random"
    train: Train = "gradient"
    form: Form = "levels"
    hidden: int | None = 12  # None leaves it to the GA
    lags: int = 0
    epochs: int = 1000
    goal: float = 0.0  # the mean squared error, in scaled units, at which LM stops
    decay: float = 0.0  # weight decay in gradient training; above zero, it adds a linear path
    half_life: float = math.inf  # for gradient training: years in which a row's weight halves
    keep_drift: bool = True  # on changes: learn only departures from the mean change
    span: int = 1  # on changes: rows summed in training, so that a one-year blip counts for less
    prior: float = 1.0  # its share among a blend's trends, were all backtest errors equal


PLAIN = Recipe()
RECIPES: dict[RecipeName, Recipe] = {
    "gra-mea-bp": Recipe(select="gra", start="mea"),
    "ga-bp": Recipe(start="ga", hidden=None),
    "lm-bp": Recipe(train="lm", goal=1e-6),
    "lasso-ga-bp": Recipe("lasso", start="ga", train="lm", hidden=10, goal=1e-3, epochs=2000),
}

# The default blends these with simple rules. Heavy decay suits the usual case, few noisy rows.
# The last two can win a short backtest by luck, so they must win it by far.
_MEMBER = Recipe(form="changes", hidden=4, epochs=200, half_life=15)
DEFAULT = {
    "BP on changes, with drift": replace(_MEMBER, decay=50, span=4),
    "BP on changes, damped": replace(_MEMBER, decay=60, half_life=3, keep_drift=False),
    "BP on changes, light decay": replace(_MEMBER, decay=3, prior=0.02),
    "BP on levels": replace(_MEMBER, form="levels", epochs=300, decay=0.1, prior=0.02),
}
