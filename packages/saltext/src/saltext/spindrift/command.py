"""Runs `spindrift saltext`, which takes a request on standard input and prints a reply."""

from __future__ import annotations

import json
import logging
import os
import shlex
import subprocess
from collections.abc import Mapping, MutableMapping
from typing import NamedTuple

from salt.exceptions import CommandExecutionError

log = logging.getLogger(__name__)

VERSION = 1
DEFAULT_TIMEOUT = 6 * 3600
# Seconds in which a stopped command gives up its leases.
GRACE = 60


class Caller(NamedTuple):
    """What Salt's loader gives the module that is calling."""

    opts: Mapping[str, object]
    pillar: Mapping[str, object]
    context: MutableMapping[str, object]


def call(caller: Caller, function: str, kwargs: Mapping[str, object], **args: object) -> object:
    """Gives the function's result. `kwargs` are the keywords that its signature does not name."""
    request = {
        "version": VERSION,
        "function": function,
        "args": {key: value for key, value in args.items() if value is not None},
        "kwargs": {key: value for key, value in kwargs.items() if not key.startswith("__")},
        "test": bool(caller.opts.get("test")),
        "data": caller.pillar.get("cloud") or {},
    }
    reply = run(caller, json.dumps(request, default=as_json))
    for line in reply.log:
        log.log(logging.getLevelName(line["level"].upper()), "spindrift: %s", line["message"])
    if reply.error is not None:
        raise CommandExecutionError(reply.error)
    if not reply.ok:
        caller.context["retcode"] = 1
    return reply.result


def refuse(function: str) -> object:
    raise CommandExecutionError(
        f"cloud.{function} is not available: only Salt's OpenStack drivers had it, and spindrift has none. "
        "Run a driver's own functions with cloud.action."
    )


def setting(caller: Caller, key: str) -> object:
    """`spindrift:KEY` from Salt's configuration, or else from the pillar."""
    for source in (caller.opts, caller.pillar):
        section = source.get("spindrift")
        value = section.get(key) if isinstance(section, Mapping) else None
        value = source.get(f"spindrift:{key}") if value is None else value
        if value is not None:
            return value
    return None


def as_json(value: object) -> object:
    if isinstance(value, Mapping):
        return dict(value)
    return value.decode() if isinstance(value, bytes) else str(value)


class Reply(NamedTuple):
    ok: bool
    result: object
    error: str | None
    log: list[dict[str, str]]


def command_line(caller: Caller) -> list[str]:
    command = setting(caller, "command") or "spindrift"
    if isinstance(command, list):
        words = [str(word) for word in command]
    else:
        words = [str(command)] if os.path.exists(str(command)) else split(str(command))
    directory = setting(caller, "config_dir") or os.path.dirname(str(caller.opts["conf_file"]))
    return [*words, "saltext", "--config-dir", str(directory)]


def split(line: str) -> list[str]:
    try:
        return shlex.split(line)
    except ValueError as error:
        raise CommandExecutionError(
            f"spindrift:command cannot be read: {error}. Give a list of words."
        ) from None


def run(caller: Caller, request: str) -> Reply:
    words = command_line(caller)
    timeout = setting(caller, "timeout") or DEFAULT_TIMEOUT
    if not isinstance(timeout, (int, float)):
        raise CommandExecutionError(f"spindrift:timeout is {timeout!r}. Give a number of seconds.")
    try:
        process = subprocess.Popen(
            words,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            errors="replace",
        )
    except OSError as error:
        raise CommandExecutionError(
            f"{words[0]} cannot be run: {error.strerror}. "
            "Install spindrift on this host, or set spindrift:command in Salt's configuration to its path."
        ) from None
    try:
        output, errors = process.communicate(request, timeout)
    except subprocess.TimeoutExpired:
        stop(process)
        raise CommandExecutionError(
            f"spindrift was stopped after {timeout} s. Run this again to finish, or raise spindrift:timeout."
        ) from None
    try:
        return Reply(**json.loads(output.rstrip("\n").rpartition("\n")[2]))
    except (ValueError, TypeError):
        raise CommandExecutionError(
            f"{words[0]} gave no reply, and ended with code {process.returncode}: {errors.strip()[-2000:]}\n"
            "Check that it is spindrift, of the same release as saltext-spindrift."
        ) from None


def stop(process: subprocess.Popen[str]) -> None:
    process.terminate()
    try:
        process.communicate(timeout=GRACE)
    except subprocess.TimeoutExpired:
        process.kill()
        process.wait(GRACE)
