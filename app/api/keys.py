from typing import Annotated

from fastapi import APIRouter

from app.api.access import READ
from app.service.keys import Key

router = APIRouter(tags=["operation"])


@router.get("/v1/key")
async def describe_key(key: Annotated[Key, READ]) -> Key:
    """The name, role and zones of the key that was sent."""
    return key
