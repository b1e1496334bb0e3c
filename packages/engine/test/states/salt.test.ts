import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { describeWith, pythonTool } from "@spindrift/lab/needs";
import fc from "fast-check";
import { expect, test } from "vitest";
import { setUp } from "../call/support.ts";
import { KEYWORDS } from "./keywords.ts";

const BOX = `
def filled(name, content="", broken=False):
    comment = "It broke" if broken else "Filled" if content else "Already so"
    return {"name": name, "result": not broken, "comment": comment, "changes": {"new": content} if content and not broken else {}}
`;

/** What JSON would blur: numbers as keys, their order, and floats that are whole. */
const TYPED = [
  "pillar.vlans.get(pillar.pod, 'fallback')",
  "[10 in pillar.vlans, '10' in pillar.vlans, '7' in pillar.vlans]",
  "pillar.vlans | list",
  "pillar.switches | dictsort",
  "[pillar.version, pillar.versions, pillar.pod]",
  "[salt['pillar.get']('version'), salt['pillar.get']('versions:0'), salt['pillar.get']('pod')]",
  "[salt['pillar.get']('vlans:20'), salt['pillar.get']('vlans')[20]]",
  "salt['pillar.get']('absent', {2: 1.0, 1: 1})",
  "salt['pillar.get']('vlans', {1: 'default'}, merge=True) | list",
  "salt['grains.filter_by']({'default': {'ids': {2: 1.0}}}, 'rack', merge={'ids': {1: 1}}).ids | dictsort",
  "((' ' ~ {2: 1.0, '3': [2.0], true: none} | yaml) | load_yaml).items() | map('list') | map('string') | sort",
];

const WRITTEN = {
  "pillar/top.sls": "base: {a: [a]}",
  "pillar/a.sls": `
pod: 10
vlans: {20: b, 10: a, '7': text, 0x5: c}
switches: {20: b, 10: a, 5: c}
version: 15.0
versions: [1.0, 2]
`,
  "salt/typed.sls": TYPED.map(
    (value, i) => `t${i}: {box.filled: [{content: {{ (${value}) | string | json }} }]}\n`,
  ).join(""),
  "salt/site/init.sls": `
include: [.base, lib.*]
exclude: [{id: dropped}]
late: {box.filled: [{order: last}]}
almost: {box.filled: [{order: -1}]}
many:
  box.filled:
    - content: {{ slspath }}-{{ sls }}
    - names: [z, {y: [{content: own}]}, x]
    - require: [{sls: lib.two}]
split: {box: [filled, {name: other}, {order: 2}]}
early: {box.filled: [{order: first}, {watch: [{box: "oth*"}]}]}
lost: {box.filled: [{require: [{box: nope}, nada]}, {onchanges: [{pkg: split}]}]}
extend:
  base: {box: [{content: extended}, {require: [two]}]}
  named: {box.filled: [{broken: true}]}
`,
  "salt/site/base.sls":
    "include: [site]\nbase: {box.filled: [{content: plain}, {require: [one]}]}\ndropped: box.filled",
  "salt/lib/one.sls": "one: {box.filled: [{name: named}]}",
  "salt/lib/two/init.sls": "two: box.filled",
};

const FORWARD = ["require", "watch", "onchanges", "onfail", "require_any", "onchanges_any", "onfail_any"];
const REVERSED = ["require_in", "watch_in", "onchanges_in", "onfail_in"];
const SIZE = 6;

/** States with requisites on earlier ones, then shuffled, so that there is no loop. */
const randomSls = fc
  .tuple(
    fc.array(
      fc.record({
        args: fc.constantFrom([], [{ content: "x" }], [{ broken: true }]),
        keyword: fc.constantFrom(...FORWARD, ...REVERSED),
        others: fc.subarray([0, 1, 2, 3, 4, 5], { maxLength: 3 }),
      }),
      { minLength: SIZE, maxLength: SIZE },
    ),
    fc.shuffledSubarray([0, 1, 2, 3, 4, 5], { minLength: SIZE }),
  )
  .map(
    ([states, order]) =>
      (prefix) =>
        order
          .map((index) => {
            const { args, keyword, others } = states[index];
            const allowed = others.filter((other) =>
              REVERSED.includes(keyword) ? other > index : other < index,
            );
            const requisites =
              allowed.length > 0 ? [{ [keyword]: allowed.map((other) => ({ box: prefix + other })) }] : [];
            return `${prefix}${index}: ${JSON.stringify({ "box.filled": [...args, ...requisites] })}\n`;
          })
          .join(""),
  );

/** Salt lists failed requisites in the order of a Python set. */
const comparable = (results) =>
  Object.entries(results)
    .sort(([, a], [, b]) => a.__run_num__ - b.__run_num__)
    .map(([tag, { start_time, duration, comment, __id__, __sls__, ...rest }]) => ({
      tag,
      ...rest,
      // Salt leaves these out for a state that it cannot find.
      ...(!comment.includes("was not found in SLS") && { __id__, __sls__ }),
      comment: comment.replace(/(?<=requisite failed: ).*/, (names) => names.split(", ").sort().join()),
    }));

