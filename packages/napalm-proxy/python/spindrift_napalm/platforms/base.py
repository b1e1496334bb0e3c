"""What can be done for any NAPALM driver, with its public methods alone."""

import contextlib
import hashlib
import re
from collections.abc import Callable, Iterator
from typing import Any

from ..connection import Connection
from ..failures import NotOursError
from ..pending import Pending, Tracker

# In place of a tag, for a timed commit that is not ours.
FOREIGN = ""

NOT_LAST = "someone else has changed the device since spindrift's last commit, or that has been undone"

# What differs between two printings of one configuration. ios prints certificates in full only while
# they run, a boot writes the version and the watermark, and NAPALM adds `file prompt quiet` for its own use.
_NOISE = re.compile(
    r"^crypto (?:pki|ca) certificate (?:chain|pool)\b.*(?:\n[ \t].*)*"
    r"|^[ \t]*(?:!(?!!)|#).*"
    r"|^(?:Building configuration|Current configuration|Using \d+ out of|Uncompressed configuration).*"
    r"|^(?:version \d|memory free low-watermark processor ).*"
    r"|^(?:Load for five secs|Time source is|ntp clock-period|file prompt quiet).*",
    re.MULTILINE,
)


def digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()


def config_digest(config: str) -> str:
    lines = _NOISE.sub("", config.replace("\r", "").replace("\x03", "^C")).splitlines()
    return digest("\n".join(line.rstrip() for line in lines if line.strip()))


@contextlib.contextmanager
def replacing(target: object, method: str, function: Callable[..., Any]) -> Iterator[None]:
    """Changes one step of a NAPALM method, for this object alone."""
    setattr(target, method, function)
    try:
        yield
    finally:
        delattr(target, method)


class Platform:
    """With no evidence on the device, a commit is ours while the configuration is as we left it."""

    # Whether a new connection takes up the old one's candidate.
    resumes = False

    def __init__(self, connection: Connection, tracker: Tracker) -> None:
        self._connection = connection
        self._tracker = tracker

    @property
    def driver(self) -> Any:
        return self._connection.driver

    @property
    def pending(self) -> Pending:
        return self._tracker.pending

    def config(self, which: str) -> str:
        return config_digest(self.driver.get_config(retrieve=which)[which])

    def attach(self) -> None:
        """Tells the driver object, which may be new, what we have pending."""

    def begin(self) -> str | None:
        """Before a candidate's first load. Gives the candidate's name, if it has one."""
        return None

    def load(self, method: str, text: str) -> None:
        getattr(self.driver, method)(config=text)

    def check_candidate(self) -> None:
        """Raises if committing the candidate would commit or undo someone else's change."""

    def discard(self) -> None:
        """Drops our candidate, or what a lost one has left on the device."""
        if not self.pending.lost:
            self.driver.discard_config()

    def pending_commit(self) -> str | None:
        """The tag of the commit that awaits confirmation, if one does."""
        try:
            if not self.driver.has_pending_commit():
                return None
        except NotImplementedError:
            return None
        return self.pending.timer if self.pending.timer and self._is_as_we_left_it() else FOREIGN

    def commit(self, tag: str, options: dict[str, Any]) -> None:
        self._tracker.update(outcome=None)
        self.driver.commit_config(**options)

    def record(self) -> None:
        """After a commit, keeps whatever will show that nothing has changed since."""
        with contextlib.suppress(NotImplementedError):
            self._tracker.update(outcome=self.config("running"))

    def confirm(self, tag: str) -> None:
        self.driver.confirm_commit()

    def undo(self, tag: str | None) -> None:
        """Undoes the timed commit with this tag, or else our last commit."""
        if not self._is_as_we_left_it():
            raise NotOursError(f"{NOT_LAST}. With this driver only the connection that committed can tell")
        self._tracker.update(outcome=None)
        self.driver.rollback()

    def _is_as_we_left_it(self) -> bool:
        return self.pending.outcome is not None and self.pending.outcome == self.config("running")
