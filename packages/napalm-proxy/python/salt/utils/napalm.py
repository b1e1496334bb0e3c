import functools
import importlib.util
from collections.abc import Callable, Mapping
from typing import Any

from spindrift_napalm.failures import Failure, trace
from spindrift_napalm.loader import current

HAS_NAPALM = importlib.util.find_spec("napalm") is not None

Result = dict[str, Any]


def is_proxy(opts: Mapping[str, Any]) -> bool:
    return bool(opts.get("proxy", {}).get("proxytype") == "napalm")


def is_minion(opts: Mapping[str, Any]) -> bool:
    return False


def is_always_alive(opts: Mapping[str, Any]) -> bool:
    return bool(opts.get("proxy", {}).get("always_alive", True))


def not_always_alive(opts: Mapping[str, Any]) -> bool:
    return not is_always_alive(opts)


def virtual(opts: Mapping[str, Any], virtualname: str, filename: str) -> str | tuple[bool, str]:
    return virtualname if is_proxy(opts) else (False, f"{virtualname} ({filename}) needs a NAPALM device")


def call(napalm_device: Mapping[str, Any], method: str, *args: Any, **kwargs: Any) -> Result:
    try:
        return {"out": napalm_device["DRIVER"].call(method, *args, **kwargs), "result": True, "comment": ""}
    except Failure as failure:
        return {"out": {}, "result": False, "comment": str(failure), "traceback": trace(failure)}


def get_device(opts: Mapping[str, Any], salt_obj: object = None) -> Result:
    """The job's own connection: a second one would escape our rules, such as those of test mode."""
    device: Result = current.get().globals["__proxy__"]["napalm.get_device"]()
    proxy = opts.get("proxy", {})
    host = next(filter(None, map(proxy.get, ("host", "hostname", "fqdn", "ip"))), device["HOSTNAME"])
    if host != device["HOSTNAME"]:
        raise Failure("fatal", f"get_device was asked for {host}, and a module reaches only its own target")
    return device


def get_device_opts(opts: Mapping[str, Any], salt_obj: object = None) -> Result:
    return {key: value for key, value in get_device(opts).items() if key != "DRIVER"}


def proxy_napalm_wrap(function: Callable[..., Any]) -> Callable[..., Any]:
    """Sets the global `napalm_device`, which is safe because each job has globals of its own."""

    @functools.wraps(function)
    def with_device(*args: Any, **kwargs: Any) -> Any:
        scope = function.__globals__
        scope["napalm_device"] = scope["__proxy__"]["napalm.get_device"]()
        return function(*args, **kwargs)

    return with_device


def default_ret(name: str) -> Result:
    return {"name": name, "changes": {}, "result": False, "comment": ""}


def loaded_ret(ret: Result, loaded: Result, test: bool, debug: bool, *_: Any, **__: Any) -> Result:
    """Turns what `net.load_config` returned into a state's result."""
    shown = ("diff", "commit_id", *(["loaded_config"] if debug else []))
    changes = {key: loaded[key] for key in shown if key in loaded}
    headings = {"diff": "Configuration diff:", "loaded_config": "Loaded config:"}
    sections = [f"{heading}\n\n{changes[key]}" for key, heading in headings.items() if changes.get(key)]
    ret["comment"] = "\n\n".join([loaded["comment"], *sections])
    if not loaded.get("result"):
        return ret
    if loaded.get("already_configured", True):
        ret.update(result=True, changes={})
    elif test:
        ret.update(result=None)
    else:
        ret.update(result=True, changes=changes, comment=f"Configuration changed!\n{loaded['comment']}")
    return ret
