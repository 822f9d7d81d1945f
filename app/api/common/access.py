"""Who may call what, and the dependencies that routes share."""

from base64 import b64decode
from typing import Annotated

from cachetools import cached
from fastapi import Depends, HTTPException, Path, Query, Request
from fastapi.dependencies.utils import get_flat_params
from fastapi.routing import APIRoute
from fastapi.security import HTTPBearer

from app.core.errors import BadInput
from app.formats.batch import shown
from app.service.catalog import keys, meters, zones
from app.service.catalog.keys import GRANTS, Key, Role
from app.service.catalog.schemas import Name
from app.service.catalog.zones import Zone
from app.service.runtime.resources import Runtime
from app.service.supply import reservoirs


def runtime_of(request: Request) -> Runtime:
    return request.app.state.runtime


class Needs(HTTPBearer):
    """Admit a key of that role, and on a zone's route only one that sees the zone."""

    def __init__(self, role: Role) -> None:
        super().__init__(scheme_name="key", description="Also as `Token KEY`, or Basic's password.")
        self.role = role

    def __call__(self, request: Request) -> Key:  # type: ignore[override]
        runtime, secret = runtime_of(request), _secret(request.headers.get("authorization", ""))
        key = keys.identify(runtime.database, runtime.settings, secret)
        if not key:
            detail = "Send a valid key, as Authorization: Bearer KEY."
            raise HTTPException(401, detail, {"WWW-Authenticate": "Bearer"})
        if self.role not in GRANTS[key.role]:
            raise HTTPException(403, f"This needs a key of role {self.role}, not {key.role}.")
        if zone := request.path_params.get("zone"):
            check_sees(key, zone)
        if request.scope["query_string"] and request.scope["route"].path.startswith("/v1/"):
            _check_query(request)
        return key


def _check_query(request: Request) -> None:
    """A misspelt option must not pass for a default. Browsers add `_` to get past caches."""
    known = _query_names(request.scope["route"])
    if unknown := sorted(request.query_params.keys() - {*known, "_"}):
        takes = f"It takes {', '.join(known)}." if known else "It takes none."
        raise BadInput(f"This call has no query parameter {shown(unknown[0])}. {takes}")


@cached({}, key=lambda route: route.unique_id)
def _query_names(route: APIRoute) -> list[str]:
    fields = get_flat_params(route.dependant)
    return [field.alias for field in fields if field.alias not in route.param_convertors]


def _secret(header: str) -> str:
    scheme, _, value = header.partition(" ")
    if scheme.lower() == "basic":
        try:
            user, _, password = b64decode(value).decode().partition(":")
        except ValueError:
            return ""
        return password or user
    return value.strip() if scheme.lower() in ("bearer", "token") else ""


def check_sees(key: Key, zone: str) -> None:
    if not key.sees(zone):
        raise HTTPException(403, f"This key is limited to other zones than {zone!r}.")


def check_sees_group(key: Key, members: list[str]) -> None:
    if not all(map(key.sees, members)):
        raise HTTPException(403, "This key is limited to other zones than those of the group.")


def meters_of(runtime: Runtime, key: Key) -> set[str] | None:
    """The meters that a key is limited to, if it is."""
    if key.zones is None:
        return None
    database = runtime.database
    return meters.in_zones(database, key.zones) | reservoirs.meters_seen_by(database, key)


def check_meter(runtime: Runtime, key: Key, meter: str) -> None:
    allowed = meters_of(runtime, key)
    if allowed is not None and meter not in allowed:
        raise HTTPException(403, f"This key is limited to zones that {meter!r} does not feed.")


async def _runtime(request: Request) -> Runtime:
    return runtime_of(request)


Service = Annotated[Runtime, Depends(_runtime)]
ZoneName = Annotated[Name, Path(examples=["north"])]


def _zone(request: Request, zone: ZoneName) -> Zone:
    return zones.get(runtime_of(request).database, zone)


# In a route's `dependencies`, which run first: without a key, nobody learns which zones exist.
READ, WRITE = Depends(Needs("read")), Depends(Needs("write"))
OPERATE, ADMIN = Depends(Needs("operate")), Depends(Needs("admin"))
TheZone = Annotated[Zone, Depends(_zone)]

_Names = Annotated[list[Name] | None, Query(max_length=1000, description="It can be repeated.")]


def _chosen_zones(
    service: Service, key: Annotated[Key, READ], zone: _Names = None, group: _Names = None
) -> list[str]:
    """The names of those zones and of those groups' members. The key must see them all."""
    members = [name for one in group or () for name in zones.in_group(service.database, one)]
    for name in zone or ():
        check_sees(key, name)
    check_sees_group(key, members)
    return list(dict.fromkeys([*(zone or ()), *members]))


ChosenZones = Annotated[list[str], Depends(_chosen_zones)]  # empty if the query names none
