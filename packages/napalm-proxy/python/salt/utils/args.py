import importlib
import shlex
from collections.abc import Iterable
from typing import Any

from ..exceptions import SaltInvocationError

shlex_split = shlex.split


def clean_kwargs(**kwargs: Any) -> dict[str, Any]:
    return {key: value for key, value in kwargs.items() if not key.startswith("__")}


def invalid_kwargs(invalid_kwargs: Iterable[str], raise_exc: bool = True) -> str:
    message = f"The following keyword arguments are not valid: {', '.join(invalid_kwargs)}"
    if raise_exc:
        raise SaltInvocationError(message)
    return message


def split_input(val: Any, mapper: Any = None) -> list[Any]:
    items = val if isinstance(val, list) else [each.strip() for each in str(val).split(",")]
    return list(map(mapper, items)) if mapper else items


def yamlify_arg(arg: Any) -> Any:
    yaml = importlib.import_module("yaml")
    if not isinstance(arg, str) or not arg.strip() or "#" in arg:
        return arg
    try:
        value = yaml.safe_load(arg)
    except yaml.YAMLError:
        return arg
    is_block = isinstance(value, dict | list) and not arg.startswith(("{", "["))
    return None if arg == "None" else arg if is_block else value
