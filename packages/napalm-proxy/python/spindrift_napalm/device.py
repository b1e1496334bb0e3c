"""The rules for one device. Every call passes through here, whether from the driver or a user's module."""

import contextlib
import dataclasses
import importlib
import secrets
import threading
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from . import policy
from .channel import Message
from .connection import Connection
from .failures import Failure, is_broken_link, is_lock_refusal, is_refused_login, reason


@dataclasses.dataclass(frozen=True)
class Held:
    """What we have open on the device. The driver keeps a copy, for the worker that replaces this one."""

    candidate: bool = False
    timer: bool = False
    # A candidate went with its connection, and nobody has been told yet.
    lost: bool = False
    # On eos the candidate is a named session, which outlives a connection.
    session: str | None = None
    # Running totals, by which the driver tells what one job began or added to.
    candidates: int = 0
    loads: int = 0


class Device:
    def __init__(self, login: Message, held: Held, report: Callable[[Held], None]) -> None:
        self.login = login
        self.context: dict[str, Any] = {}
        self._name: str = login["driver"]
        self._connection = Connection(login)
        self._held = held
        self._report = report
        self._staged = ""
        self._is_trial = False
        self._lock = threading.RLock()

    def call(self, method: str, args: Sequence[Any], kwargs: Mapping[str, Any], *, test: bool) -> Any:
        """Runs a NAPALM method, or raises a `Failure` in Salt's words."""
        given = {key: value for key, value in kwargs.items() if value is not None}
        try:
            with self._lock:
                return self._dispatch(method, args, given, test)
        except NotImplementedError as error:
            message = f"{method} is not implemented for the NAPALM {self._name} driver!"
            raise Failure("unsupported", message) from error
        except Exception as error:
            message = f'Cannot execute "{method}" on {self.login["label"]}. Reason: {reason(error)}!'
            if isinstance(error, Failure):
                raise Failure(error.kind, message) from error.__cause__
            raise Failure("conflict" if is_lock_refusal(error) else "fatal", message) from error

    def driver(self) -> Any:
        """The driver object, connected."""
        with self._lock:
            if not self._connection.looks_alive():
                self._drop()
                self._connection.open()
                if self._held.session:
                    self._connection.driver.config_session = self._held.session
            return self._connection.driver

    def close(self) -> None:
        """Drops our candidate. A timer is left to run on the device."""
        with self._lock:
            try:
                if self._held.candidate:
                    self._discard()
            finally:
                self._connection.close(wait=True)

    def _dispatch(self, method: str, args: Sequence[Any], kwargs: dict[str, Any], test: bool) -> Any:
        if method.startswith("_"):
            raise Failure("fatal", "it is private to the driver")
        if method in ("open", "close"):
            return self._open() if method == "open" else self._hang_up()
        if method == "render_template":
            return self._render(*args, **kwargs)
        if method == "discard_ours":
            return self._discard()
        if method in policy.STAGING:
            return self._stage(method, args, kwargs, test)
        if method == "compare_config":
            return self._compare()
        if method == "compliance_report":
            return self._validate(*args, **kwargs)
        if policy.is_read(method, args, kwargs):
            return self._read(method, *args, **kwargs)
        if test:
            raise Failure("fatal", "it may change the device, and this is test mode")
        if method == "commit_config":
            return self._commit(*args, **kwargs)
        if method in ("confirm_commit", "rollback"):
            return self._settle(method)
        return self._write(method, *args, **kwargs)

    def _stage(self, method: str, args: Sequence[Any], kwargs: dict[str, Any], test: bool) -> None:
        if not self._held.candidate:
            self._is_trial = test
        elif test and not self._is_trial:
            raise Failure("conflict", "a candidate is pending, and test mode must leave it as it is")
        if method == "load_template":
            self._load("load_merge_candidate", config=self._render(*args, **kwargs))
        elif method != "discard_config":
            self._load(method, *args, **kwargs)
        elif self._name == "junos" and not (test or self._held.candidate or self._held.lost):
            # Only a user who asks in so many words may clear the shared candidate.
            self._write("discard_config")
        else:
            self._discard()

    def _hold(self, **changes: Any) -> None:
        held = dataclasses.replace(self._held, **changes)
        if not held.candidate and not held.timer:
            held = dataclasses.replace(held, session=None)
            if self._name == "eos" and self._connection.driver:
                self._connection.driver.config_session = None
        if held != self._held:
            self._held = held
            self._report(held)

    def _drop(self) -> None:
        self._connection.close(wait=False)
        if self._held.candidate and not self._held.session:
            self._hold(candidate=False, lost=True)

    def _open(self) -> None:
        self._connection.forget_refusal()
        self.driver()

    def _hang_up(self) -> None:
        if self._held.candidate or self._timer_runs():
            raise Failure("conflict", "a candidate or a commit timer is pending on this connection")
        self._connection.close(wait=True)

    def _exchange(self, method: str, args: Sequence[Any], kwargs: Mapping[str, Any], *, writes: bool) -> Any:
        self.driver()
        function = self._connection.method(method)
        if not callable(function):
            raise NotImplementedError
        try:
            result = function(*args, **kwargs)
        except Exception as error:
            if is_refused_login(error):
                self._drop()
                raise self._connection.refused(error) from error
            if not is_broken_link(error) and self._connection.looks_alive():
                raise
            self._drop()
            message = f"the connection failed ({reason(error)})"
            if writes:
                message += ", so the outcome is unknown; look at the device before trying again"
            raise Failure("outcome-unknown" if writes else "passing", message) from error
        # iosxr_netconf returns the class where it means to raise it.
        if result is NotImplementedError:
            raise NotImplementedError
        return result

    def _read(self, method: str, /, *args: Any, **kwargs: Any) -> Any:
        self.driver()
        try:
            return self._exchange(method, args, kwargs, writes=False)
        except Failure as failure:
            if failure.kind != "passing":
                raise
        return self._exchange(method, args, kwargs, writes=False)

    def _write(self, method: str, /, *args: Any, **kwargs: Any) -> Any:
        return self._exchange(method, args, kwargs, writes=True)

    def _require_no_loss(self) -> None:
        self.driver()
        if self._held.lost:
            self._hold(lost=False)
            raise Failure("fatal", "the connection was lost, and the candidate with it; load it again")

    def _timer_runs(self) -> bool:
        if self._held.timer and not self._read("has_pending_commit"):
            if self._held.session:
                # If the commit never arrived, its session is still open. If it did, eos refuses this.
                with contextlib.suppress(Exception):
                    self._connection.driver.discard_config()
            self._hold(timer=False)
        return self._held.timer

    def _render(self, *args: Any, **kwargs: Any) -> str:
        """The text of one of the driver's own templates. NAPALM can only load one, so the load is caught."""
        driver = self.driver()
        texts: list[str] = []
        driver.load_merge_candidate = lambda filename=None, config="": texts.append(config)
        try:
            driver.load_template(*args, **kwargs)
        finally:
            del driver.load_merge_candidate
        return "\n".join(texts)

    def _load(self, method: str, filename: str | None = None, config: str | list[str] = "") -> None:
        text = Path(filename).read_text() if filename else config
        text = text if isinstance(text, str) else "\n".join(text)
        if self._name in ("eos", "iosxr"):
            policy.check_candidate(text)
        self._require_no_loss()
        if self._timer_runs():
            raise Failure("conflict", "an earlier commit awaits net.confirm_commit or net.cancel_commit")
        first = not self._held.candidate
        if first:
            self._begin_candidate()
        elif self._name == "ios" and method == "load_merge_candidate":
            # There a second merge would overwrite the first.
            method = "load_replace_candidate" if self._connection.driver.config_replace else method
            text = self._staged.rstrip().removesuffix("\nend") + "\n" + text
        self._hold(loads=self._held.loads + 1)
        try:
            self._exchange(method, (), {"config": text}, writes=False)
        except Exception as error:
            if first and is_lock_refusal(error):
                # The candidate is someone else's, so it is not ours to discard.
                self._hold(candidate=False)
            raise
        self._staged = text if self._name == "ios" else ""

    def _begin_candidate(self) -> None:
        options = self.login["optionalArgs"]
        shared = self._name == "junos" and options.get("lock_disable") and not options.get("config_private")
        if shared and self._read("compare_config"):
            raise Failure("conflict", "the shared candidate holds someone else's changes")
        session = None
        if self._name == "eos":
            session = self._connection.driver.config_session = f"napalm_{secrets.randbelow(10**9)}"
        self._hold(candidate=True, session=session, candidates=self._held.candidates + 1)

    def _compare(self) -> Any:
        self._require_no_loss()
        if self._held.candidate:
            # Never repeated: a new connection would answer that nothing differs.
            return self._exchange("compare_config", (), {}, writes=False)
        # Only on junos is there a candidate that we did not load.
        return self._read("compare_config") if self._name == "junos" else ""

    def _discard(self) -> None:
        """Only what we loaded. If the device cannot be reached, the candidate is still ours."""
        if self._held.candidate:
            self.driver()
        try:
            if self._held.candidate and not self._junos_has_unlocked():
                self._exchange("discard_config", (), {}, writes=False)
        except Failure:
            raise
        except Exception:
            # The device answered, and has no such candidate: asking again would not help.
            self._hold(candidate=False, lost=False)
            raise
        self._hold(candidate=False, lost=False)

    def _junos_has_unlocked(self) -> bool:
        """NAPALM discards a rejected load itself. Whatever the shared candidate holds now is not ours."""
        driver = self._connection.driver
        return self._name == "junos" and not (driver.locked or driver.lock_disable or driver.config_private)

    def _commit(self, message: str = "", revert_in: int | None = None) -> None:
        self._require_no_loss()
        if not self._held.candidate:
            raise Failure("fatal", "no candidate has been loaded on this connection")
        if self._name == "junos" and self._junos_awaits_confirmation():
            raise Failure("conflict", "an earlier commit awaits confirmation, which this one would give")
        # Older community drivers take neither argument.
        options = {key: value for key, value in (("message", message), ("revert_in", revert_in)) if value}
        try:
            self._write("commit_config", **options)
        except Failure as failure:
            if revert_in and failure.kind == "outcome-unknown":
                # Perhaps the change cut us off, which is what the timer is for.
                self._hold(candidate=False, lost=False, timer=True)
            raise
        self._hold(candidate=False, timer=bool(revert_in))

    def _junos_awaits_confirmation(self) -> bool:
        try:
            return bool(self._exchange("has_pending_commit", (), {}, writes=False))
        except importlib.import_module("napalm.base.exceptions").CommitConfirmException:
            # Junos before 14.1 cannot say.
            return False

    def _settle(self, method: str) -> None:
        if self._held.candidate and self._name == "junos":
            raise Failure("conflict", "a candidate is pending; commit or discard it first")
        self._write(method)
        self._hold(timer=False)

    def _validate(self, validation_file: str | None = None, validation_source: object = None) -> Any:
        source = Path(validation_file).read_text() if validation_file else validation_source
        if isinstance(source, str):
            source = importlib.import_module("yaml").safe_load(source)
        policy.check_validation(source)
        return self._read("compliance_report", validation_source=source)
