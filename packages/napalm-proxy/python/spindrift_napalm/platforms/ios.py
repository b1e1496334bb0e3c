"""A candidate is a file on flash. A timer has no name, so another file says which one is ours."""

import contextlib
import re
import secrets
from datetime import datetime
from typing import Any

from ..failures import Failure, is_broken_link
from .base import FOREIGN, replacing
from .snapshots import AFTER, BEFORE, Snapshots

_TIMER_FILE = "spindrift_timer.txt"
_QUIET = "file prompt quiet"
# Such as `22:50:48 UTC Sat Feb 21 2009`. `show clock` adds milliseconds.
_TIME = re.compile(r"(\d+:\d\d:\d\d)\S* \S+ \w+ (\w+) +(\d+) (\d{4})")


def _seconds_between(start: str, end: str) -> float | None:
    first, second = _TIME.search(start), _TIME.search(end)
    if not first or not second:
        return None
    times = [datetime.strptime(" ".join(each.groups()), "%H:%M:%S %b %d %Y") for each in (first, second)]
    return (times[1] - times[0]).total_seconds()


def _describes(ours: dict[str, str], timer: dict[str, str]) -> bool:
    """Whether our file is about this timer."""
    started = timer.get("configured", "").strip()
    if "started" in ours:
        return ours["started"] == started
    # The commit cut us off before we could read its timer, so go by when and for how long it was asked for.
    minutes = ours.get("minutes", "")
    delay = _seconds_between(ours.get("asked", ""), started)
    if delay is None or not minutes.isdigit() or timer.get("timer", "").strip() != f"{minutes} min":
        return False
    return 0 <= delay < 60 * int(minutes)


class Ios(Snapshots):
    _staged = ""
    _timer: dict[str, Any] | None = None

    def begin(self) -> str:
        """NAPALM's own file names are shared with its every other user."""
        self._staged = ""
        return f"spindrift_{secrets.token_hex(4)}.txt"

    def load(self, method: str, text: str) -> None:
        driver = self.driver
        driver.merge_cfg = driver.candidate_cfg = self.pending.name
        if self._staged and method == "load_merge_candidate":
            # A second merge would overwrite the first.
            text = self._staged.rstrip().removesuffix("\nend") + "\n" + text
            (driver.load_replace_candidate if driver.config_replace else driver.load_merge_candidate)(
                config=text
            )
        else:
            super().load(method, text)
        self._staged = text

    def discard(self) -> None:
        if self.pending.name:
            self._delete(self.pending.name)

    def pending_commit(self) -> str | None:
        timer = self.driver._get_pending_commits()
        if not timer:
            return None
        ours: dict[str, str] = dict(re.findall(r"^! (\w+) (.*\S)", self._read(_TIMER_FILE), re.MULTILINE))
        is_ours = timer.get("user") == self.driver.username and _describes(ours, timer)
        return ours.get("tag", FOREIGN) if is_ours else FOREIGN

    def commit(self, tag: str, options: dict[str, Any]) -> None:
        self._delete(AFTER)
        self._timer = None
        if "revert_in" in options:
            clock = self.driver._send_command("show clock")
            self._write_timer({"tag": tag, "minutes": options["revert_in"] // 60, "asked": clock})
        try:
            super().commit(tag, options)
        except Exception as error:
            if self._timer and not is_broken_link(error):
                self._delete(_TIMER_FILE)
            raise

    def record(self) -> None:
        self._copy_to(AFTER)
        self.driver._gen_rollback_cfg()
        if self._timer:
            started = self.driver._get_pending_commits().get("configured")
            self._write_timer({**self._timer, "started": started})
        self.discard()
        self._tracker.update(name=None)

    def confirm(self, tag: str) -> None:
        super().confirm(tag)
        self._delete(_TIMER_FILE)

    def undo(self, tag: str | None) -> None:
        super().undo(tag)
        if tag:
            self._delete(_TIMER_FILE)

    def stored(self, name: str) -> str | None:
        return self._read(name) or None

    def changing(self, *, save: bool) -> contextlib.AbstractContextManager[None]:
        self._copy_to(BEFORE)
        shell = self.driver.device
        return replacing(shell, "save_config", shell.save_config if save else lambda: "")

    def _copy_to(self, name: str) -> None:
        """Names the file that NAPALM copies the running configuration to."""
        driver = self.driver
        driver.rollback_cfg = name
        # Or NAPALM would take someone else's line for its own, and remove it on closing.
        shown = driver._send_command(f"show running-config | include {_QUIET}")
        driver.prompt_quiet_configured = _QUIET in shown.splitlines()

    def _read(self, name: str) -> str:
        text = str(self.driver._send_command(f"more {self.driver._gen_full_path(name)}"))
        return "" if text.startswith("%Error opening") else text

    def _delete(self, name: str) -> None:
        self.driver._send_command(f"delete /force {self.driver._gen_full_path(name)}")

    def _write_timer(self, timer: dict[str, Any]) -> None:
        self._timer = timer
        # Braces and quotes would not survive NAPALM's inline transfer, which types the text into Tcl.
        text = "".join(f"! {key} {value}\n" for key, value in timer.items())
        is_written, why = self.driver._load_candidate_wrapper(
            source_config=text,
            dest_file=_TIMER_FILE,
            file_system=self.driver.dest_file_system,
        )
        if not is_written:
            raise Failure("fatal", f"{_TIMER_FILE} could not be written to flash: {why}")
