"""What we have open on a device."""

import dataclasses
from collections.abc import Callable
from typing import Any


@dataclasses.dataclass(frozen=True)
class Pending:
    """The driver keeps a copy, for the worker that replaces this one."""

    candidate: bool = False
    # Our timed commit, by its tag.
    timer: str | None = None
    # A candidate went with its connection, and nobody has been told yet.
    lost: bool = False
    # The candidate's name, where it has one: a session on eos, a file on ios and nxos.
    name: str | None = None
    # A digest of what nobody else may change while the candidate is pending.
    expected: str | None = None
    # A digest of the configuration that our last commit left, where the device keeps no evidence of it.
    outcome: str | None = None
    # Running totals, by which the driver tells what one job began, added to, or left unsaved.
    candidates: int = 0
    loads: int = 0
    unsaved: int = 0


class Tracker:
    def __init__(self, pending: Pending, report: Callable[[Pending], None]) -> None:
        self.pending = pending
        self._report = report

    def update(self, **changes: Any) -> None:
        pending = dataclasses.replace(self.pending, **changes)
        if not (pending.candidate or pending.timer or pending.lost):
            pending = dataclasses.replace(pending, name=None, expected=None)
        if pending != self.pending:
            self.pending = pending
            self._report(pending)
