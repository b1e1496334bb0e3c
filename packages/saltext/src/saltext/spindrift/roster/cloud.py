"""The machines of every provider, for `salt-ssh --roster cloud`."""

from __future__ import annotations

from typing import TYPE_CHECKING

from saltext.spindrift import command

if TYPE_CHECKING:
    from collections.abc import Callable

    __opts__: dict[str, object]
    __utils__: dict[str, Callable[..., object]]


def targets(tgt: object, tgt_type: str = "glob", **kwargs: object) -> object:
    """Give the machines that match, each with its address and login."""
    caller = command.Caller(__opts__, {}, {})
    path, order = command.setting(caller, "roster_map"), __opts__.get("roster_order")
    hosts = command.call(caller, "roster", {}, path=path, order=order)
    return __utils__["roster_matcher.targets"](hosts, tgt, tgt_type, "ipv4")
