"""The parts of Salt's helper functions that need a vendor's library, or Python's own regular expressions."""

from collections.abc import Callable
from typing import Any

from ..channel import Message
from ..device import Device
from ..failures import Failure, reason
from . import apis, edits, formula, outline, ssh, tables

_OF_DEVICE: dict[str, Callable[..., Any]] = {**apis.HELPERS, **ssh.HELPERS}
_OF_DATA: dict[str, Callable[..., Any]] = {
    **edits.HELPERS,
    **formula.HELPERS,
    **outline.HELPERS,
    **tables.HELPERS,
}


def run_helper(device: Device, name: str, arguments: Message, *, test: bool) -> Any:
    if name in _OF_DEVICE:
        return _OF_DEVICE[name](device, test, **arguments)
    try:
        return _OF_DATA[name](**arguments)
    except Exception as error:
        raise Failure("fatal", f"{name} failed: {reason(error)}") from error
