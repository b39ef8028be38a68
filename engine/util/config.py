"""Settings, from arguments, then `DAMAGEMAP_*` variables, then `damagemap.toml`."""

from pathlib import Path
from typing import Any

from platformdirs import user_data_path
from pydantic import ByteSize, Field, SecretStr, field_validator
from pydantic_settings import (
    BaseSettings,
    PydanticBaseSettingsSource,
    SettingsConfigDict,
    TomlConfigSettingsSource,
)


class Config(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="DAMAGEMAP_",
        env_nested_delimiter="__",
        env_ignore_empty=True,
        toml_file="damagemap.toml",
    )

    home: Path = Field(default_factory=lambda: user_data_path("damagemap"))
    """Holds the embedded database, the photos and the models that the user trained."""
    database_url: SecretStr | None = None
    """A PostGIS server to use instead of the embedded one."""
    photo_store: str | None = None
    """An fsspec URL. By default, a folder in `home`."""
    photo_store_limit: ByteSize = ByteSize(20 * 10**9)
    allow_private_hosts: bool = False
    """Let photo links reach private and loopback addresses."""
    allow_outside_files: bool = False
    """Let photo paths leave the input's folder."""
    plugins: dict[str, dict[str, Any]] = {}
    """Each plugin's settings, by its name."""

    @field_validator("home")
    @classmethod
    def _absolute(cls, home: Path) -> Path:
        return home.expanduser().resolve()

    @classmethod
    def settings_customise_sources(
        cls,
        settings_cls: type[BaseSettings],
        init_settings: PydanticBaseSettingsSource,
        env_settings: PydanticBaseSettingsSource,
        dotenv_settings: PydanticBaseSettingsSource,
        file_secret_settings: PydanticBaseSettingsSource,
    ) -> tuple[PydanticBaseSettingsSource, ...]:
        return init_settings, env_settings, TomlConfigSettingsSource(settings_cls)
