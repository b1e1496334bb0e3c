import { parseArguments } from "@spindrift/config";
import { DriverError, defineDriver, flag, integer, secret, text } from "@spindrift/core";
import { scratch } from "@spindrift/lab/scratch";
import { onTestFinished } from "vitest";
import * as z from "zod";
import { createEngine } from "../../src/index.ts";

export const ROOTS = "file_roots: {base: [salt]}\npillar_roots: {base: [pillar]}\n";

/** Hosts that hold named boxes. `log` has every exchange with them. */
export function boxDriver() {
  const world = { log: [], boxes: new Map(), hold: async (_id, _signal) => undefined };
  async function send({ id, down }, what, signal) {
    if (down) throw new DriverError("passing", "connection refused");
    world.log.push(`${id} ${what}`);
    await world.hold(id, signal);
  }
  const fn = (args, readOnly, run) => ({ doc: "Use a box.", args: z.object(args), readOnly, run });
  const driver = defineDriver({
    contract: 1,
    name: "box",
    settings: z.object({ down: flag.default(false), rack: text.default("r1"), pin: secret(text.optional()) }),
    connect(settings, { target }) {
      world.log.push(`${target} connect`);
      return { ...settings, id: target };
    },
    ping: (client, { signal }) => send(client, "ping", signal),
    grains: (client, { signal }) => send(client, "grains", signal).then(() => ({ rack: client.rack })),
    functions: {
      "box.echo": fn(
        { word: text.describe("What to say"), times: integer.default(1) },
        true,
        async ({ id }, { args }) => `${id} ${args.word.repeat(args.times)}`,
      ),
      "box.wipe": fn({}, false, (client, { signal }) => send(client, "write", signal).then(() => true)),
      "box.sulk": fn({}, true, async () => ({ result: false, comment: "no" })),
      "box.render": fn({ source: text }, true, async (_, { args, target }) =>
        target.render(await target.readFile(args.source), { rack: await target.option("rack") }),
      ),
    },
    states: {
      "box.filled": {
        doc: "Keep a box filled.",
        args: z.object({ content: text.default(""), broken: flag.default(false) }),
        async read(client, { name, args, signal }) {
          await send(client, `read ${name}`, signal);
          if (args.broken) throw new DriverError("fatal", "It broke");
          return world.boxes.get(`${client.id}/${name}`) ?? "";
        },
        diff: ({ args, current }) =>
          current === args.content
            ? { pending: false, comment: "Already so", changes: {} }
            : { pending: true, comment: "Would fill", changes: { new: args.content } },
        async apply(client, { name, args, signal }) {
          await send(client, `write ${name}`, signal);
          world.boxes.set(`${client.id}/${name}`, args.content);
          return { comment: "Filled", changes: { new: args.content } };
        },
      },
    },
  });
  return { driver, world };
}

/** An engine with the box hosts `a` and `b`, unless `files` has other providers. */
export async function setUp(files = {}, { drivers = {}, ...options } = {}) {
  const { driver, world } = boxDriver();
  const providers = "a: {driver: box}\nb: {driver: box, rack: r2}\n";
  const directory = scratch({ master: ROOTS, "cloud.providers": providers, ...files });
  const events = [];
  const engine = await createEngine({
    directory,
    drivers: { box: driver, ...drivers },
    onEvent: (event) => events.push(event),
    ...options,
  });
  onTestFinished(() => engine.close());
  const call = (target, [name, ...words], more = {}) =>
    engine.call(typeof target === "string" ? { target } : target, name, parseArguments(words), more);
  const one = async (words, more = {}) => (await call("a", words, more)).results[0];
  const writes = () => world.log.filter((line) => line.includes(" write"));
  return { engine, directory, world, events, call, one, writes };
}

export const untilAborted = (signal) =>
  new Promise((_, reject) => signal.addEventListener("abort", () => reject(signal.reason)));
