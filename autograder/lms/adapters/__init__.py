"""One module for each LMS. A module here is registered by defining `ADAPTER`."""

import importlib
import pkgutil
from functools import cache

from autograder.lms.protocol import LmsAdapter

DIRECTORY_ADAPTER = LmsAdapter()


@cache
def list_adapters() -> list[LmsAdapter]:
    names = sorted(module.name for module in pkgutil.iter_modules(__path__))
    return [importlib.import_module(f"{__name__}.{name}").ADAPTER for name in names]


def get_adapter(name: str) -> LmsAdapter:
    """Return the adapter with this name. An empty name means work that came from no LMS."""
    for adapter in list_adapters():
        if adapter.name == name:
            return adapter
    return DIRECTORY_ADAPTER
