import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { boxDriver, ROOTS, setUp } from "../call/support.ts";

const brief = ({ result }) =>
  Object.values(result).map((state) => `${state.__id__} ${state.result} ${state.comment}`);
const filled = (id, more = "") => `${id}: {box.filled: [{content: x}, ${more}]}\n`;
const BUSY = "busy: test.succeed_with_changes\n";

/** Boxes whose `box.wipe` and `box.emptied` destroy something, and which may stand for another host. */
function withLosses(files, more = {}) {
  const { driver, world } = boxDriver();
  const destroys = async () => [{ what: "every box" }];
  const box = {
    ...driver,
    functions: { ...driver.functions, "box.wipe": { ...driver.functions["box.wipe"], destroys } },
    states: { ...driver.states, "box.emptied": { ...driver.states["box.filled"], destroys } },
    ...more,
  };
  const writes = () => world.log.filter((line) => line.includes(" write"));
  return setUp(files, { drivers: { box } }).then(({ one }) => ({ one, world, writes }));
}

const ROUTES = {
  "module.run": "box.wipe: module.run",
  "its new spelling": "w: {module.run: [{box.wipe: []}, {test.ping: []}]}",
  "a watch": `${BUSY}box.wipe: {module.wait: [{watch: [busy]}]}`,
  "a listen": `${BUSY}box.wipe: {module.wait: [{listen: [busy]}]}`,
  "a prereq": `gone: {box.emptied: [{content: x}]}\n${filled("first", "{prereq: [gone]}")}`,
  "a retry and a check_cmd": "box.wipe: {module.run: [{retry: true}, {check_cmd: 'true'}]}",
  "a parallel state": "box.wipe: {module.run: [{parallel: true}]}",
  "a run within a run":
    "state.single: {module.run: [{m_fun: module.run}, {m_name: box.wipe}, {kwargs: {test: false}}]}",
};

test.each(Object.entries(ROUTES))("test mode and protect bind %s", async (route, sls) => {
  const free = await withLosses({ "salt/s.sls": sls });
  const predicted = await free.one(["state.apply", "s", "test=True"]);
  expect([predicted.ok, free.writes()]).toEqual([true, []]);
  expect((await free.one(["state.apply", "s"])).ok).toBe(true);
  expect(free.writes()).not.toEqual([]);

  const kept = await withLosses({ "salt/s.sls": sls, cloud: "protect: True" });
  for (const mode of route.includes("within") ? ["False"] : ["True", "False"]) {
    const { ok, result } = await kept.one(["state.apply", "s", `test=${mode}`]);
    expect([ok, kept.writes()]).toEqual([false, []]);
    expect(JSON.stringify(result)).toContain("every box was not destroyed");
  }
});

test("a state's own test mode holds for its listener, and the master's for a command", async () => {
  const own = await setUp({
    "salt/s.sls": `${BUSY}box.wipe: {module.wait: [{listen: [busy]}, {test: true}]}`,
  });
  expect(brief(await own.one(["state.apply", "s"])).at(-1)).toMatch(/^listener_box.wipe null/);
  expect(own.writes()).toEqual([]);
  const { one, directory } = await setUp({ master: `${ROOTS}test: True` });
  await one(["state.single", "module.run", "cmd.run", "cmd=touch ran", `cwd=${directory}`]);
  expect(existsSync(join(directory, "ran"))).toBe(false);
});

test.each([
  ["{unless: [{fun: box.wipe}]}", /unless could not be evaluated: box.wipe may change things/],
  ["{unless: [{fun: box.sulk, get_return: out}]}", /box.sulk failed: no/],
  ["{unless: [{fun: test.exception}]}", /unless could not be evaluated/],
  ["{unless: no-such-program}", /unless could not be evaluated: .*no-such-program.*not found/],
  ["{onlyif: kill -9 $$}", /onlyif could not be evaluated: .*signal 9/],
  ["{unless: 'false'}, {cwd: /no/such}", /cwd \/no\/such/],
  ["{unless: sleep 5}, {timeout: 0.05}", /unless could not be evaluated/],
  ["{name: '__slot__:salt:box.wipe()'}", /box.wipe may change things/],
])("%s fails its state, which writes nothing", async (condition, comment) => {
  const { one, writes } = await setUp({ "salt/s.sls": filled("one", condition) });
  const outcome = await one(["state.apply", "s"]);
  expect([outcome.ok, brief(outcome), writes()]).toEqual([false, [expect.stringMatching(comment)], []]);
});

test.each([
  [filled("two", "{onlyif: true}"), /s\.sls:2.*onlyif has true.*\n.*in quotes/],
  [filled("two", "{unless: [{grep x: y}]}"), /an item of unless has no `fun`/],
  [filled("two", "{unless: [{fun: box.eco}]}"), /box.eco is not available.*"box.echo"/],
  [filled("two", "{unless: [{fun: box.echo, wrd: x}]}"), /box.echo has no argument "wrd"/],
  [filled("two", "{creates: {a: b}}"), /creates takes a path/],
  [filled("two", "{name: '__slot__:box.echo'}"), /is not a slot/],
  [filled("two", "{require: {box: one}}"), /needs to be formed as a list/],
  [
    filled("x", "{require: [{box: y}]}") + filled("y", "{watch: [{box: x}]}"),
    /A recursive requisite was found/,
  ],
  ["service.restart: {module.run: [{m_name: x}]}", /s\.sls:2.*service.restart is not available/],
  ["box.echo: module.run", /box.echo needs the argument "word"/],
  ["box.echo: {module.wait: [{kwargs: [x]}]}", /'kwargs' must be a dict/],
  ["two: {module.run: [{box.echo: []}, {word: x}]}", /"word" stands among the functions/],
  ["two: test.check_pillar", /names no pillar key/],
])("%s is refused before connecting", async (rest, message) => {
  const { one, world } = await setUp({ "salt/s.sls": filled("one") + rest });
  expect((await one(["state.apply", "s"])).error).toMatchObject({
    code: "refused",
    message: expect.stringMatching(message),
  });
  expect(world.log).toEqual([]);
});

