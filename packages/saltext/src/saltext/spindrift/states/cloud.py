"""Machines that exist, or do not.

Salt's own `cloud` states work over this extension's module too. These take their place because Salt's never
ask for a plan in test mode, and take a machine whose deploy failed for one that is finished.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from salt.exceptions import CommandExecutionError

from saltext.spindrift import command

if TYPE_CHECKING:
    __opts__: dict[str, object]
    __pillar__: dict[str, object]


def _state(function: str, name: str, kwargs: dict[str, object], **args: object) -> object:
    caller = command.Caller(__opts__, __pillar__, {})
    try:
        return command.call(caller, f"state.{function}", kwargs, name=name, **args)
    except CommandExecutionError as error:
        return {"name": name, "result": False, "changes": {}, "comment": str(error)}


def profile(name: str, profile: str, opts: object = None, **kwargs: object) -> object:
    """Make sure that a machine exists, made from a profile. Other arguments override its settings."""
    return _state("profile", name, kwargs, profile=profile, opts=opts)


def present(name: str, cloud_provider: str, opts: object = None, **kwargs: object) -> object:
    """Make sure that a machine exists, made from the settings that are given."""
    return _state("present", name, kwargs, provider=cloud_provider, opts=opts)


def absent(name: str, cloud_provider: str | None = None, opts: object = None, **kwargs: object) -> object:
    """Make sure that no machine has this name. It fails if a provider cannot be read."""
    return _state("absent", name, kwargs, provider=cloud_provider, opts=opts)


def volume_present(name: str, **kwargs: object) -> object:
    """Not available."""
    return command.refuse("volume_present")


def volume_absent(name: str, **kwargs: object) -> object:
    """Not available."""
    return command.refuse("volume_absent")


def volume_attached(name: str, **kwargs: object) -> object:
    """Not available."""
    return command.refuse("volume_attached")


def volume_detached(name: str, **kwargs: object) -> object:
    """Not available."""
    return command.refuse("volume_detached")