const shows = (id, value) => `${id}: {box.filled: [{content: {{ (${value}) | string | json }} }]}\n`;
/** `ntp` is sorted, since salt-call and a minion join `pillar=` to it at different ends. */
const ENVIRONMENTS = {
  "states/box.py": BOX,
  "base/top.sls": "base: {'*': [prod]}\ndev: {'lab*': [lab]}\nqa: {a: [checks]}",
  "base/stale.sls": "stale: box.filled",
  "base/prod.sls": `zone: {box.filled: [{require_in: [last]}]}
${shows("site", "pillar.site")}${shows("lists", "[pillar.ntp | sort, salt['pillar.get']('dns:servers', [9], merge=True)]")}
${shows("nested", "salt['pillar.get']('dns', {'servers': [9]}, merge=True).servers")}
{% set block %}
  {% if true %}
x{% endif %}{% endset %}
${shows("block", "block")}last: box.filled`,
  "dev/top.sls": "base: {'*': [stale]}\ndev: {'*': [lab]}",
  "dev/lab.sls": shows("lab", "pillar.site"),
  "qa/checks.sls": "checks: box.filled",
  "pillar/top.sls": "base: {'*': [p]}\ndev: {'*': [p]}",
  "pillar/p.sls": "site: prod\nntp: [1, 2]\ndns: {servers: [2]}",
  // The same as base's, since Salt reads pillar tops in the order of a Python set.
  "pillar-dev/top.sls": "base: {'*': [p]}\ndev: {'*': [p]}",
  "pillar-dev/p.sls": "site: dev",
};
const ROOTS = {
  file_roots: { dev: ["dev"], base: ["base"], qa: ["qa"] },
  pillar_roots: { dev: ["pillar-dev"], base: ["pillar"] },
};
/** Settings of the master file, and arguments of the call. */
const CASES = [
  [{}, { exclude: [{ id: "zone" }], pillar: { ntp: [7] } }],
  [{ top_file_merging_strategy: "same", pillar_merge_lists: true }, { pillar: { ntp: [7] } }],
  [{ top_file_merging_strategy: "merge_all", state_auto_order: false }, { pillarenv: "base" }],
  [{ state_top_saltenv: "dev" }, {}],
  [{ env_order: ["qa", "dev"], top_file_merging_strategy: "merge_all" }, {}],
  [{ pillarenv_from_saltenv: true, jinja_sls_env: { trim_blocks: true } }, { saltenv: "base" }],
  [{ pillarenv: "base", jinja_env: { trim_blocks: true }, jinja_lstrip_blocks: true }, {}],
];

const salt = pythonTool("salt3006");
describeWith([salt], "beside Salt 3006", () => {
  test("SLS files compile and run alike", async () => {
    const random = fc
      .sample(randomSls, { seed: 5, numRuns: 60 })
      .map((write, i) => [`r${i}`, write(`r${i}s`)]);
    const files = {
      ...WRITTEN,
      ...Object.fromEntries(
        [...random, ...Object.entries(KEYWORDS)].map(([name, text]) => [`salt/${name}.sls`, text]),
      ),
    };
    const { one, directory } = await setUp({ ...files, "states/box.py": BOX });
    const both = Object.keys(KEYWORDS).flatMap((name) => [name, `${name} test=True`]);
    const names = ["site", "typed", ...both, ...random.map(([name]) => name)];
    const script = join(import.meta.dirname, "salt-states.py");
    const theirs = JSON.parse(
      execFileSync(salt.path, ["-W", "ignore", script, directory, ...names], {
        encoding: "utf8",
        stdio: "pipe",
      }),
    );

    for (const name of names) {
      const text = files[`salt/${name}.sls`];
      if (text) expect((await one(["state.show_sls", name])).result, text).toEqual(theirs[name].shown);
      expect(comparable((await one(["state.apply", ...name.split(" ")])).result), text ?? name).toEqual(
        comparable(theirs[name].results),
      );
    }
  }, 120_000);

  test("the master's settings choose the same environments, order, lists and white space", async () => {
    const cases = [];
    for (const [settings, args] of CASES) {
      const master = { ...ROOTS, ...settings };
      const { one, directory } = await setUp({ ...ENVIRONMENTS, master: JSON.stringify(master) });
      const words = Object.entries(args).map(([key, value]) => `${key}=${JSON.stringify(value)}`);
      const { result, error } = await one(["state.highstate", ...words]);
      expect(error).toBeUndefined();
      const ours = Object.values(result).map(
        (state) => `${state.__id__} ${state.result ? "True" : "False"} ${state.changes.new ?? ""}`,
      );
      cases.push({ directory, master, args, ours });
    }
    const script = join(import.meta.dirname, "salt-settings.py");
    const input = JSON.stringify(cases);
    const theirs = JSON.parse(
      execFileSync(salt.path, ["-W", "ignore", script], { input, encoding: "utf8", stdio: "pipe" }),
    );
    expect(cases.map(({ ours }) => ours)).toEqual(theirs);
  });
});
