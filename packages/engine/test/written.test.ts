import { parseArguments } from "@spindrift/config";
import { anyMapping, flag, integer, membersOf, oneOrMany, parseAsWritten, text } from "@spindrift/core";
import { describe, expect, test } from "vitest";
import * as z from "zod";
import { setUp } from "./call/support.ts";
import { createWorld, work } from "./world.ts";

const NUMBERS = [
  "2.0",
  "1.10",
  "1e3",
  "1.0e+3",
  "010",
  "+010",
  "0x1f",
  "1_000",
  "12:30",
  "-0",
  ".5",
  "0.0000001",
];
const OTHERS = ["9007199254740993", "100000000000000000000", "2024-01-02", "2024-01-02T03:04:05Z", ".inf"];
const parse = (shape, ...words) => parseAsWritten(z.object(shape), parseArguments(words).named);

describe("where a schema wants text", () => {
  test.each([...NUMBERS, ...OTHERS])("%s arrives as written, at any depth", (written) => {
    const shape = {
      top: text,
      one: oneOrMany(text),
      deep: z.array(z.union([flag, z.object({ env: z.record(z.string(), text.nullable()) })])),
    };
    const words = [`top=${written}`, `one=${written}`, `deep=[yes, {env: {${written}: x, v: ${written}}}]`];
    expect(parse(shape, ...words).data).toEqual({
      top: written,
      one: [written],
      deep: [true, { env: { [written]: "x", v: written } }],
    });
  });

  test("the same number is a number for the key beside it", () => {
    const shape = { a: text, b: integer, c: z.number(), d: z.coerce.number(), e: z.union([integer, text]) };
    expect(
      parse({ ...shape, f: text, g: integer }, ...[..."abcde"].map((key) => `${key}=2.0`), "f=2", "g=+010")
        .data,
    ).toEqual({ a: "2.0", b: 2, c: 2, d: 2, e: 2, f: "2", g: 8 });
  });

  test("a rule judges what was written", () => {
    const version = text.pipe(z.string().regex(/^\d+\.\d+$/));
    expect(parse({ a: version, b: version }, "a=2.0", "b=3.0").data).toEqual({ a: "2.0", b: "3.0" });
    expect(parse({ a: text.pipe(z.string().max(1)) }, "a=2.0").success).toBe(false);
  });

  test("yes is refused, or kept where a boolean would be spelt out", () => {
    expect(parse({ a: text }, "a=yes").error?.issues[0]?.message).toContain("in quotes");
    const spelt = z.union([text, z.boolean().transform((on) => (on ? "True" : "False"))]);
    const coded = z.union([text, z.boolean().transform((on) => (on ? "1" : "0"))]);
    expect(parse({ a: spelt, b: spelt, c: coded, d: flag }, "a=no", "b=true", "c=yes", "d=off").data).toEqual(
      {
        a: "no",
        b: "True",
        c: "1",
        d: false,
      },
    );
  });

  test("what a schema hands on keeps its types", () => {
    const { named } = parseArguments(["grains={010: 2.0, on: yes}", "ver=2.0"]);
    const data = parseAsWritten(z.looseObject({ grains: anyMapping }), named).data;
    expect(membersOf(data.grains)).toMatchObject([
      { key: 10, value: 2, float: true },
      { key: true, value: true },
    ]);
    expect(membersOf(data)[1]).toMatchObject({ key: "ver", value: 2, float: true });
  });
});

test("a map's values reach the provider as written, and plan clean", async () => {
  const written = [...NUMBERS, ...OTHERS];
  const tags = written.map((value, index) => `t${index}: ${value}`).join(", ");
  const world = createWorld({ map: `web: [{web1: {tags: {${tags}}}}]` });
  await world.apply();
  expect(JSON.stringify(world.servers())).toContain(
    JSON.stringify(Object.fromEntries(written.map((value, index) => [`t${index}`, value]))),
  );
  expect(work(await world.plan())).toEqual([]);
});

test("arguments and results keep their spelling on the way to a site and back", async () => {
  const { engine } = await setUp({
    "cloud.providers": "a: {driver: box, site: ams}",
    "pillar/top.sls": "base: {a: [a]}",
    "pillar/a.sls": "pods: {10: 2.0}",
  });
  const { signal } = new AbortController();
  const asJson = (value) => JSON.parse(JSON.stringify(value));
  const site = engine.sites.open("ams");
  const planner = engine.sites.planner({ ask: (_, inquiry) => site.answer(inquiry, signal) });
  async function call(name, word) {
    const rollout = asJson(await planner.rolloutOfCall({ target: "a" }, name, parseArguments([word])));
    const follower = engine.sites.followCall(rollout);
    follower.ended(asJson(await site.carryOut({ header: rollout.header, task: rollout.tasks[0] }, signal)));
    return follower.outcome(false).results[0].result;
  }
  expect(await call("box.echo", "1.10")).toBe("a 1.10");
  expect(membersOf(await call("pillar.get", "pods"))).toMatchObject([{ key: 10, value: 2, float: true }]);
});

test("a provider's setting, an argument and a state's argument arrive as written", async () => {
  const { one, world } = await setUp({
    "cloud.providers": "a: {driver: box, rack: 1.10}",
    "salt/s.sls": "x: {box.filled: [content: 2.0]}",
  });
  expect((await one(["grains.get", "rack"])).result).toBe("1.10");
  expect((await one(["box.echo", "010", "times=2.0"])).result).toBe("a 010010");
  expect((await one(["box.echo", "word=&co ltd"])).result).toBe("a &co ltd");
  await one(["state.apply", "s"]);
  await one(["state.single", "box.filled", "y", "content=0x1f"]);
  expect(Object.fromEntries(world.boxes)).toEqual({ "a/x": "2.0", "a/y": "0x1f" });
});
