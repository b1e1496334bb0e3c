"""Runs Salt's own pillar compiler and highstate for each case on stdin, with no minion or network."""

import json
import sys
from typing import Any

import salt.config
import salt.state
import salt.utils.state


def run(case: dict[str, Any]) -> list[str]:
    root = case["directory"]
    roots = {
        key: {env: [f"{root}/{path}" for path in paths] for env, paths in case["master"][key].items()}
        for key in ("file_roots", "pillar_roots")
    }
    own = {
        "id": "a",
        "root_dir": root,
        "file_client": "local",
        "states_dirs": [f"{root}/states"],
        "state_events": False,
    }
    opts = salt.config.apply_minion_config(case["master"] | roots | own)
    opts["grains"] = {"id": "a", "os": "Debian", "os_family": "Debian", "kernel": "Linux"}
    args = case["args"]
    highstate = salt.state.HighState(salt.utils.state.get_sls_opts(opts, **args), args.get("pillar"))
    high, errors = highstate.render_highstate(highstate.top_matches(highstate.get_top()))
    assert not errors, errors
    high["__exclude__"] = args.get("exclude", [])
    results = sorted(highstate.state.call_high(high).values(), key=lambda result: result["__run_num__"])
    return [f"{result['__id__']} {result['result']} {result['changes'].get('new', '')}" for result in results]


print(json.dumps([run(case) for case in json.load(sys.stdin)]))
