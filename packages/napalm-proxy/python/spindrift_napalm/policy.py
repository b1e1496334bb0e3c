"""Which of NAPALM's methods only read, and so may be repeated or run in test mode."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from .failures import Failure

STAGING = ("load_merge_candidate", "load_replace_candidate", "load_template", "discard_config")
WITHOUT_ARGUMENTS = ("open", "close", "compare_config", "discard_config", "confirm_commit", "rollback")

_READS = ("is_alive", "ping", "traceroute", "compare_config", "has_pending_commit", "probe")
_SHOWS = re.compile(r"\s*(sh|sho|show|display|dir|more|ping|traceroute)(\s|$)", re.IGNORECASE)
_SECOND_COMMAND = re.compile(r"[\x00-\x1f;>`]|\$\(")
# A pipe may also lead to a file or a program, and commands can be abbreviated to a letter.
_FILTER = re.compile(
    r"\s*(i|in|inc|incl|inclu|includ|include|e|ex|exc|excl|exclude|b|be|beg|begin|s|se|sec|sect|section|count"
    r"|match|except|find|last|trim|display|compare|resolve|no-more|json|json-pretty|xml|format|nz|wc|head|tail"
    r"|grep|egrep)(\s|$)",
    re.IGNORECASE,
)
_WRITER = re.compile(r"(red|tee|sa|ap|req|file|util|vsh|email|source|bash|sh\b|xargs)", re.IGNORECASE)
_LEAVES_CANDIDATE = re.compile(
    r"(comm(it?)?|conf(i|ig|igu|igur|igure)?|wr(i|it|ite)?|copy)(\s.*)?|reload(\s+(now|all|in|at)\b.*)?"
    r"|(do|bash|clear|erase)\s.*|(delete|rename|format)\s+(/\w+\s+)*\w+:.*",
    re.IGNORECASE,
)


def _only_filters(text: str) -> bool:
    """Whether the text starts no second command, and pipes only to filters."""
    before, *pipes = re.sub(r'(?<=\s)"[^"]*"', '""', text).split("|")
    for index, after in enumerate(pipes):
        # As in `include ntp|snmp`.
        is_in_pattern = index > 0 and not (before[-1:].isspace() or after[:1].isspace())
        if _WRITER.match(after) if is_in_pattern else not _FILTER.match(after):
            return False
        before = after
    return not _SECOND_COMMAND.search(text)


def only_shows(command: object) -> bool:
    return isinstance(command, str) and bool(_SHOWS.match(command)) and _only_filters(command)


def _is_plain(value: object) -> bool:
    if isinstance(value, list | tuple):
        return all(map(_is_plain, value))
    return not isinstance(value, str) or not ("|" in value or _SECOND_COMMAND.search(value))


def is_read(method: str, args: Sequence[Any], kwargs: Mapping[str, Any]) -> bool:
    if method == "cli":
        return all(map(only_shows, args[0] if args else kwargs.get("commands", ())))
    # NAPALM pastes arguments into a command line, where they could start another command.
    if not _is_plain((*args, *kwargs.values())):
        return False
    return method.startswith("get_") or method in _READS


def check_validation(source: object) -> None:
    """NAPALM calls whatever method a validation file names."""
    if not isinstance(source, list) or not all(isinstance(checks, dict) for checks in source):
        raise Failure(
            "fatal", "a validation source must be a list of getters, each with what it should return"
        )
    for checks in source:
        for method, expected in checks.items():
            kwargs = expected.get("_kwargs", {}) if isinstance(expected, dict) else {}
            if not is_read(method, (), kwargs):
                raise Failure("fatal", f"a validation source may only read, and {method} may write")


def check_candidate(text: str) -> None:
    """For vendors whose candidate is typed at the CLI, where a `commit` line would commit a dry run."""
    banner_end = None
    ended = False
    for line in map(str.strip, text.splitlines()):
        if banner_end is not None:
            banner_end = None if line.endswith(banner_end) else banner_end
        elif line in ("end", "abort"):
            ended = True
        elif ended and line and not line.startswith("!"):
            raise Failure("fatal", f'the line "{line}" would act outside the candidate, which has ended')
        elif banner := re.fullmatch(r"banner\s+\S+(?:\s+(\S)(.*))?", line):
            delimiter, rest = banner.groups()
            banner_end = "EOF" if delimiter is None else None if delimiter in rest else delimiter
        elif _LEAVES_CANDIDATE.fullmatch(line):
            raise Failure("fatal", f'the line "{line}" would act outside the candidate; remove it')
