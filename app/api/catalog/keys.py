"""Making, listing and revoking keys. A secret comes out once, when its key is made."""

from typing import Annotated

from fastapi import APIRouter, Query, Response
from pydantic import BaseModel, Field

from app.api.common.access import ADMIN, Service
from app.api.common.replies import Time
from app.service.catalog import keys
from app.service.catalog.keys import Key, Role
from app.service.catalog.schemas import Name, NormalName, Schema

router = APIRouter(prefix="/v1/keys", tags=["keys"])


class KeySettings(Schema):
    name: NormalName = Field(description="Who or what holds it.", examples=["wall-screen"])
    role: Role
    zones: list[Name] | None = Field(
        None, min_length=1, max_length=10_000, description="By default, all."
    )


class NewKey(KeySettings):
    secret: str = Field(description="It cannot be shown again.")


class ListedKey(BaseModel, from_attributes=True):
    name: str
    role: Role
    zones: list[str] | None
    created: Time
    revoked: Time | None


class KeyList(BaseModel):
    keys: list[ListedKey]


@router.get("", dependencies=[ADMIN])
def list_keys(service: Service) -> KeyList:
    """Oldest first, the revoked ones too. DIURNAL_ADMIN_KEY is not among them."""
    return KeyList(keys=[ListedKey.model_validate(key) for key in keys.every(service.database)])


@router.post("", status_code=201, dependencies=[ADMIN])
def create_key(service: Service, settings: KeySettings, response: Response) -> NewKey:
    secret = keys.create(service.database, settings.name, settings.role, settings.zones or ())
    response.headers["Cache-Control"] = "no-store"
    return NewKey(**dict(settings), secret=secret)


@router.delete("", status_code=204)
def revoke_key(
    service: Service, key: Annotated[Key, ADMIN], name: Annotated[Name, Query()]
) -> None:
    """It stops working at once. A key cannot revoke itself, so an admin is always left."""
    keys.revoke(service.database, name, by=key)
