import fc from "fast-check";
import { describe, expect, test } from "vitest";
import {
  hostFunction,
  hostObject,
  isTemplateError,
  type RenderOptions,
  render,
  renderWithLines,
} from "../src/index.ts";
import { expressions, files, statements, variables } from "./cases.ts";

const loader = (sources: Record<string, string>) => async (name: string) =>
  Object.hasOwn(sources, name) ? { name, source: sources[name] } : undefined;

async function failure(source: string, options?: RenderOptions) {
  const error = await render(source, options).catch((thrown) => thrown);
  if (!isTemplateError(error)) throw new Error(`expected a TemplateError, got ${error}`);
  return error;
}

describe("the host", () => {
  test("offers functions in both of Salt's spellings, and waits for them", async () => {
    const get = hostFunction(async (args, kwargs) => [args, kwargs]);
    const salt = hostObject((key) => ({ "environ.get": get, environ: { get } })[key]);
    const source =
      "{{ salt['environ.get']('A', (1,)) }} {{ salt.environ.get(default=none) }} {{ salt.x is defined }}";
    expect(await render(source, { variables: { salt } })).toBe(
      "[['A', [1]], {}] [[], {'default': None}] False",
    );
  });

  test("has its errors reported at the calling line, with the cause", async () => {
    const cause = new Error("denied");
    const raise = () => {
      throw cause;
    };
    const options = {
      name: "map",
      variables: {
        now: hostFunction(raise),
        later: hostFunction(async () => raise()),
        lazy: hostObject(raise),
      },
      load: async () => raise(),
      parseYaml: raise,
    };
    for (const use of [
      "{{ now() }}",
      "{{ later() }}",
      "{{ lazy.a }}",
      "{% include 'a' %}",
      "{{ '' | load_yaml }}",
    ]) {
      const error = await failure(`\n${use}`, options);
      expect(error).toMatchObject({
        template: "map",
        line: 2,
        reason: expect.stringMatching(/denied$/),
        cause,
      });
    }
  });

  test("supplies YAML, and is asked once for each file", async () => {
    const asked: unknown[] = [];
    const source =
      "{% for _ in 'ab' %}{% import_yaml 'd' as d %}{{ d | yaml }} {{ d | yaml(false) }} {% endfor %}";
    const text = await render(source, {
      name: "map",
      variables,
      load(name, from) {
        asked.push([name, from]);
        return { name, source: "a: {{ n }}" };
      },
      parseYaml: (yaml) => [yaml],
      dumpYaml: (value, { flow }) => `${value}/${flow}\n...\n`,
    });
    expect(text).toBe("a: 3/true a: 3/false ".repeat(2));
    expect(asked).toEqual([["d", "map"]]);
  });

  test.each([
    "{{ stop() }}",
    "{% do go() %}{% for a in range(99999) %}{% for b in range(99999) %}{% endfor %}{% endfor %}",
  ])("can abort %s", async (source) => {
    const controller = new AbortController();
    const go = () => void setImmediate(() => controller.abort("enough")) ?? null;
    const given = { go: hostFunction(go), stop: hostFunction(() => new Promise(go)) };
    const limits = { iterations: Infinity };
    await expect(render(source, { variables: given, limits, signal: controller.signal })).rejects.toBe(
      "enough",
    );
  });
});

test("each output line names the line that produced it", async () => {
  const source =
    "a\n{% for i in 'xy' -%}\n{{ i }}\n{% endfor -%}\n{# \n #}{% include 'two' %}\n{{ 'c\\nd' }}\nz";
  const { text, lines } = await renderWithLines(source, { load: loader({ two: "p\nq" }) });
  expect(text).toBe("a\nx\ny\np\nq\nc\nd\nz");
  expect(lines).toEqual([1, 3, 3, 6, 6, 7, 7, 8]);
});

