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
    if strategy not in ("smart", "recurse"):
        raise ValueError(f'spindrift merges only by "smart" or "recurse", not by "{strategy}"')
    return update(copy.deepcopy(obj_a), obj_b, merge_lists=merge_lists)
