"""One call of a user's function, with the globals that Salt would give it."""

import inspect
import logging
from collections.abc import Callable
from typing import Any

import salt.utils.napalm

from .channel import Message
from .device import Device
from .failures import Failure
from .functions import Ask, Functions, value_of
from .loader import Function, Loader, functions_of
from .snapshot import Snapshot, Source

log = logging.getLogger(__name__)


class GuardedDriver:
    """`napalm_device["DRIVER"]`: the driver's methods, under the same rules as our own calls."""

    def __init__(self, device: Device, test: bool) -> None:
        self._device = device
        self._is_test = test

    @property
    def _test(self) -> bool:
        return self._is_test or self._device.is_in_test_job

    def call(self, method: str, /, *args: Any, **kwargs: Any) -> Any:
        return self._device.call(method, args, kwargs, test=self._test)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        value = getattr(self._device.driver(), name)
        if inspect.ismethod(value) and not name.startswith("_"):
            return lambda *args, **kwargs: self._call_as_napalm(name, args, kwargs)
        if self._test and not isinstance(value, str | int | float | None):
            raise Failure("fatal", f"DRIVER.{name} could be used to commit, so test mode does not offer it")
        return value

    def _call_as_napalm(self, method: str, args: tuple[Any, ...], kwargs: Message) -> Any:
        """Code that calls the driver itself expects to catch NAPALM's own exceptions."""
        try:
            return self.call(method, *args, **kwargs)
        except Failure as failure:
            raise (failure.__cause__ or failure) from None


class Opts(dict[str, Any]):
    """Salt's `__opts__`. Keys of the config files are fetched when they are asked for."""

    def __init__(self, known: Message, ask: Ask) -> None:
        super().__init__(known)
        self._fetch: Callable[[str], Any] = lambda key: value_of(ask({"about": "option", "name": key}))

    def __missing__(self, key: str) -> Any:
        value = self._fetch(key)
        if value is None:
            raise KeyError(key)
        return value

    def get(self, key: str, default: Any = None, /) -> Any:
        try:
            return self[key]
        except KeyError:
            return default


class Job:
    def __init__(self, snapshot: Snapshot, device: Device, request: Message, ask: Ask) -> None:
        self._request = request
        self._context = device.context
        self._proxy = _proxy(device, request["test"])
        dunders = {
            "__salt__": Functions(request["functionNames"], ask),
            "__opts__": Opts(request["opts"], ask),
            "__grains__": request["grains"],
            "__pillar__": request["pillar"],
            "__proxy__": self._proxy,
            "__context__": device.context,
            "__env__": "base",
        }
        self.loader = Loader(snapshot, dunders)

    def run(self) -> Message:
        """Modules that call each other share one `retcode`, and the outermost has the last word."""
        outermost = self._request["outermost"]
        if outermost:
            self._context["retcode"] = 0
        value = self._call()
        return {"value": value, "failed": outermost and bool(self._context.get("retcode"))}

    def _call(self) -> Any:
        """Several files may share a namespace, one for each vendor: the first that accepts is run."""
        request = self._request
        refusals = []
        for source in self.loader.snapshot.of_kind(request["kind"]):
            if source.name not in request["files"]:
                continue
            try:
                refusal = self.loader.verdict(source)[1]
                if refusal is None:
                    function = functions_of(self.loader.load(source))[request["function"]]
                    return function(*request["args"], **request["kwargs"])
            except Failure:
                raise
            except BaseException as error:
                message = f"{request['name']} failed in {source.path}: {source.explain(error)}"
                raise Failure("fatal", message) from error
            refusals.append(f"{refusal} ({source.path})")
        namespace = request["name"].rpartition(".")[0]
        raise Failure("unsupported", f"The module {namespace} declined this device: {'; '.join(refusals)}")

    def grains(self) -> Message:
        found: Message = {}
        for source in self.loader.snapshot.of_kind("grains"):
            if source.name not in self._request["files"]:
                continue
            try:
                found.update(self._grains_of(source))
            except Exception as error:
                raise Failure(
                    "fatal", f"The grains of {source.path} failed: {source.explain(error)}"
                ) from error
        return found

    def _grains_of(self, source: Source) -> Message:
        module = self.loader.load(source)
        enabled = getattr(module, "__proxyenabled__", ["*"])
        refusal = self.loader.verdict(source)[1]
        if refusal or not {"*", "napalm"} & set(enabled):
            log.debug("%s gives no grains: %s", source.path, refusal or "it is for other proxies")
            return {}
        offered = {"proxy": self._proxy, "grains": self._request["grains"]}
        found: Message = {}
        for function in functions_of(module).values():
            wanted = inspect.signature(function).parameters
            value = function(**{key: each for key, each in offered.items() if key in wanted})
            if isinstance(value, dict):
                found.update(value)
        return found


def _proxy(device: Device, test: bool) -> dict[str, Function]:
    login = device.login
    napalm_device = {
        "DRIVER": GuardedDriver(device, test),
        "DRIVER_NAME": login["driver"],
        "HOSTNAME": login["host"],
        "USERNAME": login["username"],
        "PASSWORD": login["password"],
        "TIMEOUT": login["timeout"],
        "OPTIONAL_ARGS": dict(login["optionalArgs"]),
        "UP": True,
    }

    def call(method: str, *args: Any, **kwargs: Any) -> Message:
        return salt.utils.napalm.call(napalm_device, method, *args, **kwargs)

    return {
        "napalm.call": call,
        "napalm.get_device": lambda: napalm_device,
        "napalm.get_grains": lambda: call("get_facts"),
        "napalm.grains_refresh": lambda: call("get_facts"),
        "napalm.initialized": lambda: True,
        "napalm.ping": lambda: call("probe")["result"],
        "napalm.alive": lambda opts=None: call("probe")["result"],
    }
