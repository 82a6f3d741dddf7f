"""What a host sets through the environment, checked in one place."""

import os
from pathlib import Path
from typing import Annotated, Any

from platformdirs import user_data_path
from pydantic import Field, ValidationError, field_validator, model_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from sketchcbr.errors import SettingError

PREFIX = "SKETCHCBR_"
HUB_REPO = r"\w[\w.-]*/\w[\w.-]*"
MOST_STEPS = 100_000


class Settings(BaseSettings):
    """Each field is read from its name in capitals, after `PREFIX`. `docs/hosting.md` explains them."""

    model_config = SettingsConfigDict(env_prefix=PREFIX, frozen=True)

    data: Path = Field(default_factory=lambda: user_data_path("sketchcbr"), description="a folder")
    artists: Annotated[tuple[str, ...], NoDecode] = Field(default=(), description="names with commas between")
    teaching: bool | None = Field(default=None, description="1 or 0")  # None leaves it to the owner.
    host_secret: str = Field(default="", repr=False, description="plain text")
    database: str = Field(default="", repr=False, description="a database's URL")
    dataset: str = Field(default="", pattern=f"^({HUB_REPO})?$", description="a Hub name like owner/name")
    rate_limit: int = Field(default=600, ge=0, description="a whole number of points a minute")
    steps: int = Field(default=400, ge=0, le=MOST_STEPS, description=f"a whole number up to {MOST_STEPS}")
    gradio_server_port: int | None = Field(
        default=None, ge=0, le=65535, validation_alias="gradio_server_port", description="a port number up to 65535"
    )

    @model_validator(mode="before")
    @classmethod
    def _blank_is_unset(cls, given: dict[str, Any]) -> dict[str, str]:
        return {name: text for name, value in given.items() if (text := str(value).strip())}

    @field_validator("data")
    @classmethod
    def _from_home(cls, folder: Path) -> Path:
        try:
            return folder.expanduser().absolute()
        except RuntimeError as error:  # As in ~nobody/x
            raise ValueError(error) from error

    @field_validator("artists", mode="before")
    @classmethod
    def _split(cls, names: str | tuple[str, ...]) -> tuple[str, ...]:
        return tuple(filter(None, map(str.strip, names.split(",")))) if isinstance(names, str) else names


def settings() -> Settings:
    """Return the settings, or raise `SettingError`. The command asks first, so a running app need not catch it."""
    try:
        return Settings()
    except ValidationError as error:
        name = str(error.errors()[0]["loc"][0])
        field = Settings.model_fields[name]
        variable = str(field.validation_alias or PREFIX + name).upper()
        raise SettingError(f"{variable} should be {field.description}; correct it or unset it.") from None


def on_space() -> bool:
    return bool(os.environ.get("SPACE_ID")) or os.environ.get("SYSTEM") == "spaces"
