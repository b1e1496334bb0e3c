"""One call of a user's `ext_pillar`, with the globals that a master would give it."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any

from .channel import Message
from .failures import Failure
from .functions import Ask, Functions
from .loader import Loader
from .snapshot import Snapshot


class Grains(Mapping[str, Any]):
    """Fetched when they are first read, since that may take a connection to the device."""

    def __init__(self, functions: Functions) -> None:
        self._functions = functions

    @cached_property
    def _known(self) -> Message:
        return dict(self._functions["grains.items"]())

    def __getitem__(self, key: str) -> Any:
        return self._known[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self._known)

    def __len__(self) -> int:
        return len(self._known)


def external_pillar(request: Message, ask: Ask) -> object:
    functions = Functions(request["functionNames"], ask)
    dunders = {
        "__salt__": functions,
        "__opts__": request["opts"],
        "__grains__": Grains(functions),
        "__pillar__": request["pillar"],
        "__context__": {},
    }
    argument = request["argument"]
    args = [] if isinstance(argument, dict) else argument if isinstance(argument, list) else [argument]
    kwargs = argument if isinstance(argument, dict) else {}
    refusals = []
    with Loader(Snapshot(request["sources"]), dunders).active() as loader:
        for source in loader.snapshot.of_kind("pillar"):
            if source.name not in request["files"]:
                continue
            try:
                refusal = loader.verdict(source)[1]
                if refusal is None:
                    function = loader.load(source).ext_pillar
                    found = function(request["target"], request["pillar"], *args, **kwargs)
                    # What a module changes in the pillar that it was given stays, as in Salt.
                    return {"given": request["pillar"], "found": found or None}
            except BaseException as error:
                raise Failure("fatal", f"{source.explain(error)} in {source.path}") from error
            refusals.append(f"{refusal} ({source.path})")
    raise Failure("fatal", f"its module declined: {'; '.join(refusals)}")
