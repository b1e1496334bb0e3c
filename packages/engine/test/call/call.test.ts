import { join } from "node:path";
import { systemClock } from "@spindrift/core";
import { expect, test, vi } from "vitest";
import { boxDriver, ROOTS, setUp, untilAborted } from "./support.ts";

const hosts = (count) => ({
  "cloud.providers": `{% for i in range(${count}) %}h{{ i }}: {driver: box}\n{% endfor %}`,
});
const codes = ({ results }) =>
  Object.fromEntries(results.map(({ target, error }) => [target, error?.code ?? "ok"]));

test("each target answers for itself, with arguments by position or name", async () => {
  const { call } = await setUp();
  expect(await call("*", ["box.echo", "hi", "times=2"])).toEqual({
    ok: true,
    results: [
      { target: "a", ok: true, result: "a hihi" },
      { target: "b", ok: true, result: "b hihi" },
    ],
  });
});

test.each([
  [["box.echo"], /needs the argument "word"\n.*What to say/],
  [["box.echo", "x", "time=2"], /no argument "time"\n.*Did you mean "times"/],
  [["box.echo", "x", "many"], /"times": expected a whole number/],
  [["box.echo", "x", "1", "2"], /too many arguments/],
  [["box.echo", "x", "word=y"], /both by position and by name/],
])("%j is refused before connecting", async (words, message) => {
  const { one, world } = await setUp();
  expect((await one(words)).error).toMatchObject({
    code: "refused",
    message: expect.stringMatching(message),
  });
  expect(world.log).toEqual([]);
});

test("None leaves an argument out, and `result: false` is a failure", async () => {
  const { one } = await setUp();
  expect((await one(["box.echo", "x", "None"])).result).toBe("a x");
  expect(await one(["box.sulk"])).toMatchObject({ ok: false, result: { comment: "no" } });
});

test("unknown, unsupported, unreachable and failed to load are four errors", async () => {
  const { call, engine } = await setUp(
    {
      cloud: "drivers: {bad: ./bad.mjs}",
      "bad.mjs": "throw new Error('no such symbol')",
      "cloud.providers":
        "a: {driver: box}\nb: {driver: box, down: true}\nc: {driver: bare}\nd: {driver: bad}\ne: {rack: 1}",
    },
    { drivers: { bare: { ...boxDriver().driver, name: "bare", functions: {} } } },
  );
  const outcome = await call("*", ["box.wipe"]);
  expect(codes(outcome)).toEqual({
    a: "ok",
    b: "unreachable",
    c: "unsupported",
    d: "load-failed",
    e: "refused",
  });
  expect(outcome.results[3].error.message).toContain("no such symbol");
  await expect(call("a", ["box.wpie"])).rejects.toThrow(/no function "box.wpie"\n.*Did you mean "box.wipe"/);
  await expect(call("a", ["box.filled"])).rejects.toThrow(/state.single box.filled/);

  await expect(engine.runFunction("a", "nope", {})).rejects.toMatchObject({ name: "ConfigError" });
  await expect(engine.runFunction("b", "test.ping", {})).rejects.toMatchObject({ code: "unreachable" });
  await expect(engine.runFunction("c", "box.wipe", {})).rejects.toMatchObject({ kind: "unsupported" });
  await expect(engine.runFunction("d", "box.wipe", {})).rejects.toMatchObject({ code: "driver-broken" });
});

test("every ping reaches the target, and sys functions never do", async () => {
  const { one, world, engine } = await setUp();
  expect((await one(["sys.list_functions", "box"])).result).toEqual([
    "box.echo",
    "box.render",
    "box.sulk",
    "box.wipe",
  ]);
  expect((await one(["sys.doc", "box.echo"])).result["box.echo"]).toContain("word: What to say");
  expect((await one(["sys.list_state_functions", "box"])).result).toEqual(["box.filled"]);
  expect(await engine.describeFunctions("a")).toContainEqual(
    expect.objectContaining({ name: "box.wipe", readOnly: false }),
  );
  expect(world.log).toEqual([]);
  await one(["test.ping"]);
  await one(["test.ping"]);
  expect(world.log).toEqual(["a connect", "a ping", "a ping"]);
});

test("nothing matched is an error, and so is a listed name that does not exist", async () => {
  const { call } = await setUp();
  await expect(call("web*", ["test.ping"])).rejects.toThrow('No target matches "web*"');
  expect(codes(await call({ target: "a,z", matcher: "list" }, ["test.ping"]))).toEqual({
    a: "ok",
    z: "no-such-target",
  });
});

test("grain targets connect only for a grain that needs it, and name a target that cannot say", async () => {
  const { engine, world } = await setUp({
    "cloud.providers": "a: {driver: box}\nb: {driver: box, rack: r2}\nc: {driver: box, down: 1}",
  });
  expect((await engine.targets({ target: "driver:box", matcher: "grain" })).targets).toHaveLength(3);
  expect(world.log).toEqual([]);
  expect(await engine.targets({ target: "rack:r2", matcher: "grain" })).toMatchObject({
    targets: [{ id: "b", driver: "box" }],
    failures: [{ target: "c", error: { code: "unreachable" } }],
  });
});

