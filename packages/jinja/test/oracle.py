"""Renders the templates on stdin with jinja2, set up as Salt does. With "salt", adds Salt's own filters."""

import collections
import json
import sys
from typing import Any

import jinja2
import jinja2.sandbox


def environment(request: dict[str, Any]) -> jinja2.Environment:
    result = jinja2.sandbox.SandboxedEnvironment(
        loader=jinja2.DictLoader(request["files"]),
        undefined=jinja2.Undefined if request["lenient"] else jinja2.StrictUndefined,
        extensions=["jinja2.ext.do", "jinja2.ext.loopcontrols"],
        **request["environment"],
    )
    if request["salt"]:
        import salt.modules.defaults
        import salt.modules.match
        import salt.modules.slsutil
        import salt.utils.data
        import salt.utils.dateutils
        import salt.utils.dictupdate
        import salt.utils.hashutils
        import salt.utils.http
        import salt.utils.jinja
        import salt.utils.network
        import salt.utils.path
        import salt.utils.yamlencoding
        from salt.utils.decorators.jinja import JinjaFilter, JinjaGlobal, JinjaTest

        result.add_extension(salt.utils.jinja.SerializerExtension)
        result.filters.update(JinjaFilter.salt_jinja_filters)
        result.tests.update(JinjaTest.salt_jinja_tests)
        result.globals.update(JinjaGlobal.salt_jinja_globals)
        result.globals.update(
            odict=collections.OrderedDict, show_full_context=salt.utils.jinja.show_full_context
        )
        modules = {"defaults": salt.modules.defaults, "slsutil": salt.modules.slsutil}
        functions = {
            f"{name}.{key}": item for name, module in modules.items() for key, item in vars(module).items()
        }
        result.globals["salt"] = modules | functions
    return result


def outcome(env: jinja2.Environment, source: str, variables: str) -> dict[str, str]:
    try:
        text = env.from_string(source).render(json.loads(variables))
        return {"text": text + "\n" if source.endswith("\n") else text}
    except Exception as error:
        return {"error": f"{type(error).__name__}: {error}"}


def main() -> None:
    request = json.load(sys.stdin)
    env = environment(request)
    env.globals["registered"] = {"filters": [*env.filters], "tests": [*env.tests], "globals": [*env.globals]}
    variables = json.dumps(request["variables"])
    json.dump([outcome(env, source, variables) for source in request["sources"]], sys.stdout)


if __name__ == "__main__":
    main()
