import copy
from collections.abc import Mapping
from typing import Any

Tree = dict[Any, Any]


def update(
    dest: Tree, upd: Mapping[Any, Any], recursive_update: bool = True, merge_lists: bool = False
) -> Tree:
    for key, value in upd.items():
        present = dest.get(key) if recursive_update else None
        if isinstance(present, dict) and isinstance(value, Mapping):
            update(present, value, merge_lists=merge_lists)
        elif merge_lists and isinstance(present, list) and isinstance(value, list):
            dest[key] = present + [item for item in value if item not in present]
        else:
            dest[key] = value
    return dest


def merge(
    obj_a: Tree, obj_b: Tree, strategy: str = "smart", renderer: str = "yaml", merge_lists: bool = False
) -> Tree:
    if strategy in ("aggregate", "list"):
        raise ValueError(f'spindrift does not merge by "{strategy}"')
    if strategy == "overwrite":
        obj_a = {**obj_a, **obj_b}
    return merge_recurse(obj_a, obj_b, merge_lists)


def merge_recurse(obj_a: Tree, obj_b: Tree, merge_lists: bool = False) -> Tree:
    return update(copy.deepcopy(obj_a), obj_b, merge_lists=merge_lists)


def set_dict_key_value(in_dict: Tree, keys: str, value: Any, delimiter: str = ":", **_: Any) -> Tree:
    *path, last = keys.split(delimiter)
    branch = in_dict
    for key in path:
        if not isinstance(branch.get(key), dict):
            branch[key] = {}
        branch = branch[key]
    branch[last] = value
    return in_dict
