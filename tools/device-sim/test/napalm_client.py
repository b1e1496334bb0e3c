"""Calls real NAPALM for the tests: a JSON request on each line in, a JSON reply on each line out."""

import json
import logging
import sys
import threading
from typing import Any

import napalm

# The libraries log the faults that the tests provoke. Each also comes back as an error.
logging.disable()

connections: dict[int, Any] = {}
output = threading.Lock()


def run(request: dict[str, Any]) -> Any:
    if proxy := request.get("proxy"):
        driver = napalm.get_network_driver(proxy["driver"])
        connections[request["connection"]] = driver(
            proxy["host"],
            proxy["username"],
            proxy["passwd"],
            timeout=proxy.get("timeout", 60),
            optional_args=proxy["optional_args"],
        )
    return getattr(connections[request["connection"]], request["method"])(**request["kwargs"])


def answer(request: dict[str, Any]) -> None:
    try:
        reply = json.dumps({"id": request["id"], "value": run(request)})
    except Exception as error:
        reply = json.dumps({"id": request["id"], "error": f"{type(error).__name__}: {error}"})
    with output:
        sys.stdout.write(reply + "\n")
        sys.stdout.flush()


for line in sys.stdin:
    threading.Thread(target=answer, args=(json.loads(line),), daemon=True).start()
