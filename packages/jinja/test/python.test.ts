import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { describeWith, pythonTool } from "@spindrift/lab/needs";
import fc from "fast-check";
import { beforeAll, expect, test } from "vitest";
import { hostObject, isTemplateError, render, whyMissing } from "../src/index.ts";
import { expressions, files, mistakes, networkCases, saltCases, statements, variables } from "./cases.ts";

type Outcome = { text?: string; error?: string };
const load = (name: string) => (name in files ? { name, source: files[name] } : undefined);

function compareWith(
  python: string,
  sources: string[],
  { environment = {}, lenient = false, salt = false } = {},
) {
  let theirs: Outcome[];
  beforeAll(() => {
    const input = JSON.stringify({ sources, files, variables, environment, lenient, salt });
    theirs = JSON.parse(execFileSync(python, [join(import.meta.dirname, "oracle.py")], { input }).toString());
  }, 120_000);
  const theirOutcome = (source: string) => theirs[sources.indexOf(source)];
  const agree = async (source: string) => {
    const expected = theirOutcome(source);
    const ours: Outcome = await render(source, {
      variables: { ...variables, ...(salt && { salt: hostObject(() => undefined) }) },
      load,
      environment,
      allowUndefined: lenient,
    }).then(
      (text) => ({ text }),
      (error) => (isTemplateError(error) ? { error: error.message } : Promise.reject(error)),
    );
    expect(ours.text, `${source} ${ours.error ?? ""} ${expected.error ?? ""}`).toBe(expected.text);
    return ours;
  };
  return Object.assign(agree, { theirs: theirOutcome });
}

const jinja = pythonTool("jinja");
const salt = pythonTool("salt3006");
const latest = pythonTool("salt3008");

describeWith([jinja], "agrees with jinja2", () => {
  const agree = compareWith(jinja.path, [...expressions, ...statements, ...mistakes]);
  test.each([...expressions, ...statements])("renders %j", async (source) => {
    expect((await agree(source)).error).toBeUndefined();
  });
  test.each(mistakes)("refuses %j", async (source) => {
    expect((await agree(source)).error).toBeDefined();
  });
});

describeWith([jinja], "agrees with jinja2 under trim_blocks and lstrip_blocks", () => {
  test.each(statements.slice(-3))(
    "%j",
    compareWith(jinja.path, statements, { environment: { trim_blocks: true, lstrip_blocks: true } }),
  );
});

describeWith([jinja], "agrees with jinja2 under other delimiters", () => {
  const environment = {
    ...{
      block_start_string: "<%",
      block_end_string: "%>",
      variable_start_string: "[[",
      variable_end_string: "]]",
    },
    ...{
      comment_start_string: "<%#",
      comment_end_string: "%>",
      line_statement_prefix: "%",
      line_comment_prefix: "##",
    },
    ...{ newline_sequence: "\r\n", keep_trailing_newline: true },
  };
  const sources = [
    "{{ n }} [[ roles[[0][0]]]] <%- if n -%> a <%# b %><% endif %><% raw %>[[ n ]]<% endraw %>\n",
    "  % for r in [1,\n 2]:  \n\n- [[ r ]] ## why\n## so\n% endfor\n5 % 2 [[ 'a\nb' ]]\n% set x = 1",
    "<% include 'part.j2' %>.",
  ];
  const agree = compareWith(jinja.path, sources, { environment });
  test.each(sources)("%j", async (source) => expect((await agree(source)).error).toBeUndefined());
});

describeWith([jinja], "agrees with jinja2's lenient undefined", () => {
  const sources = [
    ..."nope|vm.nope|roles[9]|vm[nope]|nope.a|nope + 1|nope ~ 'a'|nope == 1|not nope|1 in nope|nope in vm|nope()".split(
      "|",
    ),
    ..."length,list,first,upper,int,default(1),join".split(",").map((filter) => `nope | ${filter}`),
    ...["selectattr('x') | list", "map(attribute='x') | list", "join('-', 'x')"].map((use) => `vms | ${use}`),
    "nope is iterable, nope is sequence, nope is defined, '%s' % nope",
  ].map((one) => `<{{ ${one} }}>`);
  test.each(sources)("%j", compareWith(jinja.path, sources, { lenient: true }));
});

describeWith([jinja], "agrees with jinja2 on generated input", () => {
  const number = fc.oneof(
    fc.integer({ min: -300, max: 300 }).map(String),
    fc.integer({ min: -99999, max: 99999 }).map((n) => (n / 1000).toFixed(3)),
  );
  const bound = fc.constantFrom("", "0", "1", "2", "-1", "-3", "40", "-40");
  const oneOf = (words: string) => fc.constantFrom(...words.split(" "));
  const prose = fc
    .array(fc.constantFrom("a", "word", "é😀", "12", " ", " ", "   ", "-", "--", ".", "\\n"), {
      maxLength: 30,
      size: "max",
    })
    .map((parts) => parts.join(""));
  const expression = fc.oneof(
    fc.tuple(number, oneOf("+ - * / // % < >= =="), number).map(([a, op, b]) => `(${a}) ${op} (${b})`),
    fc.tuple(oneOf("d 05d .2f +.0f 9.1e g .3g s -6s"), number).map(([spec, n]) => `'%${spec}' % (${n})`),
    fc.tuple(oneOf("d 07.2f ,.1f ^9 .2 .4g x +"), number).map(([spec, n]) => `'{:${spec}}'.format(${n})`),
    fc
      .tuple(prose, oneOf("1 4 7 12 30"), oneOf("true false"), oneOf("true false"))
      .map(([text, width, words, hyphens]) => `'${text}' | wordwrap(${width}, ${words}, '|', ${hyphens})`),
    fc.tuple(prose, prose).map(([a, b]) => `{'${a}': ['${b}' * 3, {'z': vm, 'k': ('${a}',)}]} | pprint`),
    fc.tuple(number, oneOf("-1 0 1 2")).map(([n, places]) => `(${n}) | round(${places})`),
    fc.tuple(oneOf("host roles"), bound, bound, bound).map(([of, ...parts]) => `${of}[${parts.join(":")}]`),
  );
  const sources = fc.sample(expression, { seed: 1, numRuns: 1500 }).map((one) => `{{ ${one} }}`);
  const agree = compareWith(jinja.path, sources);
  test("arithmetic, formats, rounding, slices and wrapping", async () => {
    for (const source of sources) await agree(source);
  });
});

