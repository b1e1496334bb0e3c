"""Devices with no history of commits, whose running configuration is live before it is saved."""

import abc
import contextlib
from typing import Any

from ..failures import NotOursError
from ..placeholders import refuse_placeholders
from .base import NOT_LAST, Platform, config_digest

# Copies of the running configuration on the device, from either side of our last commit.
BEFORE = "spindrift_before.txt"
AFTER = "spindrift_after.txt"


class Snapshots(Platform, abc.ABC):
    """Saving and rolling back take the whole configuration, so all of the difference must be ours."""

    @abc.abstractmethod
    def stored(self, name: str) -> str | None:
        """The text of `BEFORE` or `AFTER`, if the device has it."""

    def snapshot(self, name: str) -> str | None:
        text = self.stored(name)
        return None if text is None else config_digest(text)

    @abc.abstractmethod
    def changing(self, *, save: bool) -> contextlib.AbstractContextManager[None]:
        """Within this, NAPALM rolls back to `BEFORE`, and saves only if it may."""

    def load(self, method: str, text: str) -> None:
        if method == "load_replace_candidate":
            self._tracker.update(expected=self.config("running"))
        super().load(method, text)

    def check_candidate(self) -> None:
        if self.pending.expected and self.pending.expected != self.config("running"):
            raise NotOursError("the device has changed since the replacement was loaded; load it again")

    def commit(self, tag: str, options: dict[str, Any]) -> None:
        is_timed = "revert_in" in options
        save = not is_timed and self.config("startup") == self.config("running")
        with self.changing(save=save):
            self.driver.commit_config(**options)
        self._note(is_saved=save or is_timed)

    def confirm(self, tag: str) -> None:
        save = self._is_as_we_left_it() and self.config("startup") in map(self.snapshot, (BEFORE, AFTER))
        with self.changing(save=save):
            self.driver.confirm_commit()
        self._note(is_saved=save or self.config("startup") == self.config("running"))

    def undo(self, tag: str | None) -> None:
        if not self._is_as_we_left_it():
            raise NotOursError(NOT_LAST + (". The device's timer is still running" if tag else ""))
        if not tag:
            present = set((self.stored(AFTER) or "").splitlines())
            restored = ("" if line in present else line for line in (self.stored(BEFORE) or "").splitlines())
            refuse_placeholders("\n".join(restored), f"{BEFORE}, which would be restored,")
        startup = self.config("startup")
        save = startup == self.config("running")
        with self.changing(save=save):
            self.driver.rollback()
        self._note(is_saved=save or startup == self.config("running"))

    def _is_as_we_left_it(self) -> bool:
        return self.snapshot(AFTER) == self.config("running")

    def _note(self, *, is_saved: bool) -> None:
        if not is_saved:
            self._tracker.update(unsaved=self.pending.unsaved + 1)
