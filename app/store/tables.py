"""The schema. Every time is in milliseconds since 1970 UTC, which both databases keep exactly.

A `revision` rises with each write that can change a forecast: caches and ETags derive from it.
`history_changed` is when the past or the settings last changed: retraining derives from it.
"""

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    Double,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    SmallInteger,
    Table,
    Text,
    false,
)
from sqlalchemy.schema import SchemaItem

metadata = MetaData()


def _table_with_id(name: str, *items: SchemaItem) -> Table:
    """Its rows are numbered, and a deleted row's id is never given to another."""
    id_column = Column("id", Integer, primary_key=True)
    return Table(name, metadata, id_column, *items, sqlite_autoincrement=True)


def _zone_id(*, primary_key: bool = False) -> Column:
    owner = ForeignKey("zones.id", ondelete="CASCADE")
    return Column("zone_id", Integer, owner, nullable=False, primary_key=primary_key)


def _zero_at_first(name: str) -> Column:
    return Column(name, BigInteger, nullable=False, server_default="0")


meters = _table_with_id(
    "meters",
    Column("name", Text, nullable=False, unique=True),
    Column("settings", JSON, nullable=False, server_default="{}"),
    _zero_at_first("revision"),
    _zero_at_first("history_changed"),
    _zero_at_first("watermark"),  # no stored reading is later, so a later one is certainly new
    Column("declared", Boolean, nullable=False, server_default=false()),  # or set by a zone
    Column("changes", JSON, nullable=False, server_default="[]"),  # see StoredMeter
)

# The series of gateways that have fed each meter: see formats.history.Assignment.
series_assignments = Table(
    "series_assignments",
    metadata,
    Column("meter", Text, primary_key=True),
    Column("since", BigInteger, primary_key=True),
    Column("key", Text, nullable=False, index=True),
    Column("source", Text, nullable=False, index=True),
    Column("ids", JSON, nullable=False),
    Column("noted", BigInteger, nullable=False),
    Column("revision", BigInteger, nullable=False, index=True),
)

# No foreign key: it would be checked for each row, and writers hold the meter's lock anyway.
readings = Table(
    "readings",
    metadata,
    Column("meter_id", Integer, primary_key=True),
    Column("time", BigInteger, primary_key=True),
    Column("value", Double),
    Column("quality", Text),
    Column("verdict", SmallInteger, nullable=False),
    sqlite_with_rowid=False,
)

replaced_readings = Table(
    "replaced_readings",
    metadata,
    Column("meter_id", Integer, nullable=False),
    Column("time", BigInteger, nullable=False),
    Column("value", Double),
    Column("quality", Text),
    Column("verdict", SmallInteger, nullable=False),
    Column("replaced", BigInteger, nullable=False),
    Index("replaced_readings_by_time", "meter_id", "time"),
)

# A meter's last weeks in one row, which is many times quicker to read than theirs.
cached_readings = Table(
    "cached_readings",
    metadata,
    Column("meter_id", Integer, ForeignKey("meters.id", ondelete="CASCADE"), primary_key=True),
    Column("bookmark", JSON, nullable=False),  # the meter's, from before they were read
    Column("start", BigInteger, nullable=False),
    Column("end", BigInteger, nullable=False),
    Column("readings", LargeBinary, nullable=False),
    Column("slots", LargeBinary, nullable=False),
)

# What can still be undone.
imports = _table_with_id(
    "imports",
    Column("kind", Text, nullable=False),  # a file, or a deletion of readings
    Column("created", BigInteger, nullable=False),
    Column("key", Text),
    Column("file", Text),
    Column("declared", JSON, nullable=False),  # the settings that it gave to meters, by name
)

# A row for each meter in each batch of an import. `last` is never past the meter's watermark.
undo_log = _table_with_id(
    "undo_log",
    Column("import_id", Integer, ForeignKey("imports.id", ondelete="CASCADE"), nullable=False),
    Column("meter_id", Integer, ForeignKey("meters.id", ondelete="CASCADE"), nullable=False),
    Column("written", BigInteger, nullable=False),
    Column("first", BigInteger, nullable=False),
    Column("last", BigInteger, nullable=False),
    Column("count", Integer, nullable=False),
    Column("replaced", Integer, nullable=False),
    Column("before", LargeBinary, nullable=False),  # its instants, and what they held
    Index("undo_log_by_import", "import_id", "id"),
    Index("undo_log_by_meter", "meter_id", "last"),
)

