"""The vendors' own APIs, over the connection that NAPALM holds."""

import importlib
import re
from typing import Any

from .. import policy
from ..channel import Message
from ..device import Device


def pyeapi(device: Device, test: bool, method: str, args: list[Any], kwargs: Message) -> Any:
    commands = args[0] if args else kwargs.get("commands")
    commands = commands if isinstance(commands, list) else [commands]
    reads = method in ("run_commands", "enable") and all(map(policy.only_shows, commands))
    if method == "get_config":
        reads = policy.is_read(method, args, kwargs)
    return device.beneath(
        f"pyeapi's {method}",
        lambda node: getattr(node, method)(*args, **kwargs),
        writing=[] if reads else [method, args, kwargs],
        test=test,
    )


def nxos_api(device: Device, test: bool, commands: list[str], method: str) -> Any:
    def run(client: Any) -> list[Message]:
        # NAPALM's public methods keep only a part of each reply.
        response = client.api._send_request(commands, method=method)
        replies = response.json()
        replies = replies if isinstance(replies, list) else [replies]
        return [{**reply, "command": command} for reply, command in zip(replies, commands, strict=False)]

    return device.beneath(
        "NX-API", run, writing=[each for each in commands if not policy.only_shows(each)], test=test
    )


def junos_rpc(device: Device, test: bool, command: str, format: str, options: Message) -> Any:
    name = command.replace("-", "_")

    def run(router: Any) -> Any:
        if name != "get_config":
            return _plain(getattr(router.rpc, name)({"format": format}, **options), format)
        wanted = options.get("filter")
        rest = {key: value for key, value in options.items() if key not in ("filter", "dev_timeout")}
        selection = importlib.import_module("lxml.etree").XML(wanted) if wanted else None
        return _plain(router.rpc.get_config(selection, options={**rest, "format": format}), format)

    return device.beneath(command, run, writing=[] if name.startswith("get_") else [name, options], test=test)


def junos_cli(device: Device, test: bool, command: str, format: str) -> Any:
    def run(router: Any) -> Any:
        return _plain(router.cli(command, format, warning=False), format)

    return device.beneath("cli", run, writing=[] if policy.only_shows(command) else [command], test=test)


def junos_facts(device: Device, test: bool) -> Any:
    def versions(value: Any) -> Any:
        if type(value).__name__ == "version_info":
            return dict(value)
        return {key: versions(each) for key, each in value.items()} if isinstance(value, dict) else value

    return device.beneath("facts", lambda router: versions(dict(router.facts)), writing=[], test=test)


def _plain(reply: Any, format: str) -> Any:
    if not hasattr(reply, "tag"):
        return reply
    return reply.text if format == "text" else {_name(reply): _content(reply)}


def _name(element: Any) -> str:
    return re.sub(r"^\{.*\}", "", element.tag)


def _content(element: Any) -> Any:
    """In jxmlease's shape, as in Salt: a tag that repeats gives a list, and a leaf its text."""
    found: dict[str, list[Any]] = {}
    for child in element:
        if isinstance(child.tag, str):
            found.setdefault(_name(child), []).append(_content(child))
    return {tag: each if len(each) > 1 else each[0] for tag, each in found.items()} or (
        element.text or ""
    ).strip()


HELPERS: Message = {each.__name__: each for each in (pyeapi, nxos_api, junos_rpc, junos_cli, junos_facts)}
