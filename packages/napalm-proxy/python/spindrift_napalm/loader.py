"""Runs the user's files with the globals that Salt would give them."""

import builtins
import contextlib
import contextvars
import copy
import functools
import importlib
import inspect
import logging
import sys
import threading
from collections.abc import Callable, Iterator, Mapping
from types import ModuleType
from typing import Any, cast

from .failures import MissingFunction
from .imports import Importer
from .snapshot import Snapshot, Source

log = logging.getLogger(__name__)

Function = Callable[..., Any]

# The job that this thread runs, for `salt.loader`.
current: contextvars.ContextVar["Loader"] = contextvars.ContextVar("loader")


def functions_of(module: ModuleType) -> dict[str, Function]:
    aliases = getattr(module, "__func_alias__", {})
    offered = getattr(module, "__load__", getattr(module, "__all__", vars(module)))

    def is_own(value: Any) -> bool:
        function = value.func if isinstance(value, functools.partial) else value
        function = inspect.unwrap(function) if callable(function) else function
        # A package offers what it has gathered from its own files.
        return inspect.isfunction(function) and f"{function.__module__}.".startswith(f"{module.__name__}.")

    return {
        aliases.get(name, name): value
        for name, value in vars(module).items()
        if name in offered and not name.startswith("_") and is_own(value)
    }


class Loader:
    """Runs files afresh with one job's globals, so that no two devices ever share a module."""

    def __init__(self, snapshot: Snapshot, dunders: Mapping[str, object]) -> None:
        self.snapshot = snapshot
        self._modules: dict[tuple[str, str], ModuleType] = {}
        self._started: set[Source] = set()
        # dataclasses and pydantic find a class's module in `sys.modules`, where each job needs its own names.
        self._prefix = f"salt.loaded.{threading.get_ident():x}"
        self.globals: dict[str, Any] = {**dunders, "__utils__": Utils(self)}

    @contextlib.contextmanager
    def active(self) -> Iterator["Loader"]:
        token = current.set(self)
        try:
            yield self
        finally:
            current.reset(token)
            for kind, name in self._modules:
                sys.modules.pop(f"{self._prefix}.{kind}.{name}", None)

    def load(self, source: Source) -> ModuleType:
        if source.fault:
            raise ImportError(source.fault)
        key = (source.kind, source.name)
        if key not in self._modules:
            name = f"{self._prefix}.{source.kind}.{source.name}"
            module = self._modules[key] = sys.modules[name] = ModuleType(name)
            own_builtins = {**vars(builtins), "__import__": Importer(self.snapshot, self.load, source)}
            vars(module).update(self.globals, __file__=source.path, __builtins__=own_builtins)
            module.__package__ = name if source.is_package else name.rpartition(".")[0]
            try:
                exec(source.code, vars(module))
                self._restore_globals(module)
            except BaseException:
                del self._modules[key], sys.modules[name]
                raise
        return self._modules[key]

    def _restore_globals(self, module: ModuleType) -> None:
        """Salt sets them after the import, and takes a file's own `__opts__` for defaults."""
        own, opts = module.__opts__, self.globals["__opts__"]
        if own is not opts and isinstance(own, dict):
            opts = copy.copy(opts)
            opts.update({key: opts.get(key, default) for key, default in own.items()})
        vars(module).update(self.globals, __opts__=opts)

    def _start(self, source: Source, module: ModuleType) -> None:
        start = vars(module).get("__init__")
        if source in self._started or not inspect.isfunction(start):
            return
        try:
            start(module.__opts__)
        except TypeError as error:
            # Salt goes on after this one, so files that work there may have it.
            log.error("__init__ of %s raised %s", source.path, source.explain(error))
        self._started.add(source)

    def verdict(self, source: Source) -> tuple[str, str | None]:
        """The file's namespace, and its reason if it declines."""
        module = self.load(source)
        hook = "__init__"
        try:
            self._start(source, module)
            hook = "__virtual__"
            answer = module.__virtual__() if hasattr(module, "__virtual__") else True
        except Exception as error:
            answer = (False, f"{hook} raised {source.explain(error)}")
        answer, why = (*answer, None, None)[:2] if isinstance(answer, tuple) else (answer, None)
        name = getattr(module, "__virtualname__", None)
        if not answer:
            return name or source.declared_name(), str(why or "__virtual__ returned False")
        return answer if isinstance(answer, str) else name or source.name, None


class Utils(Mapping[str, Function]):
    """Salt's `__utils__`. Only the files of the namespace that is asked for are run."""

    def __init__(self, loader: Loader) -> None:
        self._loader = loader

    def __getitem__(self, key: str) -> Function:
        namespace, _, name = key.partition(".")
        for source in self._loader.snapshot.of_kind("utils"):
            if namespace in (source.name, source.declared_name()):
                functions = functions_of(self._loader.load(source))
                if name in functions and self._loader.verdict(source)[1] is None:
                    return functions[name]
        own = getattr(getattr(importlib.import_module("salt.utils"), namespace, None), name, None)
        if callable(own):
            return cast(Function, own)
        raise MissingFunction(f"no file in _utils offers {key}, nor does spindrift's stand-in for salt.utils")

    def __iter__(self) -> Iterator[str]:
        for source in self._loader.snapshot.of_kind("utils"):
            namespace, refusal = self._loader.verdict(source)
            if refusal is None:
                yield from (f"{namespace}.{name}" for name in functions_of(self._loader.load(source)))

    def __len__(self) -> int:
        return sum(1 for _ in self)