zones = _table_with_id(
    "zones",
    Column("name", Text, nullable=False, unique=True),
    Column("settings", JSON, nullable=False),
    _zero_at_first("revision"),
    _zero_at_first("history_changed"),
    Column("pinned_model", Integer),
    # What each scheduled job last saw and did, so that a restart loses no work.
    _zero_at_first("trained_at"),
    Column("trained_version", Text),
    _zero_at_first("trained_history"),
    Column("training_problem", Text),
    _zero_at_first("detected_at"),
    Column("detected_version", Text),
    Column("status", JSON),
    _zero_at_first("issued_for"),
    _zero_at_first("weather_due"),
    _zero_at_first("weather_failures"),
    Column("weather_problem", Text),
    _zero_at_first("muted_until"),
    Column("forecast_version", Text),
)

# The groups in each zone's settings, so that a query can find a group's zones.
zone_groups = Table(
    "zone_groups",
    metadata,
    _zone_id(primary_key=True),
    Column("name", Text, primary_key=True, index=True),
)

zone_meters = Table(
    "zone_meters",
    metadata,
    _zone_id(primary_key=True),
    Column("meter_id", Integer, ForeignKey("meters.id"), primary_key=True, index=True),
    # The meter's dates in the zone's settings, so that a query knows which meters are in service.
    Column("start", BigInteger, nullable=False, server_default=str(-(2**62))),
    Column("end", BigInteger, nullable=False, server_default=str(2**62)),
)

weather = Table(
    "weather",
    metadata,
    _zone_id(primary_key=True),
    Column("time", BigInteger, primary_key=True),
    Column("temperature", Double),
    Column("rain", Double),
    Column("humidity", Double),
    Column("wind", Double),
    Column("fetched", Boolean, primary_key=True),  # or uploaded
    sqlite_with_rowid=False,
)

exclusions = _table_with_id(
    "exclusions",
    _zone_id(),
    Column("start", BigInteger, nullable=False),
    Column("end", BigInteger, nullable=False),
    Column("reason", Text, nullable=False),
    Column("cause", Text),
    Index("exclusions_by_zone", "zone_id"),
)

models = _table_with_id(
    "models",
    _zone_id(),
    Column("created", BigInteger, nullable=False),
    Column("newest_reading", BigInteger, nullable=False),
    Column("settings_hash", Text, nullable=False),  # of the settings that it was trained under
    Column("accepted", Boolean, nullable=False),
    Column("report", JSON, nullable=False),
    Column("parameters", JSON, nullable=False),
    Index("models_by_zone", "zone_id", "created"),
)

issued_forecasts = Table(
    "issued_forecasts",
    metadata,
    _zone_id(primary_key=True),
    Column("start", BigInteger, primary_key=True),
    Column("model", Integer, nullable=False),
    Column("series", LargeBinary, nullable=False),  # p10, flow, p90: little-endian float32, m3/h
)

keys = _table_with_id(
    "keys",
    Column("name", Text, nullable=False),
    Column("digest", Text, nullable=False, unique=True),
    Column("role", Text, nullable=False),
    Column("zones", JSON(none_as_null=True)),
    Column("created", BigInteger, nullable=False),
    Column("revoked", BigInteger),
)

jobs = Table(
    "jobs",
    metadata,
    Column("id", Text, primary_key=True),
    Column("kind", Text, nullable=False),
    Column("zone", Text),
    Column("state", Text, nullable=False),
    Column("progress", Double, nullable=False),
    Column("created", BigInteger, nullable=False),
    Column("updated", BigInteger, nullable=False),
    Column("problem", Text),
    Column("result", JSON(none_as_null=True)),
    Column("owner", Text),  # the digest of the key that started it, if that is limited to zones
)

# One row, which the leading scheduler keeps writing.
heartbeat = Table(
    "heartbeat",
    metadata,
    Column("singleton", Integer, primary_key=True, autoincrement=False),  # always 1
    Column("time", BigInteger, nullable=False),
)

# How far the alert rules have come.
detectors = Table(
    "detectors",
    metadata,
    _zone_id(primary_key=True),
    Column("settings_hash", Text, nullable=False),  # of the meters that make up the zone's flow
    Column("live_since", BigInteger),
    Column("watermark", BigInteger, nullable=False),
    Column("deliveries", JSON, nullable=False, server_default="{}"),
    _zero_at_first("first_hour"),
    Column("hourly_checksums", LargeBinary),  # from that hour on: little-endian, of 32 bits
)