test.each([
  [3, 3],
  ["25%", 2],
  ["1%", 1],
])("a batch of %s keeps %i in flight", async (batch, expected) => {
  const { call, world } = await setUp(hosts(10));
  const waiting = [];
  world.hold = () => new Promise((resolve) => waiting.push(resolve));
  const seen = [];
  const calling = call("*", ["test.ping"], { batch, onResult: ({ target }) => seen.push(target) });
  for (let ended = 0; ended < 10; ended++) {
    await vi.waitFor(
      () => expect([seen.length, waiting.length]).toEqual([ended, Math.min(expected, 10 - ended)]),
      { interval: 1, timeout: 20_000 },
    );
    // The newest ends first, so the window must slide past a slow target.
    waiting.pop()();
  }
  expect((await calling).ok).toBe(true);
});

test("batchWait pauses between targets, and a bad batch is refused", async () => {
  const sleep = vi.fn(async () => undefined);
  const { call } = await setUp(hosts(3), { clock: { ...systemClock, sleep } });
  await call("*", ["test.ping"], { batch: 1, batchWaitMs: 7000 });
  expect(sleep.mock.calls.map(([ms]) => ms)).toEqual([7000, 7000]);
  await expect(call("*", ["test.ping"], { batch: "0" })).rejects.toThrow(/not a batch size/);
});

test("batchWait passes after the canaries, unless one has failed", async () => {
  const sleep = vi.fn(async () => undefined);
  const { call } = await setUp(hosts(3), { clock: { ...systemClock, sleep } });
  await call("*", ["box.sulk"], { canary: 1, batch: 1, batchWaitMs: 5000 });
  await call("*", ["test.ping"], { canary: 1, batchWaitMs: 7000 });
  expect(sleep.mock.calls.map(([ms]) => ms)).toEqual([7000]);
});

test("failhard starts nothing after a failure", async () => {
  const { call, writes } = await setUp({
    "cloud.providers": "a: {driver: box}\nb: {driver: box, down: 1}\nc: {driver: box}",
  });
  expect(codes(await call("*", ["box.wipe"], { failhard: true }))).toEqual({
    a: "ok",
    b: "unreachable",
    c: "not-started",
  });
  expect(writes()).toEqual(["a write"]);
});

test("a deadline holds even if the driver ignores it", async () => {
  const { one, world } = await setUp();
  world.hold = () => new Promise(() => undefined);
  expect((await one(["box.wipe"], { timeoutMs: 20 })).error).toMatchObject({ code: "timeout" });
});

test("a stop says what was in flight and what never began", async () => {
  const { call, world } = await setUp();
  const stop = new AbortController();
  world.hold = (_, signal) => Promise.all([untilAborted(signal), stop.abort()]);
  expect(codes(await call("*", ["box.wipe"], { batch: 1, signal: stop.signal }))).toEqual({
    a: "interrupted",
    b: "not-started",
  });
});

test("templates get the secrets that pillar and config functions mask by key", async () => {
  const { one } = await setUp({
    "cloud.providers": "a: {driver: box, pin: 123, rack: r1}",
    "pillar/top.sls": "base: {'*': [p]}",
    "pillar/p.sls": "db: {password: hunter22, user: ops, token: abc}",
    "salt/t.j2":
      "{{ pillar.db.password }} {{ salt['pillar.item']('db:token')['db:token'] | upper }} {{ rack }} {{ salt.config.get('pin') + 1 }}",
  });
  expect((await one(["pillar.items"])).result).toEqual({
    db: { password: "********", user: "ops", token: "********" },
  });
  expect((await one(["pillar.get", "db:token"])).result).toBe("********");
  expect((await one(["config.get", "pin"])).result).toBe("********");
  expect((await one(["config.option", "value=pin"])).result).toBe("********");
  expect((await one(["config.get", "db:user"])).result).toBe("ops");
  expect((await one(["box.render", "salt://t.j2"])).result).toBe("hunter22 ABC r1 124");
  expect((await one(["box.render", "salt://../master"])).error.message).toContain("does not exist");
});

test("with `test` set, a function that writes does not run", async () => {
  const { one, writes } = await setUp({ master: `${ROOTS}test: True` });
  expect((await one(["box.wipe"])).error.message).toContain("does not run in test mode");
  expect(writes()).toEqual([]);
});

test("a map reads pillar, and a faulty pillar stops only a map that does", async () => {
  const files = {
    "cloud.profiles": "p: {provider: a}",
    "pillar/top.sls": "base: {'*': [p]}",
    "pillar/p.sls": "n: web9",
    uses: "p: [{{ pillar.n }}]",
    plain: "p: [web{{ 1 }}]",
  };
  const described = async ({ engine, directory, events }, map) =>
    JSON.stringify([await engine.describe({ map: join(directory, map) }), events]);
  expect(await described(await setUp(files), "uses")).toContain("web9");
  const faulty = await setUp({ ...files, cloud: "ext_pillar: [{netbox: x}]" });
  expect(await described(faulty, "plain")).not.toContain("is not supported");
  expect(await described(faulty, "uses")).toContain("ext_pillar (netbox) is not supported");
});

test("two thousand targets each get their own pillar", async () => {
  const { call } = await setUp({
    ...hosts(2000),
    "pillar/top.sls": `base:\n${Array.from({ length: 2000 }, (_, i) => `  h${i}: [p${i % 2}]\n`).join("")}`,
    "pillar/p0.sls": "side: even",
    "pillar/p1.sls": "side: odd",
  });
  const { results } = await call({ target: "side:odd", matcher: "pillar" }, ["box.echo", "x"]);
  expect(results.map(({ result }) => result)).toEqual(
    Array.from({ length: 1000 }, (_, i) => `h${2 * i + 1} x`),
  );
});
