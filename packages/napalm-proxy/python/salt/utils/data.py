from collections.abc import Callable, Iterable, Mapping
from typing import Any

from .args import yamlify_arg

_MISSING = object()


def _step(data: Any, part: Any) -> Any:
    """A step written as text also finds a key that is a number or a boolean."""
    holders = [each for each in (data if isinstance(data, list) else [data]) if isinstance(each, Mapping)]
    typed = yamlify_arg(part)
    is_index = isinstance(data, list) and type(typed) is int
    for key in [typed] if is_index else [part, typed] if isinstance(typed, int | float) else [part]:
        for holder in holders:
            if key in holder:
                return holder[key]
    return data[typed] if is_index and -len(data) <= typed < len(data) else _MISSING


def traverse_dict_and_list(data: Any, key: Any, default: Any = None, delimiter: str = ":") -> Any:
    for part in key.split(delimiter) if isinstance(key, str) else [key] if isinstance(key, int) else key:
        data = _step(data, part)
        if data is _MISSING:
            return default
    return data


traverse_dict = traverse_dict_and_list


def compare_dicts(
    old: Mapping[str, Any] | None = None, new: Mapping[str, Any] | None = None
) -> dict[str, Any]:
    old, new = old or {}, new or {}
    changed = [key for key in {**old, **new} if key not in old or key not in new or old[key] != new[key]]
    return {key: {"old": old.get(key, ""), "new": new.get(key, "")} for key in changed}


def compare_lists(old: Iterable[Any] = (), new: Iterable[Any] = ()) -> dict[str, list[Any]]:
    sides = {
        "new": [each for each in new if each not in old],
        "old": [each for each in old if each not in new],
    }
    return {side: items for side, items in sides.items() if items}


def is_true(value: Any = None) -> bool:
    try:
        return float(value) > 0
    except (TypeError, ValueError):
        return value.lower() == "true" if isinstance(value, str) else bool(value)


def is_list(value: object) -> bool:
    return isinstance(value, list)


def is_dictlist(data: object) -> bool:
    return isinstance(data, list) and all(isinstance(each, dict) and len(each) == 1 for each in data)


def repack_dictlist(data: list[Any]) -> dict[Any, Any]:
    return dict(next(iter(each.items())) if isinstance(each, dict) else (each, None) for each in data)


def _converted(data: Any, convert: Callable[[Any], Any]) -> Any:
    if isinstance(data, Mapping):
        return {convert(key): _converted(value, convert) for key, value in data.items()}
    return [_converted(each, convert) for each in data] if isinstance(data, list | tuple) else convert(data)


def decode(data: Any, encoding: str | None = None, errors: str = "strict", **_: Any) -> Any:
    return _converted(
        data, lambda each: each.decode(encoding or "utf-8", errors) if isinstance(each, bytes) else each
    )


def encode(data: Any, encoding: str | None = None, errors: str = "strict", **_: Any) -> Any:
    return _converted(
        data, lambda each: each.encode(encoding or "utf-8", errors) if isinstance(each, str) else each
    )


decode_dict = decode_list = decode
