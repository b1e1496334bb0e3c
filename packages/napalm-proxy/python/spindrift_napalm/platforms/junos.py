"""Everyone shares one candidate, and any commit takes all of it. A commit's log says who made it."""

import contextlib
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from ..failures import NotOursError, is_broken_link, is_lock_refusal, reason
from ..placeholders import refuse_placeholders
from .base import FOREIGN, NOT_LAST, Platform, digest, replacing

_STAMP = re.compile(r"\[spindrift (commit|confirm|rollback) (\S+)\]\s*$", re.MULTILINE)
_PENDING = re.compile(r"^\s+rollback pending\s*$", re.MULTILINE)
_EDITED = "the shared candidate holds someone else's changes, which were left as they are"
_ASK = "Ask them to commit or discard, then try again"


class Commit(NamedTuple):
    verb: str | None
    tag: str
    is_pending: bool


def _stamp(verb: str, tag: str) -> str:
    return f"[spindrift {verb} {tag}]"


def _commit_in(entry: str) -> Commit:
    stamp = _STAMP.search(entry)
    verb, tag = stamp.groups() if stamp else (None, FOREIGN)
    return Commit(verb, tag or FOREIGN, bool(_PENDING.search(entry)))


class Junos(Platform):
    _has_private = False

    @property
    def _is_unguarded(self) -> bool:
        """With neither a lock nor a private copy, only the diff tells whose edits these are."""
        return bool(self.driver.lock_disable and not self.driver.config_private)

    def attach(self) -> None:
        self._has_private = False

    def load(self, method: str, text: str) -> None:
        rpc = self.driver.device.rpc
        if self._is_unguarded:
            self._require_our_edits()
        elif self.driver.config_private and not self._has_private:
            rpc.open_configuration(private=True, ignore_warning=True)
            self._has_private = True
        try:
            # NAPALM ignores a refusal of the private copy, and loads into the shared candidate.
            with replacing(rpc, "open_configuration", lambda **_: None):
                super().load(method, text)
        except Exception as error:
            if type(error).__name__ in ("MergeConfigException", "ReplaceConfigException"):
                # NAPALM has discarded the candidate, and given up the lock or the copy.
                self._has_private = False
                self._tracker.update(expected=None)
            raise
        if self._is_unguarded:
            self._tracker.update(expected=digest(self.driver.compare_config()))

    def check_candidate(self) -> None:
        if self._is_unguarded:
            self._require_our_edits()
        elif not (self.driver.locked or self._has_private):
            raise NotOursError("the load was rejected, so there is no candidate of ours to commit")

    def discard(self) -> None:
        if self._require_our_edits() if self._is_unguarded else self.driver.locked or self._has_private:
            self.driver.discard_config()
        self._has_private = False

    def pending_commit(self) -> str | None:
        """NAPALM goes by the commit's note, which stays after a `commit check` has confirmed it."""
        latest = self._history()[0]
        return latest.tag if latest.is_pending else None

    def commit(self, tag: str, options: dict[str, Any]) -> None:
        message = f"{options.get('message', '')} {_stamp('commit', tag)}".strip()
        self.driver.commit_config(**{**options, "message": message})
        self._has_private = False

    def record(self) -> None:
        """The commit's log has done it."""

    def confirm(self, tag: str) -> None:
        with self._alone():
            if self.pending_commit() != tag:
                raise NotOursError("the commit no longer awaits confirmation")
            self._commit_shared("confirm", tag)

    def undo(self, tag: str | None) -> None:
        with self._alone():
            latest, previous, *_ = self._history()
            if latest.verb == "commit" and tag == (latest.tag if latest.is_pending else None):
                steps = 1
            elif latest.verb == "confirm" and not tag and previous.tag == latest.tag:
                # The confirmation was a commit too.
                steps = 2
            else:
                raise NotOursError(NOT_LAST)
            self.driver.device.cu.rollback(rb_id=steps)
            try:
                if not tag:
                    diff = self.driver.device.cu.diff() or ""
                    added = "\n".join(line[1:] for line in diff.splitlines() if line.startswith("+"))
                    refuse_placeholders(added, "what would be restored")
                self._commit_shared("rollback", latest.tag)
            except Exception as error:
                if not is_broken_link(error):
                    self.driver.device.cu.rollback(rb_id=0)
                raise

    def _commit_shared(self, verb: str, tag: str) -> None:
        self.driver.device.cu.commit(comment=_stamp(verb, tag), ignore_warning=self.driver.ignore_warning)

    def _history(self) -> list[Commit]:
        """The last two commits, the latest first."""
        text = "".join(self.driver.device.rpc.cli("show system commit", format="text").itertext())
        entries = re.split(r"^\d+\s+(?=\d{4}-)", text, flags=re.MULTILINE)[1:]
        return [_commit_in(entry) for entry in [*entries, "", ""][:2]]

    def _require_our_edits(self) -> bool:
        """Whether the shared candidate has edits. Raises unless they are just what we loaded."""
        diff = self.driver.compare_config()
        if diff and digest(diff) != self.pending.expected:
            mixed = ", and ours with them" if self.pending.expected else ""
            raise NotOursError(f"{_EDITED}{mixed}. {_ASK}")
        return bool(diff)

    @contextlib.contextmanager
    def _alone(self) -> Iterator[None]:
        """The shared candidate, with no edits in it, and locked unless the user manages the lock."""
        driver = self.driver
        if driver.lock_disable or driver.locked:
            if driver.compare_config():
                raise NotOursError(f"{_EDITED}. {_ASK}")
            yield
            return
        try:
            driver._lock()
        except Exception as error:
            if not is_lock_refusal(error):
                raise
            raise NotOursError(
                f"someone else is editing the configuration: {reason(error)}. {_ASK}"
            ) from error
        try:
            yield
        except Exception as error:
            if not is_broken_link(error):
                driver._unlock()
            raise
        driver._unlock()