test("a relative path in creates starts at the config directory", async () => {
  const { one } = await withLosses({ "salt/s.sls": filled("a", "{creates: salt/s.sls}") });
  expect(brief(await one(["state.apply", "s"]))).toEqual(["a true salt/s.sls exists"]);
});

test("what would run on another host is refused by name, or skipped with all that leans on it", async () => {
  const sls = [
    filled("a1", "{onlyif: 'true'}"),
    filled("a2", "{creates: /x}"),
    filled("a3", "{check_cmd: 'true'}"),
    "a4: {module.run: [{cmd.run: [id]}]}\n",
    filled("b1", "{prereq: [a1]}"),
    filled("b2", "{listen: [a2]}"),
    filled("kept", "{onlyif: [{fun: box.echo, args: [x]}]}, {listen_in: [a3]}"),
  ].join("");
  const { one, world, writes } = await withLosses({ "salt/s.sls": sls }, { otherHost: () => "kvm9" });
  const { message } = (await one(["state.apply", "s"])).error;
  expect(message.match(/\S+(?= is refused: in Salt it would run on kvm9)/g)).toEqual([
    "onlyif",
    "creates",
    "check_cmd",
    "cmd.run",
  ]);
  expect(world.log).toEqual([]);
  const { ok, skipped } = await one(["state.apply", "s"], { skipUnsupported: true });
  expect([ok, skipped.length, writes()]).toEqual([true, 6, ["a write kept"]]);
});

test.each([
  [
    "a change that a failed prereq withheld does not satisfy a require",
    `first: {test.fail_without_changes: [{prereq: [one]}]}\n${filled("one")}${filled("two", "{require: [one]}")}`,
    ["first false Failure!", "one null Would fill", "two false One or more requisite failed: s.one"],
  ],
  [
    "nothing is prepared for a state whose own requisite fails",
    `${filled("first", "{prereq: [one]}")}${filled("one", "{require: [bad]}")}bad: test.fail_without_changes`,
    [
      "bad false Failure!",
      "one false One or more requisite failed: s.bad",
      "first false One or more requisite failed: s.one",
    ],
  ],
  [
    "a chain of prereqs stays still when its end would not change",
    `${filled("p", "{prereq: [q]}")}${filled("q", "{prereq: [r]}")}r: test.nop`,
    ["q true No changes detected", "p true No changes detected", "r true Success!"],
  ],
  [
    "a prereq that was excluded fails the state that it guards",
    `exclude: [{id: p}]\n${filled("p", "{prereq: [q]}")}${filled("q")}`,
    [expect.stringMatching(/^q false The following requisites were not found:\s+prerequired:\s+box: p/)],
  ],
  [
    "a listen to no state is a failure of its own",
    "p: {test.nop: [{listen: [{box: nope}]}]}",
    ["p true Success!", "listen_nope false Referenced state box: nope does not exist"],
  ],
  [
    "no_log hides a result",
    "p: {test.show_notification: [{text: hush}, {no_log: true}]}",
    ["p true **********"],
  ],
])("%s", async (_, sls, expected) => {
  const { one, writes } = await setUp({ "salt/s.sls": sls });
  expect([brief(await one(["state.apply", "s"])), writes()]).toEqual([expected, []]);
});

test("parallel states overlap, and one that names them waits", async () => {
  const { one, world } = await setUp({
    "salt/s.sls": filled("p", "{names: [x, y]}, {parallel: true}") + filled("z", "{require: [p]}"),
  });
  const arrived = [];
  world.hold = () =>
    world.log.at(-1).includes("write") && arrived.length < 2
      ? new Promise((resolve) => arrived.push(resolve) === 2 && arrived.map((release) => release()))
      : undefined;
  expect((await one(["state.apply", "s"])).ok).toBe(true);
  expect(world.log.slice(1)).toEqual(
    ["read x", "read y", "write x", "write y", "read z", "write z"].map((line) => `a ${line}`),
  );
});

test("a JavaScript module's mod_watch gets the arguments that it names, and saltenv chooses a state's files", async () => {
  const { one } = await setUp({
    master: "file_roots: {base: [salt], prod: [prod]}",
    "prod/word": "from prod",
    "salt/_states/svc.mjs": `export default ({ object, text }) => {
      const state = (args) => ({ doc: "", args: object(args), apply() {},
        read: (_, { target }) => target.readFile("salt://word"),
        diff: ({ args, current }) => ({ pending: false, changes: {}, comment: current + JSON.stringify(args) }) });
      return { up: state({ port: text, how: text }), mod_watch: state({ how: text, sfun: text }) };
    };`,
    "salt/s.sls": `${BUSY}web: {svc.up: [{port: 80}, {how: gently}, {saltenv: prod}, {watch: [busy]}]}`,
  });
  expect(brief(await one(["state.apply", "s"]))[1]).toBe('web true from prod{"how":"gently","sfun":"up"}');
});

test("module.run gives `test` to a function that has a dry run of its own", async () => {
  const { one, writes } = await setUp({
    "salt/s.sls": "state.apply: {module.run: [{mods: t}, {test: true}]}",
    "salt/t.sls": filled("one"),
  });
  const [{ changes }] = Object.values((await one(["state.apply", "s"])).result);
  expect([brief({ result: changes.ret }), writes()]).toEqual([["one null Would fill"], []]);
});
