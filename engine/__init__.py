"""The public API, for programs and plugins. `__init__.pyi` lists it; names load on first use."""

import os
import sys
from types import ModuleType

import lazy_loader

# huggingface_hub reads this when it is imported, and otherwise reports even on cached files.
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
if hub_constants := sys.modules.get("huggingface_hub.constants"):
    vars(hub_constants)["HF_HUB_DISABLE_TELEMETRY"] = True

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)


class _Api(ModuleType):
    def __setattr__(self, name: str, value: object) -> None:
        # Importing the package `export` must not hide the function of that name.
        if not (name == "export" and isinstance(value, ModuleType)):
            super().__setattr__(name, value)


sys.modules[__name__].__class__ = _Api
