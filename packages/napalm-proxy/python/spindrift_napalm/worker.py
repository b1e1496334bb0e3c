"""Serves the driver's requests, each on a thread of its own. The driver bounds how many there are."""

import contextlib
import dataclasses
import importlib
import logging
import os
import resource
import signal
import threading
import time
from collections.abc import Callable
from typing import Any

from .channel import Channel, Message
from .device import Device
from .failures import Failure, reason, trace
from .helpers import run_helper
from .index import index
from .job import Job
from .logs import start_logging
from .pending import Pending
from .pillar import external_pillar
from .snapshot import Snapshot

_DESCRIPTOR = 3
_GOODBYE_SECONDS = 5
_OPEN_FILES = 65536
_NO_REQUEST = 0


class Worker:
    def __init__(self, channel: Channel) -> None:
        self._channel = channel
        self._devices: dict[int, Device] = {}
        self._snapshots: dict[int, Snapshot] = {}

    def serve(self) -> None:
        for request in self._channel.requests():
            # Later requests rely on these three, so they are done in order.
            if request["op"] == "attach":
                self._attach(request["device"], request["login"], Pending(**request["pending"]))
            elif request["op"] == "remember":
                self._snapshots[request["snapshot"]] = Snapshot(request["sources"])
            elif request["op"] == "forget":
                del self._snapshots[request["snapshot"]]
            else:
                _start(self._answer, request)

    def close(self) -> None:
        deadline = time.monotonic() + _GOODBYE_SECONDS
        for thread in [_start(device.close) for device in list(self._devices.values())]:
            thread.join(max(0, deadline - time.monotonic()))

    def _attach(self, key: int, login: Message, pending: Pending) -> None:
        def report(now: Pending) -> None:
            # While we say goodbye, the driver has already gone.
            with contextlib.suppress(ConnectionError):
                self._channel.send({"type": "pending", "device": key, "pending": dataclasses.asdict(now)})

        self._devices[key] = Device(login, pending, report, self._read_file)

    def _read_file(self, path: str) -> str:
        """The driver reads it, as it does every other file of the user's."""
        answer = self._channel.ask(_NO_REQUEST, {"about": "file", "path": os.path.abspath(path)})
        if "error" in answer:
            raise Failure("fatal", answer["error"])
        return str(answer["value"])

    def _answer(self, request: Message) -> None:
        try:
            self._channel.send({"type": "result", "id": request["id"], "value": self._run(request)})
        except BaseException as error:  # A module's sys.exit() is a failure of that call alone.
            kind, message = "fatal", f"{type(error).__name__}: {reason(error)}"
            if isinstance(error, Failure):
                kind, message = error.kind, str(error)
            failure = {"kind": kind, "message": message, "traceback": trace(error)}
            self._channel.send({"type": "failure", "id": request["id"], **failure})

    def _run(self, request: Message) -> object:
        op = request["op"]
        if op == "index":
            return index(
                Snapshot(request["sources"]),
                lambda path: self._channel.ask(request["id"], {"about": "import", "path": path}),
            )
        if op == "pillar":
            return external_pillar(request, lambda question: self._channel.ask(request["id"], question))
        if op == "detach":
            self._devices.pop(request["device"]).close()
            return None
        device = self._devices[request["device"]]
        if op == "discard":
            device.discard()
            return None
        if op == "call":
            method, args, kwargs = request["method"], request["args"], request["kwargs"]
            return device.call(method, args, kwargs, test=request["test"], tag=request["tag"])
        if op == "helper":
            return run_helper(device, request["method"], request["kwargs"], test=request["test"])
        snapshot = self._snapshots[request["snapshot"]]
        job = Job(snapshot, device, request, lambda question: self._channel.ask(request["id"], question))
        with device.job(test=request["test"]), job.loader.active():
            return job.grains() if op == "grains" else job.run()


def _start(target: Callable[..., object], *args: Any) -> threading.Thread:
    thread = threading.Thread(target=target, args=args, daemon=True)
    thread.start()
    return thread


def _import_napalm() -> str | None:
    """Before any thread starts. Without NAPALM we can still list what the user's modules offer."""
    try:
        importlib.import_module("napalm")
    except Exception as error:
        return reason(error)
    return None


def main() -> None:
    # A terminal sends these to the whole process group, and only the driver knows if a commit is under way.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGHUP, signal.SIG_IGN)
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    with contextlib.suppress(ValueError, OSError):  # macOS refuses limits that it says it allows.
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(hard, _OPEN_FILES)), hard))
    start_logging()

    channel = Channel(_DESCRIPTOR)
    worker = Worker(channel)
    try:
        channel.send({"type": "ready", "napalmError": _import_napalm()})
        worker.serve()
    except Exception:
        logging.exception("The worker failed")
    worker.close()
    # Threads that are stuck on a device must not keep the process alive.
    os._exit(0)
