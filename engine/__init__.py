"""The public API, for programs and plugins. `__init__.pyi` lists it; names load on first use."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
