"""Prints the facts of every host in a Nornir inventory as JSON. Arguments: HOSTS_FILE THREADS."""

import json
import sys

from nornir import InitNornir
from nornir_napalm.plugins.tasks import napalm_get

hosts, threads = sys.argv[1:]
nornir = InitNornir(
    runner={"plugin": "threaded", "options": {"num_workers": int(threads)}},
    inventory={"plugin": "SimpleInventory", "options": {"host_file": hosts}},
    logging={"enabled": False},
)
results = nornir.run(task=napalm_get, getters=["facts"], raise_on_error=True)
json.dump({name: result.result["facts"] for name, result in results.items()}, sys.stdout)
