import { expect, test } from "vitest";
import { boxDriver, ROOTS, setUp, untilAborted } from "../call/support.ts";

const FILL = "one:\n  box.filled:\n    - content: x\n";
const brief = ({ result }) =>
  Object.values(result).map((state) => `${state.name} ${state.result} ${state.comment}`);

test("test mode predicts, the run converges, and the second run is clean", async () => {
  const { one, writes } = await setUp({ "salt/s.sls": FILL });
  expect(brief(await one(["state.apply", "s", "test=True"]))).toEqual(["one null Would fill"]);
  expect(writes()).toEqual([]);
  expect((await one(["state.apply", "s"])).result).toEqual({
    "box_|-one_|-one_|-filled": {
      name: "one",
      result: true,
      comment: "Filled",
      changes: { new: "x" },
      __id__: "one",
      __sls__: "s",
      __run_num__: 0,
      start_time: expect.stringMatching(/^\d\d:\d\d:\d\d\.\d{6}$/),
      duration: expect.any(Number),
    },
  });
  expect(brief(await one(["state.sls", "s"]))).toEqual(["one true Already so"]);
  expect(writes()).toEqual(["a write one"]);
});

test.each([
  [["state.sls", "s", "True"], {}],
  [["state.test", "s"], {}],
  [["state.highstate", "test=yes"], { "salt/top.sls": "base: {a: [s]}" }],
  [["state.single", "box.filled", "one", "content=x", "test=1"], {}],
  [["state.apply", "s"], { master: `${ROOTS}test: True` }],
  [["state.apply", "s", "test=None"], { cloud: "test: 'True'" }],
  [["state.apply", "s"], { "pillar/top.sls": "base: {a: [p]}", "pillar/p.sls": "test: True" }],
  [["state.apply", "s"], { "salt/s.sls": `${FILL}    - test: True` }],
  [["state.apply", "s", "test=True"], { "salt/s.sls": `${FILL}    - test: False` }],
])("%j with %j writes nothing", async (words, files) => {
  const { one, writes } = await setUp({ "salt/s.sls": FILL, ...files });
  expect(brief(await one(words))).toEqual(["one null Would fill"]);
  expect(writes()).toEqual([]);
});

test.each(["Test=True", "test=Ture", "tset=True"])(
  "%s is refused, not taken for a real run",
  async (word) => {
    const { one, world } = await setUp({ "salt/s.sls": FILL });
    expect((await one(["state.apply", "s", word])).error.code).toBe("refused");
    expect((await one(["state.single", "box.filled", "one", "content=x", word])).error.code).toBe("refused");
    expect(world.log).toEqual([]);
  },
);

test("a template reads pillar, grains and read-only functions", async () => {
  const { one } = await setUp({
    "pillar/top.sls": "base: {'*': [p]}",
    "pillar/p.sls": "v: {x: 1, y: 2}",
    "salt/d/map.jinja":
      "{% set size = salt['grains.filter_by']({'r*': 'big', 'default': 'small'}, 'rack') %}",
    "salt/d/init.sls": `{% from tpldir ~ "/map.jinja" import size with context %}
"{{ salt['box.echo']('hi') }} {{ pillar.v.x }}{{ salt.pillar.get('v:y') }} {{ size }}": box.filled`,
  });
  expect(brief(await one(["state.apply", "d", "pillar={v: {y: 7}}"]))).toEqual([
    "a hi 17 big true Already so",
  ]);
});

test("one list item may hold several arguments", async () => {
  const { one } = await setUp({ "salt/s.sls": "one:\n  box.filled:\n    - broken: null\n      content: x" });
  expect(brief(await one(["state.apply", "s"]))).toEqual(["one true Filled"]);
});

test("a template sees test mode in opts", async () => {
  const { one } = await setUp({ "salt/s.sls": "is-{{ opts['test'] }}: box.filled" });
  expect(brief(await one(["state.apply", "s", "test=True"]))).toEqual(["is-True true Already so"]);
  expect(brief(await one(["state.apply", "s"]))).toEqual(["is-False true Already so"]);
});

