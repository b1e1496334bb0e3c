"""Edits of a configuration's text, as Salt's `file.replace` and `file.blockreplace` make them."""

import re

from ..channel import Message


def _added(config: str, text: str, where: str) -> str:
    return f"{text}\n{config}" if where == "prepend" else f"{config.removesuffix(chr(10))}\n{text}\n"


def replace_pattern(
    config: str,
    pattern: str,
    repl: str,
    count: int,
    flags: int | list[str],
    backslash_literal: bool,
    otherwise: str | None,
    not_found_content: str | None,
) -> str:
    bits = flags if isinstance(flags, int) else sum({re.RegexFlag[name.upper()] for name in flags})
    edited, found = re.subn(
        pattern, repl.replace("\\", "\\\\") if backslash_literal else repl, config, count=count, flags=bits
    )
    content = repl if not_found_content is None else not_found_content
    if found or not otherwise or re.search(f"^{re.escape(content)}$", config, re.MULTILINE):
        return edited
    return _added(config, content, otherwise)


def blockreplace(config: str, marker_start: str, marker_end: str, content: str, otherwise: str | None) -> str:
    lines = config.splitlines()
    block = content.splitlines()
    start = next((number for number, line in enumerate(lines) if marker_start in line), None)
    if start is None:
        if not otherwise:
            raise ValueError(f'no line holds marker_start, "{marker_start}"')
        return _added(config, "\n".join([marker_start, *block, marker_end]), otherwise)
    end = next((number for number in range(start + 1, len(lines)) if marker_end in lines[number]), None)
    if end is None:
        raise ValueError(f'no line after marker_start holds marker_end, "{marker_end}"')
    return "\n".join([*lines[: start + 1], *block, *lines[end:], ""])


HELPERS: Message = {each.__name__: each for each in (replace_pattern, blockreplace)}
