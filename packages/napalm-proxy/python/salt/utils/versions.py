import functools
import operator
import re
from typing import Any

_OPERATORS = {"<": "lt", "<=": "le", "==": "eq", "!=": "ne", ">=": "ge", ">": "gt"}


@functools.total_ordering
class LooseVersion:
    def __init__(self, vstring: object) -> None:
        self.vstring = str(vstring)
        parts = re.findall(r"\d+|[a-zA-Z]+", self.vstring)
        self.version = [int(part) if part.isdigit() else part for part in parts]
        self._key = [part.zfill(12) if part.isdigit() else part for part in parts]

    def __str__(self) -> str:
        return self.vstring

    def __eq__(self, other: object) -> bool:
        return self._key == LooseVersion(other)._key

    def __lt__(self, other: object) -> bool:
        return self._key < LooseVersion(other)._key


Version = LooseVersion


def version_cmp(pkg1: object, pkg2: object) -> int:
    return (LooseVersion(pkg1) > pkg2) - (LooseVersion(pkg1) < pkg2)


def compare(ver1: object = "", oper: str = "==", ver2: object = "") -> bool:
    return bool(getattr(operator, _OPERATORS[oper])(version_cmp(ver1, ver2), 0))


def warn_until(*_: Any, **__: Any) -> None:
    """It warns of Salt's own releases, which mean nothing here."""
