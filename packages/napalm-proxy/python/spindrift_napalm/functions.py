"""Salt's `__salt__`: the driver runs each function, and we wait for its answer."""

import functools
from collections.abc import Callable, Iterator, Mapping
from types import SimpleNamespace
from typing import Any

from salt.exceptions import CommandExecutionError

from .channel import Message
from .failures import MissingFunction, reason
from .loader import Function

Ask = Callable[[Message], Message]

# These change their first argument, `dest`, of which the driver gets only a copy.
_IN_PLACE = ("defaults.merge", "defaults.update", "napalm_formula.dictupdate", "slsutil.update")
# Where the functions that render a template take its variables, by keyword and by position.
_VARIABLES = ("context", "defaults")
_RENDERERS = {"file.apply_template_on_contents": (2, 3), "net.load_template": (2, 3), "slsutil.renderer": ()}


def value_of(answer: Message) -> Any:
    if "error" in answer:
        raise CommandExecutionError(answer["error"])
    return answer.get("value")


class Functions(Mapping[str, Function]):
    def __init__(self, names: list[str], ask: Ask) -> None:
        self._names = names
        self._ask = ask

    def __getitem__(self, name: str) -> Function:
        if name not in self._names:
            raise MissingFunction(value_of(self._ask({"about": "absence", "name": name})))
        return functools.partial(self._call, name)

    def __getattr__(self, namespace: str) -> SimpleNamespace:
        """As in `__salt__.net.facts()`."""
        names = (
            [] if namespace.startswith("_") else [each for each in self if each.startswith(f"{namespace}.")]
        )
        if not names:
            raise AttributeError(f"__salt__ has no module {namespace}")
        return SimpleNamespace(**{name.partition(".")[2]: self[name] for name in names})

    def __contains__(self, name: object) -> bool:
        return name in self._names

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)

    def _call(self, name: str, /, *args: Any, **kwargs: Any) -> Any:
        # A job has one connection, so there is none to hand on.
        kwargs.pop("inherit_napalm_device", None)
        helpers: dict[str, Function] = {}
        sent = list(args)
        if name in _RENDERERS:
            for place in _RENDERERS[name]:
                sent[place : place + 1] = [
                    _without_helpers(each, helpers) for each in sent[place : place + 1]
                ]
            kwargs.update(
                {key: _without_helpers(kwargs[key], helpers) for key in _VARIABLES if key in kwargs}
            )
            kwargs = _without_helpers(kwargs, helpers)
        question = {
            "about": "function",
            "name": name,
            "args": sent,
            "kwargs": kwargs,
            "helpers": list(helpers),
        }
        answer = self._ask(question)
        while helpers and "helper" in (step := value_of(answer)):
            answer = self._ask({"about": "helper", "call": step["call"], **_outcome(helpers, step)})
        value = value_of(answer)["result"] if helpers else value_of(answer)
        if name in _IN_PLACE and kwargs.get("in_place", True):
            return _fill(args[0] if args else kwargs.get("dest"), value)
        return value


def _without_helpers(variables: Any, helpers: dict[str, Function]) -> Any:
    """A function cannot cross the channel, so it stays here and the template calls back."""
    if not isinstance(variables, Mapping):
        return variables
    for key, value in variables.items():
        if callable(value):
            helpers.setdefault(key, value)
    return {key: value for key, value in variables.items() if not callable(value)}


def _outcome(helpers: Mapping[str, Function], step: Message) -> Message:
    try:
        return {"returned": [helpers[step["helper"]](*step["args"], **step["kwargs"])]}
    except Exception as error:
        return {"returned": [], "error": f"{step['helper']} raised {type(error).__name__}: {reason(error)}"}


def _fill(destination: object, merged: Any) -> Any:
    if not isinstance(destination, dict) or not isinstance(merged, dict):
        return merged
    destination.update({key: _fill(destination.get(key), value) for key, value in merged.items()})
    return destination
