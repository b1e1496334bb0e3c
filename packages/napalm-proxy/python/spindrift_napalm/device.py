"""The rules for one device. Every call passes through here, whether from the driver or a user's module."""

import contextlib
import importlib
import secrets
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from . import policy
from .channel import Message
from .connection import Connection
from .failures import Failure, NotOursError, is_broken_link, is_lock_refusal, is_refused_login, reason
from .pending import Pending, Tracker
from .placeholders import leaves, refuse_placeholders
from .platforms import platform_of
from .platforms.base import FOREIGN, replacing

_UNKNOWN = ", so the outcome is unknown; look at the device before trying again"


class Device:
    def __init__(
        self,
        login: Message,
        pending: Pending,
        report: Callable[[Pending], None],
        read_file: Callable[[str], str],
    ) -> None:
        self._read_file = read_file
        self.login = login
        self.context: dict[str, Any] = {}
        self._name: str = login["driver"]
        self._connection = Connection(login)
        self._tracker = Tracker(pending, report)
        self._platform = platform_of(self._name)(self._connection, self._tracker)
        self._is_trial = False
        self._test_jobs = 0
        self._lock = threading.RLock()

    @property
    def _pending(self) -> Pending:
        return self._tracker.pending

    @property
    def is_in_test_job(self) -> bool:
        return self._test_jobs > 0

    @contextlib.contextmanager
    def job(self, *, test: bool) -> Iterator[None]:
        """Test mode also binds a driver that a module has kept from an earlier job."""
        with self._lock:
            self._test_jobs += test
        try:
            yield
        finally:
            with self._lock:
                self._test_jobs -= test

    def call(
        self,
        method: str,
        args: Sequence[Any],
        kwargs: Mapping[str, Any],
        *,
        test: bool,
        tag: str | None = None,
    ) -> Any:
        """Runs a NAPALM method, or raises a `Failure` in Salt's words. `tag` names a timed commit."""
        given = {key: value for key, value in kwargs.items() if value is not None}
        with self._reporting(method):
            return self._dispatch(method, args, given, test, tag)

    def beneath(self, what: str, function: Callable[[Any], Any], *, writing: list[Any], test: bool) -> Any:
        """Gives `function` the vendor's own library. `writing` is whatever it sends that is no read."""
        with self._reporting(what):
            if not writing:
                return self._read(lambda: function(self._connection.driver.device))
            _check_write(writing, test)
            return self._exchange(lambda: function(self._connection.driver.device), writes=True)

    def aside(self, what: str, function: Callable[[], Any], *, writing: list[Any], test: bool) -> Any:
        """As `beneath`, for a function that logs in for itself. Its failure spares our connection."""
        with self._reporting(what):
            if writing:
                _check_write(writing, test)
            self._connection.respect_refusal()
            try:
                return function()
            except Exception as error:
                if is_refused_login(error):
                    raise self._connection.refused(error) from error
                if writing and is_broken_link(error):
                    raise Failure(
                        "outcome-unknown", f"the connection failed ({reason(error)}){_UNKNOWN}"
                    ) from error
                raise

    def discard(self) -> None:
        """Drops our candidate, whatever the mode. No module can ask for this."""
        with self._reporting("discard_config"):
            self._discard()

    @contextlib.contextmanager
    def _reporting(self, method: str) -> Iterator[None]:
        try:
            with self._lock:
                yield
        except NotImplementedError as error:
            message = f"{method} is not implemented for the NAPALM {self._name} driver!"
            raise Failure("unsupported", message) from error
        except Exception as error:
            message = f'Cannot execute "{method}" on {self.login["label"]}. Reason: {reason(error)}!'
            if isinstance(error, Failure):
                raise Failure(error.kind, message) from error.__cause__
            raise Failure("conflict" if _is_conflict(error) else "fatal", message) from error

    def driver(self) -> Any:
        """The driver object, connected."""
        with self._lock:
            if not self._connection.looks_alive():
                self._drop()
                self._connection.open()
                self._platform.attach()
            return self._connection.driver

    def close(self) -> None:
        """Drops our candidate. A timer is left to run on the device."""
        with self._lock:
            try:
                self._discard()
            finally:
                self._connection.close(wait=True)

    def _dispatch(
        self, method: str, args: Sequence[Any], kwargs: dict[str, Any], test: bool, tag: str | None
    ) -> Any:
        if method.startswith("_"):
            raise Failure("fatal", "it is private to the driver")
        if method in policy.WITHOUT_ARGUMENTS and (args or kwargs):
            raise Failure("fatal", "it takes no arguments")
        if method == "check_text":
            return refuse_placeholders(args[0], "the configuration")
        if method in ("open", "close"):
            return self._open() if method == "open" else self._hang_up()
        if method == "render_template":
            return self._render(*args, **kwargs)
        if method in policy.STAGING:
            return self._stage(method, args, kwargs, test)
        if method == "compare_config":
            return self._compare()
        if method == "compliance_report":
            return self._validate(*args, **kwargs)
        if policy.is_read(method, args, kwargs):
            return self._read(self._method(method, *args, **kwargs))
        _check_write([] if method == "commit_config" else [args, kwargs], test)
        if method == "commit_config":
            return self._commit(tag or secrets.token_hex(6), *args, **kwargs)
        if method in ("confirm_commit", "rollback"):
            is_found = self._settle(method, tag)
            return is_found if tag else None
        return self._exchange(self._method(method, *args, **kwargs), writes=True)

    def _stage(self, method: str, args: Sequence[Any], kwargs: dict[str, Any], test: bool) -> None:
        if not self._pending.candidate:
            self._is_trial = test
        elif test and not self._is_trial:
            raise Failure("conflict", "a candidate is pending, and test mode must leave it as it is")
        if method == "load_template":
            self._load("load_merge_candidate", config=self._render(*args, **kwargs))
        elif method != "discard_config":
            self._load(method, *args, **kwargs)
        elif self._pending.candidate or self._pending.lost:
            self._discard()
        elif not test and self._compare():
            raise NotOursError(
                "the shared candidate holds someone else's changes, which only they may discard"
            )

    def _update(self, **changes: Any) -> None:
        name = self._pending.name
        self._tracker.update(**changes)
        if self._pending.name != name and self._connection.driver:
            self._platform.attach()

    def _drop(self) -> None:
        self._connection.close(wait=False)
        if self._pending.candidate and not self._platform.resumes:
            self._update(candidate=False, lost=True)

    def _open(self) -> None:
        self._connection.forget_refusal()
        self.driver()

    def _hang_up(self) -> None:
        if self._pending.candidate or self._timer_runs():
            raise Failure("conflict", "a candidate or a commit timer is pending on this connection")
        self._connection.close(wait=True)

    def _exchange(self, function: Callable[[], Any], *, writes: bool) -> Any:
        self.driver()
        self._connection.tidy()
        try:
            result = function()
        except Exception as error:
            if is_refused_login(error):
                self._drop()
                raise self._connection.refused(error) from error
            if not is_broken_link(error) and self._connection.looks_alive():
                raise
            self._drop()
            message = f"the connection failed ({reason(error)})"
            if writes:
                message += _UNKNOWN
            raise Failure("outcome-unknown" if writes else "passing", message) from error
        # iosxr_netconf returns the class where it means to raise it.
        if result is NotImplementedError:
            raise NotImplementedError
        return result

    def _method(self, method: str, /, *args: Any, **kwargs: Any) -> Callable[[], Any]:
        """Looked up when it is run, on the connection of that moment."""

        def run() -> Any:
            function = self._connection.method(method)
            return function(*args, **kwargs) if callable(function) else NotImplementedError

        return run

    def _read(self, function: Callable[[], Any]) -> Any:
        self.driver()
        try:
            return self._exchange(function, writes=False)
        except Failure as failure:
            if failure.kind != "passing":
                raise
        return self._exchange(function, writes=False)

    def _require_no_loss(self) -> None:
        self.driver()
        if self._pending.lost:
            self._discard()
            raise Failure("fatal", "the connection was lost, and the candidate with it; load it again")

    def _timer_runs(self) -> bool:
        if self._pending.timer and self._read(self._platform.pending_commit) != self._pending.timer:
            if self._pending.name:
                # If the commit never arrived, its candidate is still there. If it did, eos refuses this.
                with contextlib.suppress(Exception):
                    self._platform.discard()
            self._update(timer=None)
        return self._pending.timer is not None

    def _render(self, *args: Any, **kwargs: Any) -> str:
        """The text of one of the driver's own templates. NAPALM can only load one, so the load is caught."""
        driver = self.driver()
        texts: list[str] = []
        with replacing(driver, "load_merge_candidate", lambda filename=None, config="": texts.append(config)):
            driver.load_template(*args, **kwargs)
        text = "\n".join(texts)
        if "None" in text:
            given = list(leaves([args, kwargs]))
            if None in given and text.count("None") > sum(str(each or "").count("None") for each in given):
                raise Failure("fatal", "a value that is null would be printed as None")
        return text

    def _load(self, method: str, filename: str | None = None, config: str | list[str] = "") -> None:
        if filename and config:
            raise Failure("fatal", "give filename or config, not both")
        text = self._read_file(filename) if filename else config
        text = text if isinstance(text, str) else "\n".join(text)
        refuse_placeholders(text, "the configuration")
        if self._name in ("eos", "iosxr"):
            policy.check_candidate(text)
        self._require_no_loss()
        if self._timer_runs():
            raise Failure("conflict", "an earlier commit awaits net.confirm_commit or net.cancel_commit")
        first = not self._pending.candidate
        if first:
            self._update(candidate=True, name=self._platform.begin(), candidates=self._pending.candidates + 1)
        self._update(loads=self._pending.loads + 1)
        try:
            self._exchange(lambda: self._platform.load(method, text), writes=False)
        except Exception as error:
            if first and _is_conflict(error):
                # The candidate is someone else's, so it is not ours to discard.
                self._update(candidate=False)
            raise

    def _compare(self) -> Any:
        self._require_no_loss()
        if self._pending.candidate:
            # Never repeated: a new connection would answer that nothing differs.
            return self._exchange(self._method("compare_config"), writes=False)
        # Only on junos is there a candidate that we did not load.
        return self._read(self._method("compare_config")) if self._name == "junos" else ""

    def _discard(self) -> None:
        """Only what we loaded. If the device cannot be reached, the candidate is still ours."""
        pending = self._pending
        try:
            if pending.candidate or (pending.lost and (pending.name or pending.expected)):
                self._exchange(self._platform.discard, writes=False)
        except Failure:
            raise
        except Exception:
            # The device answered, and has no such candidate: asking again would not help.
            self._update(candidate=False, lost=False)
            raise
        self._update(candidate=False, lost=False)

    def _commit(self, tag: str, /, message: str = "", revert_in: int | None = None) -> None:
        self._require_no_loss()
        if not self._pending.candidate:
            raise Failure("fatal", "no candidate has been loaded on this connection")
        if self._exchange(self._platform.pending_commit, writes=False) is not None:
            raise Failure("conflict", "an earlier commit awaits confirmation, which only its author may give")
        self._exchange(self._platform.check_candidate, writes=False)
        # Older community drivers take neither argument.
        options = {key: value for key, value in (("message", message), ("revert_in", revert_in)) if value}
        timer = tag if revert_in else None
        try:
            self._exchange(lambda: self._platform.commit(tag, options), writes=True)
        except Failure as failure:
            if timer and failure.kind == "outcome-unknown":
                # Perhaps the change cut us off, which is what the timer is for.
                self._update(candidate=False, lost=False, timer=timer)
            raise
        try:
            self._exchange(self._platform.record, writes=False)
        except Exception as error:
            message = f"the change was committed, but what would undo it could not be kept: {reason(error)}"
            raise Failure("outcome-unknown", message) from error
        finally:
            self._update(candidate=False, lost=False, timer=timer)

    def _settle(self, method: str, tag: str | None) -> bool:
        """Confirms or undoes a commit of ours. False if `tag` names none that awaits confirmation."""
        pending = self._read(self._platform.pending_commit)
        if tag and pending != tag:
            return False
        if pending == FOREIGN:
            raise NotOursError("no commit of spindrift's awaits confirmation, and someone else's does")
        if self._pending.candidate:
            raise Failure("conflict", "a candidate is pending; commit or discard it first")
        if method == "rollback":
            self._exchange(lambda: self._platform.undo(pending), writes=True)
        elif pending:
            self._exchange(lambda: self._platform.confirm(pending), writes=True)
        else:
            raise NotOursError("no commit of spindrift's awaits confirmation")
        self._update(timer=None)
        return True

    def _validate(self, validation_file: str | None = None, validation_source: object = None) -> Any:
        if validation_file and validation_source:
            raise Failure("fatal", "give validation_file or validation_source, not both")
        source = self._read_file(validation_file) if validation_file else validation_source
        if isinstance(source, str):
            source = importlib.import_module("yaml").safe_load(source)
        policy.check_validation(source)
        return self._read(self._method("compliance_report", validation_source=source))


def _check_write(arguments: list[Any], test: bool) -> None:
    if test:
        raise Failure("fatal", "it may change the device, and this is test mode")
    sent = "\n".join(each for each in leaves(arguments) if isinstance(each, str))
    refuse_placeholders(sent, "what would be sent")


def _is_conflict(error: BaseException) -> bool:
    return isinstance(error, NotOursError) or is_lock_refusal(error)
