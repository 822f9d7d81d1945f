from typing import Annotated

from fastapi import APIRouter

from app.api.common.access import READ
from app.service.catalog.keys import Key

router = APIRouter(tags=["operation"])


@router.get("/v1/key")
async def describe_key(key: Annotated[Key, READ]) -> Key:
    """The name, role and zones of the key that was sent."""
    return key