test.each([
  ["\n{{ rolse }}", "map:2: 'rolse' is undefined; did you mean 'roles'?"],
  ["{{ [vm.core] }}", "map:1: dict has no attribute 'core'; did you mean 'cores'?"],
  ["{{ vm.iteritems() }}", "use 'items'"],
  ["{{ n | uper }}", "did you mean 'upper'?"],
  ["{{ 'a' + n }}", "use '~'"],
  ["\n{% if n %}\n\n", "map:2: this block is never closed; add '{% endif %}'"],
  ["{% for a in b %}\n{% endif %}", "map:2: unexpected 'endif'; the open block ends with 'endfor'"],
  ["{% from 'lib' import m %}{{ m() }}", "lib:2: division by zero"],
  ["{% from 'lib' import ok %}\n\n{{ ok() + 1 }}", "map:3: cannot apply"],
  ["{% include 'broken' %}", "broken:2: expected an expression"],
  ["{{ raise('no zone') }}", "map:1: no zone"],
])("explains %j", async (source, message) => {
  const load = loader({
    lib: "{% macro m() %}\n{{ 1 / 0 }}{% endmacro %}{% macro ok() %}{% endmacro %}",
    broken: "\n{{ }}",
  });
  expect((await failure(source, { name: "map", variables, load })).message).toContain(message);
});

describe("the sandbox", () => {
  const objects = [
    "''",
    "[]",
    "{}",
    "()",
    "1",
    "none",
    "vm",
    "range",
    "''.upper",
    "namespace()",
    "cycler(1)",
    "f",
    "loop",
  ];
  test.each([
    "constructor",
    "__proto__",
    "prototype",
    "toString",
    "valueOf",
    "behaviour",
    "call",
    "__class__",
  ])("hides %s", async (name) => {
    const given = { ...variables, f: hostFunction(() => null) };
    for (const object of objects) {
      const uses = [`(${object}).${name}`, `(${object})['${name}']`, `(${object}) | attr('${name}')`, name];
      const source = `{% for _ in [1] %}{{ [${uses}] | select('defined') | list }}{% endfor %}`;
      expect(await render(source, { variables: given })).toBe("[]");
    }
    expect((await failure(`{{ 1 | ${name} }}`)).reason).toContain("no filter");
  });

  test("treats __proto__ as an ordinary key, and leaves the variables alone", async () => {
    const given = { data: { list: [1] }, echo: hostFunction((args, kwargs) => [args, kwargs]) };
    const source = "{% do data.list.append(2) %}{{ echo({'__proto__': {'a': 1}}, __proto__=2) }}";
    expect(await render(source, { variables: given })).toBe("[[{'__proto__': {'a': 1}}], {'__proto__': 2}]");
    expect(given.data).toEqual({ list: [1] });
  });
});

