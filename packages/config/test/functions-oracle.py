"""Renders each template of standard input with Salt's own functions, for the minion config in the given folder."""

import json
import sys

import salt.config
import salt.minion


def main() -> None:
    minion = salt.minion.SMinion(salt.config.minion_config(f"{sys.argv[1]}/minion"))
    render = minion.functions["slsutil.renderer"]
    results = []
    for source in json.load(sys.stdin):
        try:
            results.append(render(string=source, default_renderer="jinja"))
        except Exception as error:  # noqa: BLE001
            results.append(f"FAILED: {error}")
    json.dump(results, sys.stdout)


main()
