"""A merge stays in the driver object. A replacement and the rollback point are files."""

import contextlib
import secrets
from typing import Any

from .base import config_digest, replacing
from .snapshots import AFTER, BEFORE, Snapshots


class Nxos(Snapshots):
    def begin(self) -> str:
        """NAPALM's own file name is shared with its every other user."""
        return f"spindrift_{secrets.token_hex(4)}.txt"

    def load(self, method: str, text: str) -> None:
        self.driver.candidate_cfg = self.pending.name
        super().load(method, text)

    def discard(self) -> None:
        super().discard()
        self._delete_replacement()

    def commit(self, tag: str, options: dict[str, Any]) -> None:
        self._delete(AFTER)
        super().commit(tag, options)

    def record(self) -> None:
        self.driver._save_to_checkpoint(AFTER)
        self._delete_replacement()

    def stored(self, name: str) -> str | None:
        if not self.driver._check_file_exists(name):
            return None
        return str(self.driver._send_command(f"show file {name}", raw_text=True))

    def changing(self, *, save: bool) -> contextlib.AbstractContextManager[None]:
        driver = self.driver
        driver.rollback_cfg = BEFORE
        return replacing(driver, "_copy_run_start", driver._copy_run_start if save else lambda: None)

    def _is_as_we_left_it(self) -> bool:
        # A checkpoint spells out defaults, so only another checkpoint compares with it.
        after = self.snapshot(AFTER)
        return after is not None and after == config_digest(self.driver._get_checkpoint_file())

    def _delete_replacement(self) -> None:
        if self.pending.name and self.pending.expected:
            self._delete(self.pending.name)

    def _delete(self, name: str) -> None:
        if self.driver._check_file_exists(name):
            self.driver._delete_file(name)
