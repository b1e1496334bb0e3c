import functools
import importlib.util
import shutil
from collections.abc import Callable
from typing import Any

from ..exceptions import CommandExecutionError

Function = Callable[..., Any]

memoize = functools.cache


def depends(
    *dependencies: bool | str, fallback_function: Function | None = None
) -> Callable[[Function], Function]:
    """Salt drops a function whose needs are not met. Here it stays, and says what it lacks."""

    def is_met(need: bool | str, function: Function) -> bool:
        if not isinstance(need, str):
            return bool(need)
        return need in function.__globals__ or bool(shutil.which(need) or importlib.util.find_spec(need))

    def decorate(function: Function) -> Function:
        @functools.wraps(function)
        def checked(*args: Any, **kwargs: Any) -> Any:
            lacking = [need for need in dependencies if not is_met(need, function)]
            if lacking and not fallback_function:
                needs = ", ".join(need if isinstance(need, str) else "a condition" for need in lacking)
                raise CommandExecutionError(f"{function.__name__} depends on {needs}, which is missing")
            return (fallback_function if lacking and fallback_function else function)(*args, **kwargs)

        return checked

    return decorate
