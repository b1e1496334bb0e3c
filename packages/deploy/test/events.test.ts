import { once } from "node:events";
import { mkdirSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { decode } from "@msgpack/msgpack";
import { expect, onTestFinished, test } from "vitest";
import { announceChanges, createEventBus } from "../src/index.ts";
import { setUp } from "./support.ts";

/** The two sockets of a master that understands one framing. `late` echoes only after the next message. */
async function listen(directory, { prefixed = false, late = false } = {}) {
  const events = [];
  const subscribers = [];
  const held = [];
  const publisher = createServer((socket) => subscribers.push(socket.on("error", () => undefined)));
  const puller = createServer({ allowHalfOpen: true }, async (socket) => {
    const data = await buffer(socket.iterator({ destroyOnReturn: false }));
    const echoes = held.splice(0);
    if (prefixed === (data.readUInt32BE() === data.length - 4)) {
      const body = Buffer.from(decode(data.subarray(prefixed ? 4 : 0)).body);
      const end = body.indexOf("\n\n");
      events.push({ tag: body.toString("utf8", 0, end), ...decode(body.subarray(end + 2)) });
      (late ? held : echoes).push(data);
    }
    for (const subscriber of subscribers) subscriber.write(Buffer.concat(echoes));
    socket.end();
  });
  mkdirSync(join(directory, "sock"));
  await once(publisher.listen(join(directory, "sock/master_event_pub.ipc")), "listening");
  await once(puller.listen(join(directory, "sock/master_event_pull.ipc")), "listening");
  onTestFinished(() => {
    publisher.close();
    puller.close();
  });
  return events;
}

test.each([{}, { prefixed: true }, { late: true }])(
  "each event arrives once and in order (%j)",
  async (kind) => {
    const { directory, context, warnings } = await setUp();
    const events = await listen(directory, kind);
    const bus = createEventBus(context.config, context.log);
    for (const stage of ["creating", "created", "destroyed"]) bus.emit("web", stage, { name: "web" });
    await bus.close();
    const _stamp = expect.stringMatching(/^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{6}$/);
    expect(events).toEqual([
      { tag: "salt/cloud/web/creating", event: "starting create", name: "web", _stamp },
      { tag: "salt/cloud/web/created", event: "created instance", name: "web", _stamp },
      { tag: "salt/cloud/web/destroyed", event: "destroyed instance", name: "web", _stamp },
    ]);
    expect(warnings).toEqual([]);
  },
);

test("filter_events chooses the fields, and secrets are masked", async () => {
  const filter_events = { creating: { keys: ["size", "password"], use_defaults: false } };
  const { directory, context } = await setUp({}, { filter_events, sudo_password: "hunter22" });
  const events = await listen(directory);
  const bus = createEventBus(context.config, context.log);
  bus.emit("web", "creating", { name: "web", size: "big", password: "x" });
  bus.emit("web", "requesting", { kwargs: { UserData: "abc", note: "is hunter22" }, size: "big" });
  await bus.close();
  expect(events.map(({ tag, event, _stamp, ...fields }) => fields)).toEqual([
    { size: "big", password: "********" },
    { kwargs: { UserData: "********", note: "is ********" } },
  ]);
});

test("names and ids are exact, even where a secret is part of them", async () => {
  const { directory, context } = await setUp({}, { sudo_password: "debian" });
  const events = await listen(directory);
  const bus = createEventBus(context.config, context.log);
  const name = "debian-web";
  const origin = { name, profile: "debian", provider: "debian:libvirt", instance_id: "debian-1" };
  bus.emit(name, "created", origin);
  bus.emit(name, "deploying", { kwargs: { name, username: "debian", script_args: "-p debian" } });
  bus.emit(name, "deploy_script", { name, host: "debian.test" });
  await bus.close();
  expect(events).toMatchObject([
    origin,
    { kwargs: { name, username: "debian", script_args: "-p ********" } },
    { name, host: "debian.test", event: "debian-web has been deployed at debian.test" },
  ]);
});

test("no master, or one that has stopped, is no cause for a warning", async () => {
  const { directory, context, warnings } = await setUp();
  const bus = createEventBus(context.config, context.log);
  bus.emit("web", "creating", {});
  await bus.close();
  mkdirSync(join(directory, "sock"));
  for (const end of ["pull", "pub"]) writeFileSync(join(directory, `sock/master_event_${end}.ipc`), "");
  bus.emit("web", "created", {});
  await bus.close();
  expect(warnings).toEqual([]);
});

test("a listing announces what came, went and changed, but nothing that a gap hides or that Salt knew", async () => {
  const { directory, context } = await setUp({
    "cache/active/acme/lab/old.p": "",
    "cache/active/acme/lab/gone.p": "",
  });
  const provider = { id: "lab", alias: "lab", driver: "acme" };
  const list = (nodes, isComplete = true) =>
    announceChanges(context, [{ provider, nodes: new Map(Object.entries(nodes)), isComplete }], ["uptime"]);
  const first = { old: { size: 1 }, web: { size: 1, uptime: 5 } };
  // With no master to hear it, this is told again.
  await list(first);
  const events = await listen(directory);
  await list(first);
  expect(events.splice(0)).toMatchObject([
    {
      tag: "salt/cloud/gone/cache_node_missing",
      event: "cached node missing from provider",
      "missing node": "gone",
    },
    { tag: "salt/cloud/web/cache_node_new", event: "new node found", new_data: { size: 1 } },
  ]);

  await list({ web: { size: 1, uptime: 9 } }, false);
  expect(events).toEqual([]);
  await list({ web: { size: 2 } });
  expect(events).toMatchObject([
    { tag: "salt/cloud/old/cache_node_missing" },
    { tag: "salt/cloud/web/cache_node_diff", new_data: { size: 2 }, cache_data: { size: 1 } },
  ]);
});
