"""API keys. Only their digests are stored."""

import hashlib
import hmac
import secrets
from collections.abc import Sequence
from dataclasses import dataclass

from app.core.errors import BadInput, NotFound, NotReady
from app.settings import Settings
from app.store.catalog import keys
from app.store.catalog.keys import Role, StoredKey
from app.store.engine.database import Connection, Database
from app.store.engine.locks import one_at_a_time

# Not a ladder: a gateway's key is the most exposed, so it can neither read nor delete.
GRANTS: dict[Role, set[Role]] = {
    "read": {"read"},
    "write": {"write"},
    "operate": {"read", "operate"},
    "admin": {"read", "write", "operate", "admin"},
}
FROM_SETTINGS = "DIURNAL_ADMIN_KEY"  # the name of the one key that is not stored


@dataclass(frozen=True)
class Key:
    name: str
    role: Role
    zones: Sequence[str] | None = None  # None: every zone
    digest: str | None = None  # of a stored key. Unlike its name, no later key can have it

    def sees(self, zone: str) -> bool:
        return self.zones is None or zone in self.zones


def identify(database: Database, settings: Settings, secret: str) -> Key | None:
    """Whose secret it is. Nothing is cached, since another process may have revoked it."""
    digest, admin = _digest(secret), settings.admin_key
    if admin and hmac.compare_digest(digest, _digest(admin.get_secret_value())):
        return Key(FROM_SETTINGS, "admin")  # it reads metrics while the database is down
    with database.read() as connection:
        found = keys.valid(connection, digest)
    return Key(found.name, found.role, found.zones, digest) if found else None


def create(database: Database, name: str, role: Role, zones: Sequence[str] = ()) -> str:
    if zones and role == "admin":
        raise BadInput("An admin key can change any zone. Limit a key of role operate instead.")
    if name == FROM_SETTINGS:
        raise BadInput(f"{name} names the key in the service's settings. Choose another name.")
    with database.write() as connection:
        one_at_a_time(connection)
        if any(key.name == name and not key.revoked for key in keys.every(connection)):
            raise BadInput(f"A key named {name!r} exists. Revoke it, or choose another name.")
        return _add(connection, name, role, zones)


def create_first(database: Database) -> str | None:
    """An admin key, if the database has never held a key."""
    with database.write() as connection:
        one_at_a_time(connection)
        return None if keys.every(connection) else _add(connection, "admin", "admin")


def revoke(database: Database, name: str, by: Key | None = None) -> None:
    """The admin key that it is done `by` must outlive it, so one that works is always left."""
    with database.write() as connection:
        one_at_a_time(connection)  # or two admins could revoke each other
        if not keys.revoke(connection, name):
            raise NotFound(f"No valid key is named {name!r}. `diurnal key list` shows them.")
        if by and by.digest and not keys.valid(connection, by.digest):
            raise NotReady(
                "A key cannot revoke itself, or nobody might get in again. "
                "Make another admin key, and revoke this one with that."
            )


def every(database: Database) -> list[StoredKey]:
    with database.read() as connection:
        return keys.every(connection)


def _add(connection: Connection, name: str, role: Role, zones: Sequence[str] = ()) -> str:
    secret = f"dk_{secrets.token_hex(24)}"
    keys.add(connection, name=name, digest=_digest(secret), role=role, zones=list(zones) or None)
    return secret


def _digest(secret: str) -> str:
    # Keys are long and random, so a slow hash would add nothing.
    return hashlib.sha256(secret.encode()).hexdigest()
