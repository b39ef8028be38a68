"""What every plugin has."""

from pydantic import BaseModel, ConfigDict

from ..util.errors import PluginError


class Settings(BaseModel):
    """Extend this to declare a plugin's settings, each with a default."""

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)


class Plugin:
    """A named, versioned part. Making one must be cheap: import and load heavy things later."""

    name: str
    version: str = "1"
    settings: Settings = Settings()
    """Defaults. The engine replaces them with the user's, validated by the same class."""

    def prepare(self) -> None:
        """Download and build whatever is needed to work without a network."""

    def forget(self) -> None:
        """Erase any cache that holds parts of posts. Called after a purge."""

    def check_definition(self) -> None:
        """Raise if the attributes break the contract. The engine then refuses the part."""
        for attribute in ("name", "version"):
            value = getattr(self, attribute, None)
            if not (value and isinstance(value, str)):
                raise PluginError(f"{type(self).__name__} needs a {attribute}, as a string")
        if not isinstance(self.settings, Settings):
            raise PluginError(f"the settings of {self.name} must be an instance of Settings")
