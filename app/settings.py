"""The service's settings, read from DIURNAL_* environment variables."""

import os

from platformdirs import user_data_path
from pydantic import Field, SecretStr, field_validator
from pydantic_settings import BaseSettings, SettingsConfigDict


def _default_database() -> SecretStr:
    return SecretStr(f"sqlite:///{user_data_path('diurnal', appauthor=False) / 'diurnal.db'}")


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="DIURNAL_", env_ignore_empty=True, hide_input_in_errors=True
    )

    database_url: SecretStr = Field(default_factory=_default_database)
    admin_key: SecretStr | None = None
    scheduler: bool = True
    # Two at least, so that a long backtest does not hold up a new zone's first model.
    training_processes: int = Field(default=max(2, min(4, (os.cpu_count() or 1) // 2)), ge=1)
    detection_processes: int = Field(default=min(4, os.cpu_count() or 1), ge=1)
    dask_address: str | None = None
    retention_days: int | None = Field(default=None, ge=60)
    weather_url: str = "https://api.open-meteo.com"
    weather_key: SecretStr | None = None

    @field_validator("admin_key")
    @classmethod
    def _hard_to_guess(cls, key: SecretStr | None) -> SecretStr | None:
        # A header loses the space around it, so a key with a file's line end could never match.
        key = key and SecretStr(key.get_secret_value().strip())
        if key is not None and len(key) < 16:
            raise ValueError("it must have 16 characters or more")
        return key
