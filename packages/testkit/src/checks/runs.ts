import assert from "node:assert/strict";
import type { Outcome } from "@spindrift/engine";
import type { Bench } from "../bench.ts";
import { assertKind, type Check, hasMachines } from "../check.ts";
import { openEngine } from "../engine.ts";

function assertAll(what: string, status: string, { results }: Outcome): void {
  const others = results.filter((result) => result.status !== status);
  const told = others.map(
    ({ name, status, message, changes }) => `${name}: ${status} ${message ?? JSON.stringify(changes)}`,
  );
  assert(
    results.length > 0 && others.length === 0,
    `${what} must end ${status}, but gave ${told.join("; ")}`,
  );
}

async function openMap(bench: Bench, names: readonly string[]) {
  const { engine, write } = await openEngine(bench, bench.facility("profile")(bench.lab));
  return { engine, source: { map: await write("map", JSON.stringify({ kit: names })) } };
}

export const runChecks: readonly Check[] = [
  {
    id: "runs",
    title:
      "through the engine, a plan writes nothing, an apply makes the map and a second one writes nothing",
    needs: ["profile"],
    applies: hasMachines,
    async run(bench) {
      const names = [bench.newName(), bench.newName()];
      const { engine, source } = await openMap(bench, names);
      const plan = await bench.writesNothing("A plan", () => engine.plan(source));
      assertAll("An apply", "done", await engine.apply(plan));

      const { engine: later } = await openMap(bench, names);
      const again = await bench.writesNothing("A second apply", async () =>
        later.apply(await later.plan(source)),
      );
      assertAll("A second apply", "unchanged", again);
      const removal = await bench.writesNothing("A destroy's plan", () => later.planDestroy(source));
      assertAll("A destroy", "done", await later.apply(removal));
      assert.deepEqual(await later.query({ names }), { machines: [], gaps: [] });
    },
  },
  {
    id: "lost-reply",
    title: "a create whose reply is lost makes one machine, and does not claim to have failed",
    needs: ["profile", "loseCreateReply"],
    applies: hasMachines,
    async run(bench) {
      const link = await bench.connect();
      const name = bench.newName();
      const [outcome] = await bench.during(bench.facility("loseCreateReply")(bench.lab), () =>
        Promise.allSettled([link.create(name)]),
      );
      if (outcome.status === "rejected") assertKind("A lost reply", outcome.reason, "outcome-unknown");
      assert.equal((await link.named(name)).length, 1, "A lost reply must leave exactly one machine");
    },
  },
];