describeWith([latest], "agrees with Salt's filters and tags", () => {
  const listing = "{{ registered | json }}";
  const agree = compareWith(latest.path, [...saltCases, listing], { salt: true });
  test("has every filter, test and function that Salt registers", async () => {
    const names: Record<string, string[]> = JSON.parse(`${agree.theirs(listing).text}`);
    expect(names.filters.length).toBeGreaterThan(150);
    expect(names.filters.flatMap((name) => whyMissing("filter", name) ?? [])).toEqual([]);
    expect(names.tests.flatMap((name) => whyMissing("test", name) ?? [])).toEqual([
      expect.stringContaining("'escaped' is not supported"),
    ]);
    for (const name of names.globals.filter((one) => one !== "salt"))
      expect(await render(`{{ ${name} is callable }}`), name).toBe("True");
  });
  test.each(saltCases)("%j", async (source) => {
    const { error } = await agree(source);
    expect(error !== undefined).toBe(source.includes("regex_search('?')"));
  });
});

describeWith([salt], "agrees with Salt's merging functions, on the result and on both arguments", () => {
  const { dict } = fc.letrec((tie) => ({
    dict: fc
      .array(fc.tuple(fc.constantFrom("'a'", "'b'", "1"), tie("item")), { maxLength: 3 })
      .map((pairs) => `{${pairs.map((pair) => pair.join(": "))} }`),
    item: fc.oneof(
      { maxDepth: 3 },
      fc.constantFrom("1", "2.0", "none", "'x'", "[]", "[1, 2]", "[2, 3, 3]", "[{'a': 1}]"),
      tie("dict"),
    ),
  }));
  const call = fc.constantFrom(
    ...["", "merge_lists=true", "merge_lists=false, in_place=false", "convert_none=false"].flatMap((more) => [
      `salt['defaults.merge'](a, b, ${more})`,
      `salt.defaults.update(a, b, ${more})`,
    ]),
    ...["", "strategy='overwrite'", "'list'", "'none', merge_lists=true", "merge_lists=true"].flatMap(
      (more) => [`salt.slsutil.merge(a, b, ${more})`, `salt['slsutil.merge_all']([a, b, a], ${more})`],
    ),
    ...["", "false", "true, true"].map((more) => `salt.slsutil.update(a, b, ${more})`),
    ...["set", "update", "append", "extend"].flatMap((verb) => [
      `a | ${verb}_dict_key_value('a:b', b)`,
      `a | ${verb}_dict_key_value('b', b, delimiter='.')`,
    ]),
    "salt.defaults.merge(salt.defaults.deepcopy(a), b)",
  );
  const argument = fc.oneof({ weight: 12, arbitrary: dict }, { weight: 1, arbitrary: fc.constant("none") });
  const sources = fc
    .sample(fc.tuple(argument, argument, call), { seed: 1, numRuns: 1500 })
    .map(([a, b, merge]) => `{% set a = ${a} %}{% set b = ${b} %}{{ ${merge} }} {{ a }} {{ b }}`);
  const agree = compareWith(salt.path, sources, { salt: true });
  test("on generated dicts", async () => {
    let rendered = 0;
    for (const source of sources) if ((await agree(source)).text) rendered++;
    expect(rendered).toBeGreaterThan(1000);
  });
});

describeWith([salt], "agrees with Salt's network filters", () => {
  const agree = compareWith(salt.path, networkCases, { salt: true });
  test("on good and bad addresses, singly and in lists", async () => {
    for (const source of networkCases) expect((await agree(source)).error).toBeUndefined();
  });
});

test("strftime reads a written date, for which Salt needs timelib", async () => {
  expect(await render("{{ '2002/12/25' | strftime }} {{ '2024-02-29 00:05' | strftime('%j %T') }}")).toBe(
    "2002-12-25 060 00:05:00",
  );
});

test.each([
  ["'next week' | strftime", /seconds since 1970/],
  ["0 | strftime('%Q')", /%Q is not one of/],
  ["'10.0.0.1' | ipaddr('privat')", /no option named 'privat'.*private/],
  ["'2001:db8::/64' | network_hosts", /too many items/],
  ["(['10.0.0.0/16'] * 1000) | network_hosts", /too many items/],
  ["nowhere | is_ip", /nowhere/],
])("refuses %s", async (expression, message) => {
  await expect(render(`{{ ${expression} }}`)).rejects.toThrow(message);
});
