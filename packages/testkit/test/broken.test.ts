import { DriverError, text } from "@spindrift/core";
import { expect, test } from "vitest";
import * as z from "zod";
import { withBench } from "../src/bench.ts";
import { cannot } from "../src/index.ts";
import { createCloud, memoryDriver } from "../src/memory/index.ts";
import { checksFor } from "../src/suite.ts";
import { memoryHarness } from "./support.ts";

/** What the check `id` says about the in-memory driver once `spoil` has been at it. */
async function verdict(id, spoil = (driver, _cloud) => driver, overrides = {}) {
  const cloud = createCloud();
  const driver = spoil(memoryDriver(cloud), cloud);
  const harness = { ...memoryHarness(cloud), ...overrides };
  const check = checksFor(driver, harness).find((check) => check.id === id);
  return withBench(driver, harness, cloud, check.run).then(
    () => `passed: ${check.title}`,
    (error) => error.message,
  );
}

/** Replaces one machine method. The replacement gets the real one, already bound to the client. */
const method = (name, replace) => (driver) => ({
  ...driver,
  machines: {
    ...driver.machines,
    [name]: (client, request) =>
      replace(
        (changed = request) => driver.machines[name](client, changed),
        request,
        client,
        driver.machines,
      ),
  },
});
const state = (replace) => (driver) => {
  const real = driver.states["note.present"];
  return { ...driver, states: { "note.present": { ...real, ...replace(real) } } };
};
const connecting = (before) => (driver) => ({
  ...driver,
  connect: (settings, context) => driver.connect(before(settings, context) ?? settings, context),
});
const sending = (replace) => (driver) => ({
  ...driver,
  connect(settings, context) {
    const client = driver.connect(settings, context);
    return { ...client, send: (...args) => replace(client.send, ...args) };
  },
});
const records = (change) => (driver) => {
  const one = async (real) => {
    const machine = await real();
    return machine && { ...machine, ...change(machine) };
  };
  const many = async (real) => {
    const { machines, gaps } = await real();
    return { gaps, machines: await Promise.all(machines.map((machine) => one(() => machine))) };
  };
  return method("list", many)(method("read", one)(method("create", one)(driver)));
};
const write = (client, request) => client.send("setNote", "stray", request, () => undefined);
const writing = async (real, request, client) => {
  await write(client, request);
  return real();
};

function sharedLogin(driver) {
  let first: unknown;
  return connecting((settings) => (first ??= settings))(driver);
}

function scopePerConnection(driver) {
  let count = 0;
  return records(() => ({ scope: String(count++) }))(driver);
}

/** The cloud has one password for each account, so the second login is made up here. */
function scopePerLogin(driver) {
  const logins = new WeakMap();
  const scoped = method("list", async (real, _request, client) => ({
    ...(await real()),
    scope: logins.get(client),
  }));
  return scoped({
    ...driver,
    connect(settings, context) {
      const client = driver.connect({ ...settings, password: "main-password" }, context);
      logins.set(client, settings.password);
      return client;
    },
  });
}

