"""How users describe zones and meters: what the API takes, and the database keeps."""

from datetime import date, timedelta
from typing import Annotated, Any, Literal, NamedTuple, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    StringConstraints,
    TypeAdapter,
    ValidationError,
    ValidationInfo,
    field_validator,
    model_validator,
)

from app.core.calendar import Calendar, check_has_subdivision, region_codes
from app.core.errors import BadInput, explain
from app.core.names import normal_name
from app.core.time import ALWAYS, Period, known_timezone, midnight
from app.core.units import canonical, to_m3h
from app.forecasting.model import Method
from app.formats.limits import MAX_NAME
from app.metering.zone_data import Kind, Meter, Stamp


def _not_zero(coefficient: float) -> float:
    if not coefficient:
        raise BadInput("A coefficient cannot be 0. Send 1 or -1, or leave the meter out.")
    return coefficient


def _normalised(name: object) -> object:
    return normal_name(name) if isinstance(name, str) else name


def _without_separators(group: str) -> str:
    if {",", ";"} & set(group):
        raise BadInput("A group's name cannot hold a comma or a semicolon, which separate groups.")
    return group


Timezone = Annotated[str, StringConstraints(max_length=64), AfterValidator(known_timezone)]
Name = Annotated[str, StringConstraints(min_length=1, max_length=MAX_NAME, pattern=r"^[^\x00]*$")]
NormalName = Annotated[Name, BeforeValidator(_normalised)]  # of a meter or a group
Group = Annotated[NormalName, AfterValidator(_without_separators)]
Note = Annotated[str, StringConstraints(max_length=2000, pattern=r"^[^\x00]*$")]
Coefficient = Annotated[float, Field(ge=-1e9, le=1e9), AfterValidator(_not_zero)]
Day = Annotated[date, Field(ge=date(1900, 1, 1), le=date(2200, 1, 1))]
Region = Annotated[str, StringConstraints(max_length=64)]


class Difference(NamedTuple):
    field: str
    old: Any
    new: Any


class Schema(BaseModel):
    # A misspelt field must not pass for a default.
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, ser_json_timedelta="float")

    @model_validator(mode="before")
    @classmethod
    def _without_reply_fields(cls, sent: object) -> object:
        """So that what a GET gave can be changed and PUT back."""
        if not isinstance(sent, dict):
            return sent
        return {name: value for name, value in sent.items() if name not in ("id", "state")}

    def differences_from(self, old: Self | None) -> list[Difference]:
        """With nothing old to compare with, the fields that are not at their default."""
        before = old.model_dump(mode="json") if old else {}
        after = self.model_dump(mode="json", exclude_defaults=not old)
        changed = (field for field in after if before.get(field) != after[field])
        return [Difference(field, before.get(field), after[field]) for field in changed]


class MeterSettings(Schema):
    unit: Name = Field(examples=["m3/h"])
    kind: Kind = "flow"
    stamp: Stamp = Field("start", description="Which end of its interval a reading's time marks.")
    timezone: Timezone | None = Field(None, description="For times sent without an offset.")
    max_gap: timedelta | None = Field(
        None,
        ge=timedelta(seconds=1),
        le=timedelta(days=28),
        description="The longest silence that is not a gap: seconds, or ISO 8601 such as PT2H.",
    )
    on_change: bool = Field(False, description="The meter reports only when its value changes.")
    quality: Literal["da", "ua"] | None = Field(
        None, description="Which OPC codes it speaks: a bare 0 is bad in DA and good in UA."
    )

    @model_validator(mode="after")
    def _unit_suits_kind(self) -> Self:
        self.unit = canonical(self.unit, self.kind)
        return self

    def meter(self, name: str) -> Meter:
        max_gap = self.max_gap // timedelta(milliseconds=1) if self.max_gap else None
        return Meter(name, self.unit, self.kind, self.stamp, max_gap, self.on_change)


class Term(Schema):
    """A meter's part in a zone's demand, between two dates on the zone's clock."""

    model_config = ConfigDict(serialize_by_alias=True)

    coefficient: Coefficient = 1.0
    start: Day | None = Field(None, alias="from", description="Its first day in service.")
    until: Day | None = Field(None, description="Its first day out of service.")

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.start and self.until and self.until <= self.start:
            raise BadInput(f"`until` must be after `from`, and {self.until} is not.")
        return self

    def period(self, timezone: str) -> Period:
        return (
            midnight(self.start, timezone) if self.start else ALWAYS[0],
            midnight(self.until, timezone) if self.until else ALWAYS[1],
        )


_COEFFICIENT = TypeAdapter(Coefficient, config=ConfigDict(allow_inf_nan=False))