test.each([
  ["{{ salt['box.wipe']() }}", /s\.sls:4.*box.wipe may change things/],
  ["{% do salt.state.apply('s') %}", /state.apply may change things/],
  ["{% do salt.state.show_sls('s') %}", /cannot compile or run states/],
  ["{{ salt['pkg.version']('x') }}", /pkg.version is not available/],
  ["nginx: pkg.installed", /s\.sls:4.*no state pkg.installed\n.*--skip-unsupported/],
  ["tls: virt.keys", /virt.keys is not supported: .*external pillar.*\n.*--skip-unsupported/],
  ["two: box.filed", /Did you mean "box.filled"/],
  ["    - runas: root", /s\.sls:4.*keyword runas is not supported: only a minion/],
  ["    - contnet: y", /s\.sls:4.*no argument "contnet"/],
  ["    - broken: maybe", /s\.sls:4.*expected true or false/],
  ["    - require:\n      box: two", /"box" shares a list item with "require"/],
  ["    - broken:\n      deep: 1", /"deep" shares a list item with "broken"/],
  ["    - broken:True", /needs a colon and a space/],
  ["    - require_in: [two]", /"id: two", which is not in this run/],
  ["    - require: [[a]]", /s\.sls:4.*Illegal requisite "\['a'\]"/],
  ["    - order: soon", /order is a number/],
  ["  box.emptied: []", /more than one box state/],
  ["two:\n  box.filled:\n    content: x", /not a list/],
  ["two:\n  box: [{content: x}]", /names no function/],
  ["include: [nope]", /s\.sls:4.*No matching sls found for 'nope'/],
  ["include: [other]", /the ID "one" is already used at .*other\.sls:2/],
  ["extend: {onee: {box: [{content: y}]}}", /Cannot extend ID 'onee'.*\n.*"one"/],
])("%s stops the whole SLS before connecting", async (rest, message) => {
  const { one, world } = await setUp({ "salt/s.sls": FILL + rest, "salt/other.sls": FILL });
  expect((await one(["state.apply", "s"])).error).toMatchObject({
    code: "refused",
    message: expect.stringMatching(message),
  });
  expect(world.log).toEqual([]);
});

test.each([
  ["ext_pillar: [{netbox: {}}]", /ext_pillar \(netbox\)/],
  ["fileserver_backend: [roots, s3fs]", /s3fs is not supported/],
])("%s stops states before connecting, but not a ping", async (line, message) => {
  const { one, world } = await setUp({ master: ROOTS + line, "salt/s.sls": `${FILL}# {{ grains.rack }}` });
  expect((await one(["state.apply", "s"])).error.message).toMatch(message);
  expect(world.log).toEqual([]);
  expect((await one(["test.ping"])).ok).toBe(true);
});

test("skipping leaves out every state whose guard cannot be evaluated", async () => {
  const { one, writes, events } = await setUp({
    "salt/s.sls": `${FILL}
nginx: {pkg.installed: [{require_in: [third]}]}
guarded: {box.filled: [{content: x}, {fire_event: true}]}
second: {box.filled: [{content: x}, {onchanges: [guarded]}]}
third: {box.filled: [{content: x}]}
drain: {cmd.run: [{prereq: [fourth]}]}
fourth: {box.filled: [{content: x}]}
fifth: {box.filled: [{content: x}, {require: [fourth]}]}`,
  });
  const { ok, skipped } = await one(["state.apply", "s"], { skipUnsupported: true });
  expect(ok).toBe(true);
  expect(writes()).toEqual(["a write one"]);
  expect(skipped.map(({ id }) => id).sort()).toEqual([
    "drain",
    "fifth",
    "fourth",
    "guarded",
    "nginx",
    "second",
    "third",
  ]);
  expect(events.filter(({ diagnostic }) => diagnostic?.message.startsWith("skipped"))).toHaveLength(7);
});

