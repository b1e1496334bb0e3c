"""One generation of the user's files, and what each of them offers."""

import ast
import builtins
import copy
import functools
import inspect
import logging
import re
import traceback
from collections.abc import Callable, Iterator, Mapping
from pathlib import PurePath
from types import CodeType, ModuleType
from typing import Any

from .channel import Message
from .failures import reason

log = logging.getLogger(__name__)

Function = Callable[..., Any]

# Found without parsing, so that a file with a syntax error is still reported under its namespace.
_VIRTUAL_NAME = re.compile(r"""^__virtualname__\s*=\s*["'](\w+)["']""", re.MULTILINE)

# What Salt would act on and we do not, by the kind of file.
_IGNORED_HOOKS = {
    "modules": ("__outputter__",),
    "states": ("mod_init", "mod_aggregate", "mod_beacon", "mod_run_check", "mod_run_check_cmd"),
}


def _strings(value: ast.expr | None) -> list[str]:
    """The literal strings that an expression may come to."""
    if isinstance(value, ast.IfExp):
        return _strings(value.body) + _strings(value.orelse)
    return [value.value] if isinstance(value, ast.Constant) and isinstance(value.value, str) else []


class Source:
    def __init__(self, kind: str, path: str, text: str, fault: str | None) -> None:
        self.kind = kind
        self.path = path
        self.text = text
        # Set when importing it has already cost a process.
        self.fault = fault
        file = PurePath(path)
        self.name = file.parent.name if file.stem == "__init__" else file.stem

    @functools.cached_property
    def code(self) -> CodeType:
        return compile(self.text.removeprefix("\ufeff"), self.path, "exec", dont_inherit=True)

    def declared_name(self) -> str:
        """The namespace as far as the text tells, for a file that declines or cannot be imported."""
        if declared := _VIRTUAL_NAME.search(self.text):
            return declared[1]
        try:
            statements = ast.parse(self.text).body
        except (SyntaxError, ValueError):
            return self.name
        virtuals = [each for each in statements if getattr(each, "name", None) == "__virtual__"]
        returned = [
            node.value for each in virtuals for node in ast.walk(each) if isinstance(node, ast.Return)
        ]
        return next((name for value in returned for name in _strings(value)), self.name)

    def explain(self, error: BaseException) -> str:
        frames = [each for each in traceback.extract_tb(error.__traceback__) if each.filename == self.path]
        place = f" (line {frames[-1].lineno})" if frames else ""
        return f"{type(error).__name__}: {reason(error)}{place}"


class Snapshot:
    def __init__(self, sources: list[Message]) -> None:
        self._sources: dict[tuple[str, str], Source] = {}
        for each in sources:
            source = Source(each["kind"], each["path"], each["text"], each.get("fault"))
            self._sources.setdefault((source.kind, source.name), source)

    def of_kind(self, kind: str) -> list[Source]:
        return [source for source in self._sources.values() if source.kind == kind]

    def find(self, kind: str, name: str) -> Source | None:
        return self._sources.get((kind, name))

    def index(self, announce: Callable[[str], object]) -> list[Message]:
        """No device is involved: whether a function exists must not depend on one."""
        opts = {"id": "", "test": True, "proxy": {"proxytype": "napalm"}}
        empty = ("__salt__", "__grains__", "__pillar__", "__proxy__", "__context__")
        loader = Loader(self, {"__opts__": opts, **{name: {} for name in empty}})
        described = []
        for source in self._sources.values():
            # If the import ends the process, this is how the driver knows which file did it.
            announce(source.path)
            described.append(_describe(loader, source))
        return described


def _describe(loader: "Loader", source: Source) -> Message:
    about = {"kind": source.kind, "file": source.name, "path": source.path, "ignoredHooks": []}
    try:
        module = loader.load(source)
        namespaces = [loader.verdict(source)[0], *getattr(module, "__virtual_aliases__", ())]
        docs = {name: inspect.getdoc(function) or "" for name, function in functions_of(module).items()}
    except BaseException as error:  # Even sys.exit() only fails its own file.
        failure = source.explain(error)
        return {**about, "namespaces": [source.declared_name()], "functions": {}, "failure": failure}
    ignored = [hook for hook in _IGNORED_HOOKS.get(source.kind, ()) if hook in vars(module)]
    return {**about, "namespaces": namespaces, "functions": docs, "failure": None, "ignoredHooks": ignored}


def functions_of(module: ModuleType) -> dict[str, Function]:
    aliases = getattr(module, "__func_alias__", {})
    offered = getattr(module, "__load__", getattr(module, "__all__", vars(module)))

    def is_own(value: object) -> bool:
        function = value.func if isinstance(value, functools.partial) else value
        return inspect.isfunction(function) and function.__module__ == module.__name__

    return {
        aliases.get(name, name): value
        for name, value in vars(module).items()
        if name in offered and not name.startswith("_") and is_own(value)
    }


class Loader:
    """Runs files afresh with one job's globals, so that no two devices ever share a module."""

    def __init__(self, snapshot: Snapshot, dunders: Mapping[str, object]) -> None:
        self.snapshot = snapshot
        self._modules: dict[Source, ModuleType] = {}
        self._started: set[Source] = set()
        self._globals: dict[str, Any] = {
            **dunders,
            "__utils__": Utils(self),
            "__builtins__": {**vars(builtins), "__import__": self._import},
        }

    def load(self, source: Source) -> ModuleType:
        if source.fault:
            raise ImportError(source.fault)
        if source not in self._modules:
            module = self._modules[source] = ModuleType(f"salt.loaded.ext.{source.kind}.{source.name}")
            vars(module).update(self._globals, __file__=source.path)
            try:
                exec(source.code, vars(module))
                self._restore_globals(module)
            except BaseException:
                del self._modules[source]
                raise
        return self._modules[source]

    def _restore_globals(self, module: ModuleType) -> None:
        """Salt sets them after the import, and takes a file's own `__opts__` for defaults."""
        own, opts = module.__opts__, self._globals["__opts__"]
        if own is not opts and isinstance(own, dict):
            opts = copy.copy(opts)
            opts.update({key: opts.get(key, default) for key, default in own.items()})
        vars(module).update(self._globals, __opts__=opts)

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

    def _import(self, name: str, *args: Any, **kwargs: Any) -> ModuleType:
        """As in Salt, a file in _utils can be imported by its name unless something installed has it."""
        try:
            return builtins.__import__(name, *args, **kwargs)
        except ModuleNotFoundError as error:
            source = self.snapshot.find("utils", name)
            if source:
                return self.load(source)
            if (error.name or "").startswith("salt."):
                raise ModuleNotFoundError(f"{error.name} is a part of Salt that spindrift lacks") from None
            raise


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
        raise KeyError(key)

    def __iter__(self) -> Iterator[str]:
        for source in self._loader.snapshot.of_kind("utils"):
            namespace, refusal = self._loader.verdict(source)
            if refusal is None:
                yield from (f"{namespace}.{name}" for name in functions_of(self._loader.load(source)))

    def __len__(self) -> int:
        return sum(1 for _ in self)
