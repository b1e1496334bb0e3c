"""Keeps number keys, their order and whole floats across the channel. members.ts is the other end."""

from collections.abc import Iterable, Mapping
from typing import Any

_DICT = "\0dict"
_LIST = "\0list"


def untag(found: dict[str, Any]) -> object:
    """An `object_hook` for `json.loads`."""
    triples = found.get(_DICT) or found.get(_LIST)
    if triples is None:
        return found
    members = {key: float(value) if is_float else value for key, value, is_float in triples}
    return members if _DICT in found else list(members.values())


def tag(value: object) -> object:
    if isinstance(value, Mapping):
        triples = _triples(value.items())
        if any(is_float or not isinstance(key, str) or key.isdigit() for key, _, is_float in triples):
            return {_DICT: triples}
        return {key: item for key, item, _ in triples}
    if isinstance(value, list | tuple):
        triples = _triples(enumerate(value))
        return {_LIST: triples} if any(each[2] for each in triples) else [each[1] for each in triples]
    return value


def _triples(members: Iterable[tuple[object, object]]) -> list[tuple[object, object, bool]]:
    return [
        (
            key if key is None or isinstance(key, int | float) else str(key),
            tag(item),
            isinstance(item, float) and item.is_integer(),
        )
        for key, item in members
    ]