reference_forecasts = Table(
    "reference_forecasts",
    metadata,
    _zone_id(primary_key=True),
    Column("day", BigInteger, primary_key=True),
    Column("numbers", LargeBinary, nullable=False),
    Column("version", Integer, nullable=False, server_default="1"),  # of the format of `numbers`
)

alerts = _table_with_id(
    "alerts",
    _zone_id(),
    Column("kind", Text, nullable=False),
    Column("meter", Text),
    Column("began", BigInteger, nullable=False),
    Column("raised", BigInteger, nullable=False),
    Column("ended", BigInteger),
    Column("size", Double),  # m3/h
    Column("volume", Double),  # m3
    Column("normal", Double),  # m3/h: what its rule needs in order to tell when it is over
    Column("announced", Boolean, nullable=False),
    Column("acknowledged", BigInteger),
    Column("note", Text),
    Column("exclusion_id", Integer, ForeignKey("exclusions.id", ondelete="SET NULL")),
    Column("shifted", BigInteger),
    Column("accepted", Boolean, nullable=False, server_default=false()),
    Column("present_size", Double),
    Column("first_size", Double),
    Column("raised_size", Double),
    Column("baseline", LargeBinary),
    Column("settled_weeks", Integer, nullable=False, server_default="0"),
    Column("settled_volume", Double, nullable=False, server_default="0"),
    Column("news", Text),
    Column("seen", Boolean, nullable=False, server_default=false()),
    Column("notes", JSON, nullable=False, server_default="[]"),
    Column("reservoir", Text),
    Column("due", BigInteger),  # when it is expected to fall under its minimum level
    Column("withdrawn", Boolean, nullable=False, server_default=false()),
    Column("doubt", Text),
    Index("alerts_by_seen", "seen"),
    Index("alerts_by_zone", "zone_id", "ended"),
    Index("alerts_by_end", "ended"),
)

channels = _table_with_id(
    "channels",
    Column("name", Text, nullable=False, unique=True),
    Column("settings", JSON, nullable=False),
    _zero_at_first("busy_until"),
    Column("last_delivered", BigInteger),
    Column("problem", Text),
)

outbox = _table_with_id(
    "outbox",
    Column("channel_id", Integer, ForeignKey("channels.id", ondelete="CASCADE"), nullable=False),
    _zone_id(),
    Column("message", JSON, nullable=False),
    _zero_at_first("attempts"),
    _zero_at_first("due"),
    Column("reached", JSON, nullable=False, server_default="[]"),  # the recipients that have it
    Column("problem", Text),
    Column("given_up", BigInteger),
    Index("outbox_by_channel", "channel_id", "due"),
)

reservoirs = _table_with_id(
    "reservoirs",
    Column("name", Text, nullable=False, unique=True),
    Column("settings", JSON, nullable=False),
    Column("checked_version", Text),  # what the round of alerts last saw
)

tariffs = _table_with_id(
    "tariffs",
    Column("name", Text, nullable=False, unique=True),
    Column("settings", JSON, nullable=False),
)

prices = Table(
    "prices",
    metadata,
    Column("tariff_id", Integer, ForeignKey("tariffs.id", ondelete="CASCADE"), primary_key=True),
    Column("time", BigInteger, primary_key=True),
    Column("end", BigInteger, nullable=False),
    Column("price", Double, nullable=False),  # of a kWh
    sqlite_with_rowid=False,
)

# What a zone's daily figures were worked out from.
figure_sources = Table(
    "figure_sources",
    metadata,
    _zone_id(primary_key=True),
    Column("settings_hash", Text, nullable=False),
    Column("bookmarks", JSON, nullable=False),
    Column("cutoff", BigInteger, nullable=False),
    Column("until", BigInteger, nullable=False),
)

daily_figures = Table(
    "daily_figures",
    metadata,
    _zone_id(primary_key=True),
    Column("first_day", Integer, primary_key=True),  # counted from 1970, on the zone's clock
    Column("numbers", LargeBinary, nullable=False),  # a block of `leakage.daily`
)

repairs = _table_with_id(
    "repairs",
    _zone_id(),
    Column("day", Integer, nullable=False),
    Column("note", Text, nullable=False),
    Index("repairs_by_zone", "zone_id"),
)
