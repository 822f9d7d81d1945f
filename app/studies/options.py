"""What a user may ask of a study. The command line and the API share these names."""

from dataclasses import replace
from typing import Any

from pydantic import BaseModel, ConfigDict, Field

from app.core.errors import BadInput
from app.studies.recipes import (
    DEFAULT,
    PLAIN,
    RECIPES,
    Form,
    Recipe,
    RecipeName,
    Select,
    Start,
    Train,
)

MOST_ROWS, MOST_FACTORS, MOST_TARGETS, MOST_HORIZON, MOST_SCENARIOS = 1200, 40, 8, 120, 10


class Options(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    target: list[str] = Field(min_length=1, max_length=MOST_TARGETS)
    time: str | None = None
    where: list[str] = Field([], description="COLUMN=VALUE")
    factors: list[str] = []
    test_from: str | None = Field(None, description="The first held-out period: 2009 or 2021-01")
    horizon: int | None = Field(None, ge=0, le=MOST_HORIZON)
    recipe: RecipeName | None = None
    select: Select | None = None
    start: Start | None = None
    train: Train | None = None
    form: Form | None = None
    hidden: int | None = Field(None, ge=1, le=30)
    lags: int = Field(0, ge=0, le=12)
    scenario: list[str] = Field([], description="NAME:COLUMN=2% or NAME:COLUMN=V1;V2;...")
    bound: list[str] = Field([], description="COLUMN=LOW:HIGH")
    seed: int = Field(0, ge=0, lt=2**32)
    encoding: str = "utf-8"

    def method(self) -> tuple[str, dict[str, Recipe]]:
        """The method's name and its recipes. A part replaces that of the recipe, or of plain BP."""
        parts = self._given("start", "train", "form", "hidden")
        common = self._given("select", "lags")
        name: str = self.recipe or ("BP" if parts else "default")
        if changed := ", ".join(f"{part} {value}" for part, value in (common | parts).items()):
            name += f" ({changed})"
        if not (self.recipe or parts):
            return name, {member: replace(recipe, **common) for member, recipe in DEFAULT.items()}
        recipe = replace(RECIPES[self.recipe] if self.recipe else PLAIN, **common, **parts)
        if recipe.hidden is None and recipe.start != "ga":
            raise BadInput("Only the GA picks the hidden size: give one with --hidden.")
        return name, {name: recipe}

    def _given(self, *names: str) -> dict[str, Any]:
        return {name: getattr(self, name) for name in names if getattr(self, name)}