const BROKEN = [
  [
    "contract",
    "an unmarked password",
    (driver) => ({ ...driver, settings: z.object({ password: text.describe("x") }) }),
    /needs secret/,
  ],
  [
    "contract",
    "diff without update",
    (driver) => ({ ...driver, machines: { ...driver.machines, update: undefined } }),
    /update: expected a function, since there is diff/,
  ],
  [
    "read-only",
    "a writing function that claims to be read-only",
    (driver) => ({
      ...driver,
      functions: { tidy: { doc: "x", args: z.object({}), readOnly: true, run: write } },
    }),
    /tidy must write nothing/,
  ],
  [
    "life-cycle",
    "a record with no size",
    records(() => ({ size: undefined })),
    /must give a machine's record/,
  ],
  [
    "life-cycle",
    "a finish that does not start",
    method("finish", (real, request) => real({ ...request, start: false })),
    /must start/,
  ],
  [
    "life-cycle",
    "a destroy that does nothing",
    method("destroy", async () => ({})),
    /must not find a destroyed/,
  ],
  [
    "marks",
    "a create that sets no mark",
    method("create", (real, request) => real({ ...request, mark: "" })),
    /exactly after create/,
  ],
  [
    "marks",
    "a mark that loses its capitals",
    records(({ mark }) => ({ mark: mark?.toLowerCase() })),
    /exactly after create/,
  ],
  [
    "marks",
    "a mark cut to 255",
    method("mark", (real, request) => real({ ...request, mark: request.mark.slice(0, 255) })),
    /alongside finish/,
  ],
  ["repeats", "a finish that always writes", method("finish", writing), /second finish must write nothing/],
  [
    "repeats",
    "a destroy that always writes",
    method("destroy", writing),
    /second destroy must write nothing/,
  ],
  [
    "power",
    "a stop that returns early",
    method("power", async (_real, { machine }) => ({ ...machine, state: "stopped" })),
    /stop must leave/,
  ],
  [
    "changes",
    "a diff that never settles",
    method("diff", async () => [{ field: "size", from: 1, to: "1" }]),
    /must not differ/,
  ],
  [
    "changes",
    "an update that does nothing",
    method("update", async () => undefined),
    /must remove the differences/,
  ],
  [
    "names",
    "a listing keyed by name",
    method("list", async (real) => {
      const { machines, gaps } = await real();
      return { gaps, machines: [...new Map(machines.map((machine) => [machine.name, machine])).values()] };
    }),
    /both machines of one name/,
  ],
  [
    "names",
    "a create that returns a namesake",
    method("create", (real, request) => real({ ...request, token: request.name })),
    /existing machine/,
  ],
  [
    "identity",
    "reused ids with no incarnation",
    (driver, cloud) =>
      method("destroy", async () => cloud.account().servers.clear())(
        records(() => ({ incarnation: "" }))(driver),
      ),
    /incarnation must differ/,
  ],
  [
    "leftovers",
    "leftovers that are not found",
    method("leftovers", async () => []),
    /must find what the create left/,
  ],
  [
    "gaps",
    "a bad record dropped in silence",
    method("list", async (real) => ({ ...(await real()), gaps: [] })),
    /must be a gap/,
  ],
  [
    "gaps",
    "a bad record that hides the rest",
    method("list", (real) =>
      real().then((listing) => (listing.gaps.length > 0 ? { ...listing, machines: [] } : listing)),
    ),
    /must not hide the others/,
  ],
  [
    "outage",
    "an error taken for no machines",
    method("list", (real) => real().catch(() => ({ machines: [], gaps: [] }))),
    /must fail or have a gap/,
  ],
  [
    "outage",
    "an error taken for a missing machine",
    method("read", (real) => real().catch(() => undefined)),
    /read in an outage must reject/,
  ],
  [
    "denied",
    "unclassified errors",
    sending((send, ...args) => send(...args).catch(({ message }) => Promise.reject(new Error(message)))),
    /kind denied, but was unclassified/,
  ],
  ["connections", "a scope that differs between aliases", scopePerConnection, /same scope/],
  [
    "logins",
    "a scope that comes from the login",
    scopePerLogin,
    /same scope/,
    { otherLogin: () => ({ password: "second-password" }) },
  ],
  ["accounts", "one login for every provider", sharedLogin, /its own account's machine/],
  [
    "abort",
    "a signal that is ignored",
    method("destroy", (real, request) => real({ ...request, signal: new AbortController().signal })),
    /aborted destroy must reject/,
  ],
  [
    "hang",
    "an abort turned into a gap",
    method("list", (real) => real().catch(() => ({ machines: [], gaps: [{ reason: "stopped" }] }))),
    /aborted list must reject/,
  ],
  [
    "secrets",
    "a logged password",
    connecting((settings, { log }) => log.debug(JSON.stringify(settings))),
    /must not be logged/,
  ],
  [
    "secrets",
    "a logged Basic header",
    connecting(({ password }, { log }) => log.debug(`Basic ${btoa(`root:${password}`)}`)),
    /must not be logged/,
  ],
  ["runs", "a check that writes", method("check", writing), /A plan must write nothing/],
  [
    "lost-reply",
    "a blind second create",
    method("create", (real, request) => real().catch(() => real({ ...request, token: "new" }))),
    /exactly one machine/,
  ],
  [
    "lost-reply",
    "a lost reply called passing",
    method("create", (real) => real().catch(() => Promise.reject(new DriverError("passing", "Try again")))),
    /kind outcome-unknown/,
  ],
  [
    "note.present (absent)",
    "a read that writes",
    state((real) => ({
      read: (client, request) => writing(() => real.read(client, request), request, client),
    })),
    /Test mode must write nothing/,
  ],
  [
    "note.present (absent)",
    "a state that always acts",
    state((real) => ({ diff: (request) => ({ ...real.diff(request), pending: true }) })),
    /second run must be clean/,
  ],
  [
    "runs",
    "parts that write",
    method("parts", async (real, request, client, machines) => {
      await machines.power(client, { ...request, action: "reboot" });
      return real();
    }),
    /A destroy's plan/,
  ],
  [
    "runs",
    "parts that go by another name each time",
    method("parts", async () => [{ kind: "disk", id: crypto.randomUUID(), fate: "goes" }]),
    /the plan did not name disk/,
  ],
  [
    "runs",
    "a machine that is elsewhere for its own settings",
    (driver) => ({
      ...driver,
      machines: { ...driver.machines, elsewhere: ({ mark }) => mark.includes("done") && "north" },
    }),
    /A second apply/,
  ],
  [
    "pages",
    "a listing that stops at the first page",
    sending((send, op, name, ...rest) => (name === "later page" ? [] : send(op, name, ...rest))),
    /lost 3 of 5/,
  ],
  [
    "later-page",
    "a listing that takes a failed page for the last",
    sending((send, op, name, ...rest) => send(op, name, ...rest).catch(() => [])),
    /second page fails/,
  ],
  ...["mark", "update", "destroy"].map((name) => [
    "failed-writes",
    `a ${name} that swallows its error`,
    method(name, (real) => real().catch(() => ({}))),
    new RegExp(`${name} failed, and must reject`),
  ]),
  [
    "failed-writes",
    "a stop that swallows its error",
    method("power", (real, { machine }) => real().catch(() => ({ ...machine, state: "stopped" }))),
    /A stop failed/,
  ],
  [
    "own-tags",
    "a mark that replaces every tag",
    (driver, cloud) =>
      method("mark", (real, { machine }) => {
        cloud.account().servers.get(machine.id).tags = {};
        return real();
      })(driver),
    /someone else added/,
  ],
  [
    "edits",
    "an observed key that diff forgets",
    method("diff", async (real) => (await real()).filter(({ field }) => field !== "size")),
    /not so for:\nsize$/,
  ],
  [
    "edits",
    "a key that the harness does not edit",
    (driver) => ({
      ...driver,
      machines: { ...driver.machines, spec: driver.machines.spec.extend({ zone: text.optional() }) },
    }),
    /must cover zone/,
  ],
  [
    "state-cases",
    "a state with no case",
    (driver) => ({ ...driver, states: { ...driver.states, "note.absent": driver.states["note.present"] } }),
    /no case .* note.absent/,
  ],
];

test.each(BROKEN)("%s catches %s", async (id, _fault, spoil, message, overrides = {}) => {
  expect(await verdict(id, spoil, overrides)).toMatch(message);
});

test("every check that a driver can fail has a broken driver here", () => {
  const ids = checksFor(memoryDriver(createCloud()), memoryHarness()).map(({ id }) => id);
  // The engine alone decides what a template may call.
  expect(ids.filter((id) => !BROKEN.some(([broken]) => broken === id))).toEqual([
    "templates",
    "note.present (different)",
  ]);
});

test("a part of the harness that is left out fails its check, unless it is declared with a reason", async () => {
  expect(await verdict("gaps", undefined, { spoil: undefined })).toContain('must give "spoil"');
  expect(await verdict("gaps", undefined, { spoil: cannot("") })).toBe("cannot() needs a reason");
  expect(await verdict("gaps", undefined, { spoil: cannot("it is so") })).toBe(
    "passed: NOT CHECKED, because it is so",
  );
});

test("a harness from before a check was added is told that the check did not run", async () => {
  expect(await verdict("edits", undefined, { edits: undefined })).toBe(
    'passed: NOT CHECKED, because the harness does not give "edits"',
  );
});

test("a harness that sees no writes is caught, since it would pass everything", async () => {
  for (const id of ["life-cycle", "note.present (absent)"]) {
    expect(await verdict(id, undefined, { writes: () => [] })).toContain("writes() did not see");
  }
});

test("a driver with no machines needs no profile", async () => {
  const bare = (driver) => ({ ...driver, machines: undefined });
  for (const { id } of checksFor(bare(memoryDriver(createCloud())), memoryHarness())) {
    expect(await verdict(id, bare, { profile: undefined })).toMatch(/^passed/);
  }
});
