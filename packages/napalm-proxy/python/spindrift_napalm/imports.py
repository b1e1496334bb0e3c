"""`import` within the user's files, which finds their other files in the snapshot rather than on disk."""

import builtins
import importlib
import importlib.util
from collections.abc import Callable, Sequence
from types import ModuleType

from .snapshot import Snapshot, Source


class Importer:
    """One file's `__import__`. As in Salt, it tries what is installed, then _utils, then its own folder."""

    def __init__(self, snapshot: Snapshot, load: Callable[[Source], ModuleType], source: Source) -> None:
        self._snapshot = snapshot
        self._load = load
        self._source = source

    def __call__(
        self,
        name: str,
        globals: object = None,
        locals: object = None,
        fromlist: Sequence[str] | None = (),
        level: int = 0,
    ) -> ModuleType:
        if level:
            return self._own(self._source.kind, self._absolute(name, level), fromlist)
        top = name.partition(".")[0]
        try:
            module = builtins.__import__(name, None, None, fromlist or ())
        except ModuleNotFoundError as error:
            if (error.name or "").startswith("salt."):
                raise ModuleNotFoundError(f"{error.name} is a part of Salt that spindrift lacks") from None
            kinds = [kind for kind in ("utils", self._source.kind) if self._snapshot.find(kind, top)]
            if error.name != top or not kinds:
                raise
        else:
            return self._importlib() if module is importlib else module
        found = self._own(kinds[0], name, fromlist)
        return found if fromlist else self._own(kinds[0], top, ())

    def _absolute(self, name: str, level: int) -> str:
        parts = self._source.name.split(".")
        depth = len(parts) + self._source.is_package - level
        if depth < 0:
            raise ImportError("attempted relative import beyond top-level package")
        return ".".join(filter(None, [*parts[:depth], name]))

    def _own(self, kind: str, name: str, fromlist: Sequence[str] | None) -> ModuleType:
        """An empty name is the folder itself."""
        module = ModuleType(f"_{kind}")
        if name:
            package, _, last = name.rpartition(".")
            parent = self._own(kind, package, ())
            source = self._snapshot.find(kind, name)
            if source is None:
                raise ModuleNotFoundError(f"No module named '{name}' in _{kind}", name=name)
            module = self._load(source)
            # As in Python, a function that a package has taken from a file of the same name stays.
            vars(parent).setdefault(last, module)
        for each in fromlist or ():
            for wanted in getattr(module, "__all__", ()) if each == "*" else (each,):
                inner = f"{name}.{wanted}".lstrip(".")
                if not hasattr(module, wanted) and self._snapshot.find(kind, inner):
                    setattr(module, wanted, self._own(kind, inner, ()))
        return module

    def _importlib(self) -> ModuleType:
        """`importlib.import_module` does not go through `__import__`, so the file gets one that does."""

        def import_module(name: str, package: str | None = None) -> ModuleType:
            full = importlib.util.resolve_name(name, package)
            if full.startswith("salt.loaded."):
                kind, _, inner = full.split(".", 3)[3].partition(".")
                return self._own(kind, inner, ())
            return self(full, fromlist=("__name__",))

        module = ModuleType("importlib")
        vars(module).update(vars(importlib), import_module=import_module)
        return module
