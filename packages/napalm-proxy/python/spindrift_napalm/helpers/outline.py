"""Configuration as a tree of its indented lines: Salt's `iosconfig` and `napalm.config_*`."""

import difflib
import re
from collections.abc import Iterator
from typing import Any

from salt.utils import dictdiffer, dictupdate

from ..channel import Message

Tree = dict[str, Any]


def _lines(config: str) -> Iterator[tuple[int, str]]:
    """Each line that is not a comment, with the number of lines that it stands under."""
    indents: list[int] = []
    for line in config.splitlines():
        if line.strip() and not line.lstrip().startswith("!"):
            indent = len(line) - len(line.lstrip())
            indents = [*(each for each in indents if each < indent), indent]
            yield len(indents) - 1, line


def tree(config: str) -> Tree:
    path: list[Tree] = [{}]
    for depth, line in _lines(config):
        path[depth + 1 :] = [path[depth].setdefault(line.lstrip(), {})]
    return path[0]


def _text(branch: Tree, depth: int = 0) -> str:
    return "".join(f"{' ' * depth}{line}\n{_text(inner, depth + 1)}" for line, inner in branch.items())


def unified_diff(old: str, new: str) -> str:
    return "".join(difflib.unified_diff(old.splitlines(True), new.splitlines(True))).replace("\r", "")


def clean(config: str) -> str:
    return _text(tree(config))


def merge_tree(initial: str, merge: str) -> Tree:
    return dictupdate.merge(tree(initial), tree(merge))


def merge_text(initial: str, merge: str) -> str:
    return _text(merge_tree(initial, merge))


def merge_diff(initial: str, merge: str) -> str:
    return unified_diff(clean(initial), merge_text(initial, merge))


def diff_tree(candidate: str, running: str) -> Tree:
    return dictdiffer.deep_diff(tree(running), tree(candidate))


def diff_text(candidate: str, running: str) -> str:
    return unified_diff(clean(running), clean(candidate))


def filter_lines(config: str, parent_regex: str, child_regex: str) -> list[list[Any]]:
    """Each line that matches, with those directly under it that match too."""
    found: list[list[Any]] = []
    path: list[list[str]] = []
    for depth, line in _lines(config):
        if depth and re.search(child_regex, line):
            path[depth - 1].append(line)
        path[depth:] = [[]]
        if re.search(parent_regex, line):
            found.append([line, path[depth]])
    return found


def find_lines(config: str, regex: str) -> list[str]:
    return [line for line in config.splitlines() if re.search(regex, line)]


HELPERS: Message = {
    each.__name__: each
    for each in (
        *(tree, clean, merge_tree, merge_text, merge_diff, diff_tree, diff_text),
        *(unified_diff, filter_lines, find_lines),
    )
}
