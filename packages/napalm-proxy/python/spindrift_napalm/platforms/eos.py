"""A candidate is a named session, and a timed commit keeps the session's name."""

import contextlib
import secrets
from typing import Any

from ..failures import NotOursError
from .base import FOREIGN, NOT_LAST, replacing
from .snapshots import AFTER, BEFORE, Snapshots

# NAPALM's rollback point is a copy of the startup configuration, which lacks whatever was not saved.
_NAPALM_BACKUP = "copy startup-config flash:rollback-0"
_NAPALM_RESTORE = "configure replace flash:rollback-0"


class Eos(Snapshots):
    resumes = True

    def attach(self) -> None:
        self.driver.config_session = self.pending.name

    def begin(self) -> str:
        return f"napalm_{secrets.randbelow(10**9)}"

    def load(self, method: str, text: str) -> None:
        # NAPALM forgets the session when it aborts a rejected load.
        self.attach()
        super().load(method, text)

    def pending_commit(self) -> str | None:
        sessions = [name for name in self.driver._get_pending_commits() if name]
        if not sessions:
            return None
        return self.pending.timer if self.pending.timer and self.pending.name in sessions else FOREIGN

    def record(self) -> None:
        """The commit's own request has done it, so that a lost reply loses nothing."""

    def undo(self, tag: str | None) -> None:
        # A commit that failed leaves the two copies alike.
        if not tag and self.snapshot(BEFORE) == self.snapshot(AFTER):
            raise NotOursError(NOT_LAST)
        super().undo(tag)

    def stored(self, name: str) -> str | None:
        try:
            (reply,) = self.driver._run_commands([f"more flash:{name}"], encoding="text")
        except Exception as error:
            if "No such file" in str(error):
                return None
            raise
        return str(reply["output"])

    def changing(self, *, save: bool) -> contextlib.AbstractContextManager[None]:
        run = self.driver._run_commands

        def run_amended(commands: list[str], **options: Any) -> Any:
            before, after = (f"copy running-config flash:{name}" for name in (BEFORE, AFTER))
            if commands[0] == _NAPALM_BACKUP:
                commands = [commands[0], before, after, *commands[1:], after]
            elif commands[0] == _NAPALM_RESTORE:
                commands = [f"configure replace flash:{BEFORE}", *commands[1:]]
            return run([each for each in commands if save or each != "write memory"], **options)

        return replacing(self.driver, "_run_commands", run_amended)
