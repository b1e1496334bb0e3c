"""A candidate belongs to its session, and a commit's comment says who made it."""

import re
from typing import Any

from ..failures import NotOursError
from .base import NOT_LAST, Platform

# It comes first, since NAPALM keeps only 60 characters.
_STAMP = "[spindrift]"
_LAST_COMMIT = "show configuration commit list 1 detail"


class Iosxr(Platform):
    def commit(self, tag: str, options: dict[str, Any]) -> None:
        self.driver.commit_config(**{**options, "message": f"{_STAMP} {options.get('message', '')}".strip()})

    def record(self) -> None:
        """The commit's comment has done it."""

    def undo(self, tag: str | None) -> None:
        if not re.search(rf"Comment:\s*{re.escape(_STAMP)}", self.driver.cli([_LAST_COMMIT])[_LAST_COMMIT]):
            raise NotOursError(NOT_LAST)
        self.driver.rollback()
