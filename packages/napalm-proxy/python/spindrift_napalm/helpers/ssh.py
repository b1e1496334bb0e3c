"""netmiko and scp. As in Salt they log in afresh, so that NAPALM's session stays in its mode."""

import contextlib
import importlib
from collections.abc import Iterator
from typing import Any

from .. import policy
from ..channel import Message
from ..device import Device

_SHOWING = ("send_command", "send_command_timing", "send_command_expect")


def netmiko_args(device: Device, test: bool, device_type: str) -> Message:
    login = device.login
    optional = importlib.import_module("napalm.base.netmiko_helpers").netmiko_args(login["optionalArgs"])
    own = {key: login[key] for key in ("host", "username", "password", "timeout")}
    return {**own, **optional, "device_type": device_type}


@contextlib.contextmanager
def _session(device: Device, device_type: str) -> Iterator[Any]:
    session = importlib.import_module("netmiko").ConnectHandler(**netmiko_args(device, False, device_type))
    try:
        yield session
    finally:
        session.disconnect()


def _only_reads(call: Message) -> bool:
    if call["name"] in _SHOWING:
        return policy.only_shows(call["args"][0] if call["args"] else call["kwargs"].get("command_string"))
    return call["name"] in ("find_prompt", "is_alive")


def netmiko(device: Device, test: bool, device_type: str, calls: list[Message]) -> Any:
    def run() -> list[Any]:
        with _session(device, device_type) as session:
            return [getattr(session, call["name"])(*call["args"], **call["kwargs"]) for call in calls]

    return device.aside("netmiko", run, writing=[each for each in calls if not _only_reads(each)], test=test)


def scp_get(device: Device, test: bool, device_type: str, options: Message) -> None:
    def run() -> None:
        with _scp(device, device_type) as client:
            client.get(**options)

    device.aside("scp_get", run, writing=[options], test=test)


def scp_put(device: Device, test: bool, device_type: str, options: Message) -> None:
    def run() -> None:
        with _scp(device, device_type) as client:
            client.put(**options)

    device.aside("scp_put", run, writing=[options], test=test)


@contextlib.contextmanager
def _scp(device: Device, device_type: str) -> Iterator[Any]:
    """A connection of its own, since ios allows only one channel on each."""
    with _session(device, device_type) as session:
        transfer = importlib.import_module("netmiko").SCPConn(session, socket_timeout=device.login["timeout"])
        try:
            yield transfer.scp_client
        finally:
            transfer.close()


HELPERS: Message = {each.__name__: each for each in (netmiko_args, netmiko, scp_get, scp_put)}
