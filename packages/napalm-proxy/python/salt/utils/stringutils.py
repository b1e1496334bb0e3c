import contextlib
from typing import Any


def to_str(value: str | bytes, encoding: str | None = None, errors: str = "strict") -> str:
    return value if isinstance(value, str) else value.decode(encoding or "utf-8", errors)


def to_bytes(value: str | bytes, encoding: str | None = None, errors: str = "strict") -> bytes:
    return value.encode(encoding or "utf-8", errors) if isinstance(value, str) else value


to_unicode = to_str


def to_num(text: Any) -> Any:
    for kind in (int, float):
        with contextlib.suppress(ValueError):
            return kind(text)
    return text
