from collections.abc import Mapping
from typing import Any


def traverse_dict_and_list(data: Any, key: str, default: Any = None, delimiter: str = ":") -> Any:
    for part in key.split(delimiter):
        if isinstance(data, list):
            if part.isdigit() and int(part) < len(data):
                data = data[int(part)]
                continue
            data = next((item for item in data if isinstance(item, Mapping) and part in item), None)
        if not isinstance(data, Mapping) or part not in data:
            return default
        data = data[part]
    return data


traverse_dict = traverse_dict_and_list


def compare_dicts(
    old: Mapping[str, Any] | None = None, new: Mapping[str, Any] | None = None
) -> dict[str, Any]:
    old, new = old or {}, new or {}
    changed = [key for key in {**old, **new} if key not in old or key not in new or old[key] != new[key]]
    return {key: {"old": old.get(key, ""), "new": new.get(key, "")} for key in changed}
