"""Renders each template of standard input with Salt, for the minion file in the given folder."""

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
        except Exception as error:
            results.append(f"FAILED: {error}")
    json.dump(results, sys.stdout)


main()
