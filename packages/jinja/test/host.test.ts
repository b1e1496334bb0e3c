import { expect, test, vi } from "vitest";
import {
  hostFunction,
  hostObject,
  hostUndefined,
  type RenderOptions,
  render,
  renderWithLines,
} from "../src/index.ts";
import { seededBelow } from "../src/python/index.ts";

const echo = hostObject((name) =>
  name === "pkg.version"
    ? hostUndefined("pkg.version needs a minion")
    : hostFunction(async (args, kwargs) => [name, args, kwargs]),
);
const options: RenderOptions = {
  variables: { salt: echo, tpldir: "top" },
  load: (name) => ({ name, source: "{% set own = tpldir %}{{ tpldir }}", variables: { tpldir: "lib" } }),
};

test.each([
  ["{{ 'a' | file_hashsum(form='md5') }}", "['filters.file_hashsum', ['a'], {'form': 'md5'}]"],
  ["{{ ['a', 'b'] | map('which') | map(attribute=1) | list }}", "[['a'], ['b']]"],
  ["{{ ifelse(false, 1, true, 2, 3), ifelse(false, 1, 3) }}", "(2, 3)"],
  ["{{ ifelse('web*', 1, 2)[:2] }}", "['match.filter_by', [{'web*': 1, 'SALT_IFELSE_FUNCTION_DEFAULT': 2}]]"],
  ["{{ 'cmd.run' in salt, 'pkg.version' in salt, salt['pkg.version'] is defined }}", "(True, False, False)"],
  ["{% set a = {'x': 1} %}{% do salt.napalm_formula.dictupdate(a, {'y': 2}) %}{{ a }}", "{'x': 1, 'y': 2}"],
  [
    "{% import 'a' as a %}{% import 'a' as b with context %}{{ a.own, b.own }} {% include 'a' %}",
    "('lib', 'top') top",
  ],
  ["{{ lipsum(2, false, 3, 4).split() | length }}", "6"],
])("%s", async (source, text) => {
  expect(await render(source, options)).toBe(text);
});

test.each([
  ["{{ salt['pkg.version']('a') }}", options, "pkg.version needs a minion"],
  ["{{ 'ls' | which }}", {}, "filter 'which': it reads this host"],
  ["{% autoescape true %}{% endautoescape %}", {}, "can only be false"],
  ["{{ [1] | json_query('[') }}", {}, "filter 'json_query': cannot run '['"],
  ["a", { environment: { newline_sequence: "x" } }, "newline_sequence must be"],
  ['#!jinja|yaml\n#jinja2: {"trim_blocks": true}\n{{ nope }}', {}, ":3: 'nope' is undefined"],
])("refuses %j", async (source, given, message) => {
  await expect(render(source, given)).rejects.toThrow(message);
});

test("a #jinja2: line sets the file's own syntax, and lines are still counted from the top", async () => {
  const source = '#jinja2: {"line_statement_prefix": "%"}\n% if true\na\n% endif\nb\n';
  const { text, lines } = await renderWithLines(source);
  expect([text, lines.slice(0, 2)]).toEqual(["a\nb\n", [3, 5]]);
});

test.each([
  ["#jinja2: trim_blocks: True\na", "#jinja2: trim_blocks: True\na", "holds no JSON object"],
  ['#jinja2: {"trim": true}\r\na', "a", "sets trim"],
])("%j renders with a warning", async (source, text, warning) => {
  const onWarning = vi.fn();
  expect(await render(source, { onWarning })).toBe(text);
  expect(onWarning.mock.calls).toEqual([[expect.stringContaining(warning)]]);
});

test("onUndefined hears of what is printed, and not of what is only tested", async () => {
  const onUndefined = vi.fn();
  expect(await render("{% if a %}{% endif %}{{ 1 if b }}\n{{ c ~ 1 }}", { onUndefined })).toBe("\n1");
  expect(onUndefined.mock.calls).toEqual([[{ reason: "'c' is undefined", template: undefined, line: 2 }]]);
});

test("a seed gives Python's numbers", () => {
  expect([seededBelow(0n, 100n), seededBelow(2n ** 40n, 2n ** 70n), seededBelow("web1", 60n)]).toEqual([
    49n,
    118550848839724526584n,
    52n,
  ]);
});

test("dates in words are told in UTC, as Salt's timelib tells them", async () => {
  vi.setSystemTime("2024-03-01T10:20:30Z");
  const text = await render(
    "{{ ['now', 'yesterday', '2 days ago', '+1 hour'] | map('strftime', '%F %R') | join(', ') }}",
  );
  vi.useRealTimers();
  expect(text).toBe("2024-03-01 10:20, 2024-02-29 00:00, 2024-02-28 10:20, 2024-03-01 11:20");
});
