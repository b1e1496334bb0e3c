from collections.abc import Collection, Mapping
from typing import Any

Tree = Mapping[Any, Any]


class DictDiffer:
    def __init__(self, current_dict: Tree, past_dict: Tree) -> None:
        self.current_dict, self.past_dict = current_dict, past_dict

    def added(self) -> set[Any]:
        return set(self.current_dict) - set(self.past_dict)

    def removed(self) -> set[Any]:
        return set(self.past_dict) - set(self.current_dict)

    def unchanged(self) -> set[Any]:
        return {key for key, value in self.past_dict.items() if self.current_dict.get(key, self) == value}

    def changed(self) -> set[Any]:
        return set(self.past_dict) - self.removed() - self.unchanged()


diff = DictDiffer


def _own(side: Tree, other: Tree, ignore: Collection[Any]) -> dict[Any, Any]:
    """What `side` has that `other` lacks. A branch that differs stays on both sides."""
    kept = {}
    for key, value in side.items():
        if key in ignore or (key in other and other[key] == value):
            continue
        if not (isinstance(value, Mapping) and isinstance(other.get(key), Mapping)):
            kept[key] = value
        elif (inner := _own(value, other[key], ignore)) or _own(other[key], value, ignore):
            kept[key] = inner
    return kept


def deep_diff(old: Tree, new: Tree, ignore: Collection[Any] | None = None) -> dict[str, Any]:
    sides = {"old": _own(old, new, ignore or ()), "new": _own(new, old, ignore or ())}
    return {name: side for name, side in sides.items() if side}