describe("limits", () => {
  const grow = (start: string, next: string, use: string) =>
    `{% set s = namespace(v=${start}) %}{% for _ in range(60) %}{% set s.v = ${next} %}{% endfor %}{{ ${use} }}`;
  test.each([
    ["{{ range(10 ** 9) }}", "too many items"],
    ["{{ range(2 ** 9999, 2 ** 9999 + 99) }}", "256 bits"],
    ["{% set a = [1] * 99999 %}{% for _ in a %}{% do [].extend(a) %}{% endfor %}", "too much data"],
    ["{{ [1] * 10 ** 9 }}", "too many items"],
    ["{{ 'a' * 10 ** 10 }}", "too many characters"],
    ["{{ '%9999999999d' % 1 }}", "too many characters"],
    ["{{ ('a' * 99999).replace('a', 'b' * 99999) }}", "too many characters"],
    ["{{ range(99) | combinations(50) }}", "too many items"],
    ["{{ range(999) | permutations }}", "too many items"],
    ["{{ 'ab' | product(repeat=10 ** 9) }}", "too many items"],
    ["{{ (10 ** 9) | random_str }}", "too many characters"],
    ["{{ '\\t'.expandtabs(10 ** 9) }}", "too many characters"],
    ["{{ ('a ' * 999) | wordwrap(1, wrapstring='b' * 99999) }}", "too many characters"],
    ["{{ {'k' * 99999: range(999) | list} | pprint }}", "too many characters"],
    ["{% set a = {} %}{% do a.update(a=a) %}{{ a | xml }}", "contains itself"],
    [`{{ 1 | json_query('${"[@, @][] | ".repeat(40)}@') }}`, "too many items"],
    ["{{ (['a' * 99999] * 999) | sorted_ignorecase }}", "too many characters"],
    ["{{ lipsum(10 ** 9) }}", "too many items"],
    ["{{ 9 ** (9 ** 9) }}", "too many bits"],
    ["{{ '%.99999f' % 1 }}", "decimal places"],
    [grow("'a'", "s.v ~ s.v", "1"), "too many characters"],
    [grow("[]", "[s.v, s.v]", "s.v"), "too many items"],
    ["{% set a = [] %}{% do a.append(a) %}{{ a | json }}", "contains itself"],
    ["{% set a = [] %}{% do a.append(a) %}{{ a == [a, 1] or a }}", "contains itself"],
    ["{% macro m() %}{{ m() }}{% endmacro %}{{ m() }}", "call itself"],
    ["{% include 'self' %}", "call itself"],
    ["{% extends 'child' %}", "call itself"],
    [`{{ ${"(".repeat(5000)} }}`, "nested too deeply"],
    ["{% if 1 %}".repeat(5000), "nested too deeply"],
    [`{{ 1${" + 1".repeat(50000)} }}`, "too deep"],
    ["{{ ('a' * 60 ~ '!') | regex_match('(a+)+$') }}", "took over 2 seconds"],
  ])("refuses case %#", async (source, reason) => {
    const load = loader({ self: "{% include 'self' %}", child: "{% extends 'child' %}" });
    expect((await failure(source, { load })).reason).toContain(reason);
  });

  test.each([
    [{ iterations: 50 }, "too many loop passes"],
    [{ output: 50 }, "the output has too many"],
    [{ allocation: 50 }, "too much data"],
    [{ seconds: 0 }, "too many seconds"],
  ])("honours %j", async (limits, reason) => {
    expect((await failure("{% for i in range(99) %}{{ i }}{% endfor %}", { limits })).reason).toContain(
      reason,
    );
  });

  test.each([
    ["{% do big.a.append(big) %}{{ salt.defaults.deepcopy(big) }}", "contains itself"],
    ["{% do big.update(me=big) %}{{ salt.slsutil.update(big, big) }}", "contains itself"],
    ["{% for i in range(999) %}{% do salt.defaults.deepcopy(big) %}{% endfor %}", "too much data"],
    ["{{ big | set_dict_key_value('a:' * 999, 1) }}", "nested too deeply"],
  ])("hold for %s", async (source, reason) => {
    const variables = { salt: hostObject(() => undefined), big: { a: Array(1000).fill(0) } };
    expect((await failure(source, { variables, limits: { allocation: 1e6 } })).reason).toContain(reason);
  });

  test("leave room for a map of 10,000 machines", async () => {
    const source =
      "{% for i in range(10000) %}- web{{ '%05d' % i }}: {ip: 10.0.{{ i // 250 }}.{{ loop.index % 250 }}}\n{% endfor %}";
    const { text, lines } = await renderWithLines(source);
    expect(text.endsWith("- web09999: {ip: 10.0.39.0}\n")).toBe(true);
    expect(lines).toHaveLength(10001);
  });
});

test("a damaged template renders or is refused, and never crashes", async () => {
  const samples = [...expressions, ...statements].map((source) => source.match(/'[^']*'|\w+|./gs) ?? []);
  const edit = fc.tuple(fc.nat(), fc.nat(2), fc.constantFrom(...new Set(samples.flat())));
  const survives = fc.asyncProperty(
    fc.constantFrom(...samples),
    fc.array(edit, { maxLength: 2 }),
    async (sample, edits) => {
      const pieces = [...sample];
      for (const [at, removed, piece] of edits) pieces.splice(at % pieces.length, removed, piece);
      await render(pieces.join(""), { variables, load: loader(files), limits: { iterations: 2000 } }).catch(
        (error) => {
          if (!isTemplateError(error) || error.cause instanceof RangeError) throw error;
        },
      );
    },
  );
  await fc.assert(survives, { seed: 1, numRuns: 4000 });
});