test("a loop of requisites fails its members, and failhard ends the run", async () => {
  const { one, writes } = await setUp({
    "salt/s.sls": `x: {box.filled: [{require: [y]}]}\ny: {box.filled: [{require: [x]}]}
z: {box.filled: [{broken: true}, {failhard: true}]}\n${FILL}`,
  });
  const outcome = await one(["state.apply", "s"]);
  expect(brief(outcome)).toEqual([
    "y false Recursive requisite found",
    "x false One or more requisite failed: s.y",
    "z false It broke",
  ]);
  expect([outcome.ok, writes()]).toEqual([false, []]);
});

test("a chain of 5000 requisites runs from its far end on one connection", async () => {
  const { one, world } = await setUp({
    "salt/s.sls":
      "{% for i in range(5000) %}s{{ i }}: {box.filled: [{require: [s{{ i + 1 }}]}]}\n{% endfor %}s5000: box.filled",
  });
  expect((await one(["state.apply", "s"])).ok).toBe(true);
  expect([world.log.length, ...world.log.slice(0, 2)]).toEqual([5002, "a connect", "a read s5000"]);
});

test("a stopped run keeps the results so far, and starts nothing more", async () => {
  const { one, world, writes } = await setUp({
    "salt/s.sls": "s: {box.filled: [{content: x}, {names: [p, q, r]}]}",
  });
  const stop = new AbortController();
  world.hold = async (_, signal) =>
    world.log.at(-1) === "a write q" && Promise.all([untilAborted(signal), stop.abort()]);
  const outcome = await one(["state.apply", "s"], { signal: stop.signal });
  expect(outcome.error.code).toBe("interrupted");
  expect(brief(outcome)).toEqual(["p true Filled", expect.stringMatching(/^q false .*outcome is unknown/)]);
  expect(writes()).toEqual(["a write p", "a write q"]);
});

test("pillar's secrets reach the target, and appear nowhere in the copy for a log", async () => {
  const { one, world } = await setUp({
    "salt/s.sls": "{{ pillar.password }}: {box.filled: [{content: {{ pillar.password }}}]}",
  });
  for (const name of ["state.apply", "state.show_sls"]) {
    const outcome = await one([name, "s", "pillar={password: hunter22}"], { maskedCopy: true });
    expect(outcome.ok).toBe(true);
    expect(JSON.stringify(outcome.masked)).not.toContain("hunter22");
  }
  expect(world.boxes.get("a/hunter22")).toBe("hunter22");
});

test("a highstate follows the top file, and one that gives the target nothing is refused", async () => {
  const { call, one } = await setUp({
    "salt/top.sls": "base:\n  'G@rack:r1': [s, more.*]",
    "salt/s.sls": FILL,
    "salt/more/x.sls": "x: box.filled",
    "salt/more/y/init.sls": "y: box.filled",
  });
  const [a, b] = (await call("*", ["state.apply", "exclude=more.x"])).results;
  expect(brief(a)).toEqual(["one true Filled", "y true Already so"]);
  expect(b.error.message).toContain("No top file matches b");
  expect((await one(["state.show_top"])).result).toEqual({ base: ["s", "more.*"] });
});

test("a failed state fails the function that ran it, whatever that returns", async () => {
  const { driver } = boxDriver();
  const run = (_, { call }) => call("state.apply", ["s"]).then(() => "fine");
  const functions = { "box.converge": { ...driver.functions["box.wipe"], run } };
  const { one } = await setUp(
    { "salt/s.sls": "one: {box.filled: [{broken: true}]}" },
    { drivers: { box: { ...driver, functions } } },
  );
  expect(await one(["box.converge"])).toMatchObject({ ok: false, result: "fine" });
});

test("master_tops stops a highstate, and not a named SLS", async () => {
  const master = `${ROOTS}master_tops: {ext_nodes: cobbler}`;
  const { one } = await setUp({ master, "salt/top.sls": "base: {a: [s]}", "salt/s.sls": FILL });
  expect((await one(["state.highstate"])).error.message).toContain("master_tops is not supported");
  expect((await one(["state.apply", "s"])).ok).toBe(true);
});