def _term(sent: object) -> Term | float:
    """Plain unless it has a date. A mistake gets the message of its own form, and not of both."""
    if not isinstance(sent, dict | Term):
        return _COEFFICIENT.validate_python(sent)
    term = Term.model_validate(sent)
    return term if term.start or term.until else term.coefficient


CoefficientOrTerm = Annotated[Coefficient | Term, BeforeValidator(_term)]


class ZoneSettings(Schema):
    model_config = ConfigDict(
        json_schema_extra={
            "examples": [{"timezone": "Europe/Rome", "unit": "L/s", "country": "IT"}]
        }
    )

    timezone: Timezone
    unit: Name = Field(description="Of its forecasts, and of meters that have none yet.")
    country: Region | None = Field(None, description="ISO 3166 code, for public holidays.")
    subdivision: Region | None = Field(None, description="Such as CA or US-CA.")
    latitude: float | None = Field(None, ge=-90, le=90, description="To fetch the weather.")
    longitude: float | None = Field(None, ge=-180, le=180)
    meters: dict[NormalName, CoefficientOrTerm] | None = Field(
        None,
        min_length=1,
        max_length=200,
        description="Each meter's coefficient: 1 in, -1 out, minus the area in m2 for a tank's "
        "level. With dates, it counts only between them. By default the meter with the zone's "
        "own id.",
    )
    method: Method = "default"
    sensitivity: float = Field(1, ge=0.25, le=4, description="Higher raises more flow alerts.")
    days_off: dict[date, Name] = Field({}, max_length=2000, description="Its own, with names.")
    working_days: list[date] = Field([], max_length=2000)
    groups: list[Group] = Field([], max_length=50, description="Such as a town or a works.")
    connections: int | None = Field(None, ge=1, le=10**8, description="Service connections.")
    mains_km: float | None = Field(None, gt=0, le=1e6, description="The length of its mains.")
    night_use: float | None = Field(
        None, ge=0, le=1e9, description="Customers' legitimate flow at night, in the zone's unit."
    )
    hour_day_factor: float | None = Field(
        None, ge=1, le=48, description="Hours of night leakage that make a day's. By default 24."
    )
    water_cost: float | None = Field(None, ge=0, le=1e9, description="Of a cubic metre.")

    @classmethod
    def stored(cls, settings: dict[str, Any]) -> Self:
        """As the database has them, which may be from before a subdivision was asked for."""
        return cls.model_validate(settings, context="stored")

    @field_validator("meters", mode="before")
    @classmethod
    def _distinct_meters(cls, meters: object) -> object:
        seen: dict[object, object] = {}
        for name in meters if isinstance(meters, dict) else ():
            if (first := seen.setdefault(_normalised(name), name)) != name:
                raise BadInput(f"{first!r} and {name!r} are the same meter. Keep one of them.")
        return meters

    @field_validator("groups")
    @classmethod
    def _distinct_groups(cls, groups: list[str]) -> list[str]:
        return list(dict.fromkeys(groups))

    @field_validator("unit")
    @classmethod
    def _flow_unit(cls, unit: str) -> str:
        return canonical(unit)

    @model_validator(mode="after")
    def _consistent(self, info: ValidationInfo) -> Self:
        if (self.latitude is None) != (self.longitude is None):
            raise BadInput("Send both latitude and longitude, or neither.")
        if both := self.days_off.keys() & set(self.working_days):
            raise BadInput(f"{min(both)} is in both days_off and working_days. Keep one of them.")
        self.country, self.subdivision = region_codes(self.country, self.subdivision)
        self.calendar()
        if info.context != "stored":
            check_has_subdivision(self.country, self.subdivision)
        return self

    def of_zone(self, name: str) -> Self:
        """With the default meter, which has the zone's own name."""
        return self if self.meters else self._with(meters={name: 1.0})

    def with_night_use_from(self, unit: str) -> Self:
        """Where `night_use` was stated in another unit than the zone's."""
        if self.night_use is None:
            return self
        return self._with(night_use=self.night_use * (to_m3h(unit) / to_m3h(self.unit)))

    def _with(self, **fields: object) -> Self:
        try:
            return self.model_validate(dict(self) | fields)
        except ValidationError as error:
            raise BadInput(explain(error.errors())) from None

    def terms(self) -> dict[str, Term]:
        return {
            name: term if isinstance(term, Term) else Term.model_validate({"coefficient": term})
            for name, term in (self.meters or {}).items()
        }

    def calendar(self) -> Calendar:
        days_off, working_days = tuple(sorted(self.days_off.items())), tuple(self.working_days)
        return Calendar(self.timezone, self.country, self.subdivision, days_off, working_days)
