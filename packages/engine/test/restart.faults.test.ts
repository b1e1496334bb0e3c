import { expect, test } from "vitest";
import { createWorld, failure } from "./world.ts";

test("a stop that takes effect and then fails does not leave the machine down", async () => {
  const world = createWorld();
  await world.apply();
  world.write({ map: "web: [{web1: {size: large}}]" });
  const restore = world.cloud.intercept(async ({ op }, proceed) => {
    const result = await proceed();
    if (op !== "power") return result;
    restore();
    throw failure("fatal", "the reply was unreadable");
  });
  const { results } = await world.apply({ restart: true });
  expect(results).toMatchObject([{ status: "failed", message: "the reply was unreadable" }]);
  expect((await (await world.open()).show("web1")).state).toBe("running");
  // The stop might equally have been still under way, so the next run must know to start it.
  expect(world.server("web1").mark).toContain("restart=1");
});
