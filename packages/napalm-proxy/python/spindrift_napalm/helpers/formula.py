"""Salt's `napalm_formula`, for data in OpenConfig's shape."""

import copy
import fnmatch
from collections.abc import Iterator, Mapping
from typing import Any

from salt.utils import dictupdate
from salt.utils.data import traverse_dict_and_list

from ..channel import Message

Tree = dict[Any, Any]


def _containers(
    model: Any, container: str, above: tuple[Any, ...] = ()
) -> Iterator[tuple[tuple[Any, ...], Any]]:
    for key, value in model.items() if isinstance(model, Mapping) else ():
        if key == container:
            yield (*above, key), value
        else:
            yield from _containers(value, container, (*above, key))


def container_path(model: Tree, key: str, container: str, delim: str) -> list[str]:
    return [delim.join(map(str, path)) for path, _ in _containers(model, container, (key,) if key else ())]


def _put(tree: Tree, path: list[Any], value: Any) -> Tree:
    branch = tree
    for step in path[:-1]:
        branch = branch.setdefault(step, {})
    branch[path[-1]] = copy.deepcopy(value)
    return tree


def setval(key: str, val: Any, dict_: Tree, delim: str) -> Tree:
    return _put(dict_, key.split(delim), val)


def defaults(model: Tree, defaults_: Tree, flipped_merge: bool) -> Tree:
    """A key of the defaults is a pattern for the model's keys at that depth."""
    filled: Tree = {}
    for path, _ in _containers(model, "config"):
        for patterns, value in _containers(defaults_, "config"):
            if len(path) == len(patterns) and all(map(fnmatch.fnmatch, map(str, path), map(str, patterns))):
                _put(filled, list(path), value)
    return dictupdate.update(model, filled) if flipped_merge else dictupdate.update(filled, model)


def render_fields(
    dictionary: Tree, fields: list[str], prepend: str | None, append: str, quotes: bool
) -> list[str]:
    quote = '"' if quotes else ""
    return [
        f"{field.replace('_', '-') if prepend is None else prepend} {quote}{value}{quote}{append}"
        for field in fields
        if (value := traverse_dict_and_list(dictionary, field)) is not None
    ]


HELPERS: Message = {
    "traverse": traverse_dict_and_list,
    "dictupdate": dictupdate.update,
    **{each.__name__: each for each in (container_path, setval, defaults, render_fields)},
}
