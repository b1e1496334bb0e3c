"""Runs SLS files through Salt's own compiler and runner, with no minion, grains or network."""

import json
import sys
from typing import Any

import salt.config
import salt.state
import salt.utils.yaml

root, names = sys.argv[1], sys.argv[2:]
opts = salt.config.apply_minion_config(
    {
        "id": "a",
        "root_dir": root,
        "file_client": "local",
        "file_roots": {"base": [f"{root}/salt"]},
        "pillar_roots": {"base": []},
        "states_dirs": [f"{root}/states"],
        "state_events": False,
    }
)
opts["grains"] = {"id": "a", "os": "Debian", "os_family": "Debian", "kernel": "Linux"}
with open(f"{root}/pillar/a.sls") as file:
    highstate = salt.state.HighState(opts, initial_pillar=salt.utils.yaml.safe_load(file))


def run(word: str) -> dict[str, Any]:
    name, _, mode = word.partition(" ")
    state = highstate.state
    state.opts["test"] = state.states.opts["test"] = mode == "test=True"
    state.reset_run_num()
    state.pre.clear()
    highstate.iorder = 10000
    highstate.building_highstate.clear()
    high, errors = highstate.render_highstate({"base": [name]})
    assert not errors, errors
    high, errors = highstate.state.reconcile_extend(high)
    assert not errors, errors
    high = highstate.state.apply_exclude(high)
    shown = json.loads(json.dumps(high))
    return {"shown": shown, "results": highstate.state.call_high(high)}


print(json.dumps({name: run(name) for name in names}))
