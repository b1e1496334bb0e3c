"""What a file would load for itself in Salt is what its job already has."""

from typing import Any

from spindrift_napalm.loader import current


def utils(*_: Any, **__: Any) -> Any:
    return current.get().globals["__utils__"]


def minion_mods(*_: Any, **__: Any) -> Any:
    return current.get().globals["__salt__"]


def proxy(*_: Any, **__: Any) -> Any:
    return current.get().globals["__proxy__"]


def grains(*_: Any, **__: Any) -> Any:
    return current.get().globals["__grains__"]
