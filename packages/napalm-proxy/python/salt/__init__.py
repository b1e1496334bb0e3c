"""Stands in for the parts of Salt that modules for network devices import."""

import importlib
import importlib.util
from types import ModuleType


def submodule(package: str, name: str) -> ModuleType:
    """In Salt, importing one part brings in the rest, and modules come to rely on that."""
    if not name.isidentifier() or importlib.util.find_spec(f"{package}.{name}") is None:
        raise AttributeError(f"{package}.{name} is a part of Salt that spindrift lacks")
    return importlib.import_module(f"{package}.{name}")


def __getattr__(name: str) -> ModuleType:
    return submodule(__name__, name)
