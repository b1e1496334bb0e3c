from types import ModuleType

from .. import submodule


def __getattr__(name: str) -> ModuleType:
    return submodule(__name__, name)
