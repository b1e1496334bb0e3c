"""PyYAML comes with NAPALM. It is imported late, so that a worker can start and say when both are missing."""

import importlib
from typing import Any


def __getattr__(name: str) -> Any:
    if name.startswith("__"):
        raise AttributeError(name)
    return getattr(importlib.import_module("yaml"), "safe_load" if name == "load" else name)
