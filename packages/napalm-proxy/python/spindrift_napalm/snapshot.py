"""One generation of the user's files."""

import ast
import functools
import re
import traceback
from pathlib import PurePath
from types import CodeType

from .channel import Message
from .failures import reason

# Found without parsing, so that a file with a syntax error is still reported under its namespace.
_VIRTUAL_NAME = re.compile(r"""^__virtualname__\s*=\s*["'](\w+)["']""", re.MULTILINE)


def _strings(value: ast.expr | None) -> list[str]:
    """The literal strings that an expression may come to."""
    if isinstance(value, ast.IfExp):
        return _strings(value.body) + _strings(value.orelse)
    return [value.value] if isinstance(value, ast.Constant) and isinstance(value.value, str) else []


class Source:
    def __init__(self, kind: str, path: str, text: str, fault: str | None, name: str | None) -> None:
        self.kind = kind
        self.path = path
        self.text = text
        # Set when importing it has already cost a process.
        self.fault = fault
        file = PurePath(path)
        self.is_package = file.stem == "__init__"
        # A helper comes with its name. It can be imported, and offers no functions.
        self.is_helper = name is not None
        self.name = name or (file.parent.name if self.is_package else file.stem)

    @functools.cached_property
    def code(self) -> CodeType:
        return compile(self.text.removeprefix("\ufeff"), self.path, "exec", dont_inherit=True)

    def declared_name(self) -> str:
        """The namespace as far as the text tells, for a file that declines or cannot be imported."""
        if declared := _VIRTUAL_NAME.search(self.text):
            return declared[1]
        try:
            statements = ast.parse(self.text).body
        except (SyntaxError, ValueError):
            return self.name
        virtuals = [each for each in statements if getattr(each, "name", None) == "__virtual__"]
        returned = [
            node.value for each in virtuals for node in ast.walk(each) if isinstance(node, ast.Return)
        ]
        return next((name for value in returned for name in _strings(value)), self.name)

    def explain(self, error: BaseException) -> str:
        frames = [each for each in traceback.extract_tb(error.__traceback__) if each.filename == self.path]
        place = f" (line {frames[-1].lineno})" if frames else ""
        return f"{type(error).__name__}: {reason(error)}{place}"


class Snapshot:
    def __init__(self, sources: list[Message]) -> None:
        self._sources: dict[tuple[str, str], Source] = {}
        for each in sources:
            source = Source(each["kind"], each["path"], each["text"], each.get("fault"), each.get("name"))
            self._sources.setdefault((source.kind, source.name), source)
        self._folders = {
            (kind, name[:end]) for kind, name in self._sources for end, char in enumerate(name) if char == "."
        }

    def of_kind(self, kind: str) -> list[Source]:
        return [source for source in self.offering() if source.kind == kind]

    def find(self, kind: str, name: str) -> Source | None:
        """A folder of Python files is a package even without an `__init__.py`."""
        found = self._sources.get((kind, name))
        if found is None and (kind, name) in self._folders:
            return Source(kind, f"{name}/__init__.py", "", None, name)
        return found

    def offering(self) -> list[Source]:
        return [source for source in self._sources.values() if not source.is_helper]
