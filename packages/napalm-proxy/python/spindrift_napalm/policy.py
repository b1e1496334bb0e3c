"""Which of NAPALM's methods only read, and so may be repeated or run in test mode."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from .failures import Failure

STAGING = ("load_merge_candidate", "load_replace_candidate", "load_template", "discard_config")

_READS = ("is_alive", "ping", "traceroute", "compare_config", "has_pending_commit", "probe")
_SHOWS = re.compile(r"\s*(sh|sho|show|display|dir|more|ping|traceroute)(\s|$)", re.IGNORECASE)
_SIDE_EFFECT = re.compile(r"[\x00-\x1f;>]|\|\s*(red|tee|sa|ap|req)", re.IGNORECASE)
_CONTROL = re.compile(r"[\x00-\x1f]")
_LEAVES_CANDIDATE = re.compile(
    r"(comm(it?)?|conf(i|ig|igu|igur|igure)?|wr(i|it|ite)?|copy)(\s.*)?|reload(\s+(now|all|in|at)\b.*)?",
    re.IGNORECASE,
)


def _only_shows(command: object) -> bool:
    return isinstance(command, str) and bool(_SHOWS.match(command)) and not _SIDE_EFFECT.search(command)


def is_read(method: str, args: Sequence[Any], kwargs: Mapping[str, Any]) -> bool:
    if method == "cli":
        return all(map(_only_shows, args[0] if args else kwargs.get("commands", ())))
    # NAPALM pastes arguments into a command line, where a line break would start another command.
    if any(isinstance(value, str) and _CONTROL.search(value) for value in (*args, *kwargs.values())):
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
