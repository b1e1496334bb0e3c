"""What each of the user's files offers."""

import inspect
from collections.abc import Callable

from .channel import Message
from .loader import Loader, functions_of
from .snapshot import Snapshot, Source

# What Salt would act on and we do not, by the kind of file.
_IGNORED_HOOKS = {
    "modules": ("__outputter__",),
    "states": ("mod_init", "mod_aggregate", "mod_beacon", "mod_run_check", "mod_run_check_cmd"),
}


def index(snapshot: Snapshot, announce: Callable[[str], object]) -> list[Message]:
    """No device is involved: whether a function exists must not depend on one."""
    opts = {"id": "", "test": True, "proxy": {"proxytype": "napalm"}}
    empty = ("__salt__", "__grains__", "__pillar__", "__proxy__", "__context__")
    described = []
    with Loader(snapshot, {"__opts__": opts, **{name: {} for name in empty}}).active() as loader:
        for source in snapshot.offering():
            # If the import ends the process, this is how the driver knows which file did it.
            announce(source.path)
            described.append(_describe(loader, source))
    return described


def _describe(loader: Loader, source: Source) -> Message:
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
