"""How users describe reservoirs and tariffs."""

from datetime import datetime
from typing import Annotated, Literal, Self, get_args

from pydantic import (
    AfterValidator,
    BeforeValidator,
    ConfigDict,
    Discriminator,
    Field,
    StringConstraints,
    Tag,
    model_validator,
)

from app.core.errors import BadInput
from app.core.time import HOUR, MINUTE, Duration
from app.core.units import canonical
from app.service.catalog.schemas import Name, Schema, Timezone
from app.supply.tariff import Weekly

Weekday = Literal["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]
WEEKDAYS: tuple[Weekday, ...] = get_args(Weekday)
MAX_PRICE = 1e9

Clock = Annotated[
    str,
    StringConstraints(pattern=r"^(([01]?[0-9]|2[0-3]):[0-5][0-9]|24:00)$"),
    Field(examples=["07:00"]),
]
Price = Annotated[float, Field(ge=-MAX_PRICE, le=MAX_PRICE, description="Of a kWh.")]
Flow = Annotated[float, Field(ge=0, le=1e9, description="In the reservoir's unit.")]
Level = Annotated[float, Field(ge=-1e4, le=1e4, description="In m, as the level meter reads.")]


def _lower(sent: object) -> object:
    return sent.lower() if isinstance(sent, str) else sent


def _after_midnight(clock: str) -> Duration:
    hours, minutes = map(int, clock.split(":"))
    return hours * HOUR + minutes * MINUTE


class Hours(Schema):
    """Hours of every week. If they pass midnight, `days` are those on which they begin."""

    model_config = ConfigDict(serialize_by_alias=True)

    days: list[Annotated[Weekday, BeforeValidator(_lower)]] = Field(
        list(WEEKDAYS), min_length=1, max_length=7
    )
    from_: Clock = Field(alias="from")
    to: Clock

    def weekly(self) -> Weekly:
        days = tuple(map(WEEKDAYS.index, self.days))
        return Weekly(days, _after_midnight(self.from_), _after_midnight(self.to))


class TariffPeriod(Hours):
    price: Price


class TariffSettings(Schema):
    timezone: Timezone = Field(examples=["Europe/Rome"])
    currency: Name = Field(examples=["EUR"])
    price: Annotated[Price, Field(description="Of a kWh, outside the periods and dated prices.")]
    periods: list[TariffPeriod] = Field(
        [], max_length=200, description="Where they overlap, the later one holds."
    )


class Outage(Schema):
    """Times without an offset are on the reservoir's clock."""

    start: datetime
    end: datetime

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if bool(self.start.tzinfo) != bool(self.end.tzinfo):
            raise BadInput("Give both `start` and `end` an offset, or neither.")
        if self.end <= self.start:
            raise BadInput("The period's end must be after its start.")
        return self


def _kind_of_period(sent: object) -> str:
    dated = "start" in sent or "end" in sent if isinstance(sent, dict) else isinstance(sent, Outage)
    return "dated" if dated else "weekly"


_Period = Annotated[Outage, Tag("dated")] | Annotated[Hours, Tag("weekly")]
Unavailable = Annotated[
    list[Annotated[_Period, Discriminator(_kind_of_period)]], Field(max_length=100)
]


class Mode(Schema):
    flow: Annotated[Flow, Field(ge=1e-6)]
    power: float = Field(ge=0, le=1e6, description="In kW.")
    pumps: list[Name] | None = Field(
        None,
        min_length=1,
        max_length=12,
        description="Those that run. By default each mode, in order of flow, adds one.",
    )
    unavailable: Unavailable = Field([])


class Range(Schema):
    min_flow: Flow
    max_flow: Annotated[Flow, Field(ge=1e-6)]
    power: float | None = Field(None, ge=0, le=1e6, description="In kW, at `max_flow`.")
    unavailable: Unavailable = Field([])

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.max_flow < self.min_flow:
            raise BadInput("`max_flow` is below `min_flow`.")
        return self


class ReservoirSettings(Schema):
    model_config = ConfigDict(
        json_schema_extra={
            "examples": [
                {
                    "zones": ["north"],
                    "level_meter": "hill-level",
                    "area": 400,
                    "min_level": 1.5,
                    "max_level": 4.5,
                    "unit": "L/s",
                    "modes": [{"flow": 50, "power": 72}, {"flow": 88, "power": 144}],
                }
            ]
        }
    )

    zones: list[Name] = Field(max_length=50, description="Those that draw from it.")
    level_meter: Name
    inflow_meter: Name | None = Field(None, description="Without it, the level's rise tells.")
    area: float = Field(ge=0.01, le=1e7, description="In m2.")
    min_level: Level
    max_level: Level
    unit: Annotated[Name, AfterValidator(canonical)] = Field(description="Of its flows.")
    timezone: Timezone | None = Field(None, description="By default that of its first zone.")
    tariff: Name | None = None
    source: Name | None = Field(None, description="The reservoir that its pumps draw from.")
    modes: list[Mode] | None = Field(None, min_length=1, max_length=12)
    range: Range | None = None
    max_starts: int | None = Field(None, ge=1, le=24, description="Of all pumps, in a day.")
    warning_hours: float = Field(
        2, ge=0, le=48, description="Alert when the present inflow lasts for less than this."
    )
    follows_plan: bool = Field(
        False, description="The pumps follow the plan, so a start that is not yet due is no alert."
    )

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.max_level < self.min_level + 0.01:
            raise BadInput("`max_level` must be above `min_level`, by a centimetre at least.")
        if (self.modes is None) == (self.range is None):
            raise BadInput("Send either `modes`, for pumps that are on or off, or `range`.")
        if len(set(self.zones)) < len(self.zones):
            raise BadInput("`zones` names a zone twice.")
        if not self.zones and not self.timezone:
            raise BadInput("A reservoir without zones needs a `timezone`.")
        if self.level_meter == self.inflow_meter:
            raise BadInput("`level_meter` and `inflow_meter` must be two meters.")
        if self.max_starts and not (self.modes and self.inflow_meter):
            raise BadInput("`max_starts` needs `modes`, and an `inflow_meter` to count starts by.")
        return self

    @model_validator(mode="after")
    def _modes_differ(self) -> Self:
        modes = self.modes or []
        if len({mode.flow for mode in modes}) < len(modes):
            raise BadInput("Two modes have the same flow, so no meter tells them apart. Keep one.")
        if len({mode.pumps is None for mode in modes}) > 1:
            raise BadInput("Name the `pumps` of every mode, or of none.")
        return self

    @property
    def meters(self) -> list[str]:
        return [self.level_meter, *filter(None, [self.inflow_meter])]
