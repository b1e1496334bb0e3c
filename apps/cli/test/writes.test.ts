// Writes that must not reach a provider, seen from the driver's side.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { project } from "./support.ts";

/** It records every write. It has the machine "web", and a disk that a create of "db" left behind. */
const DRIVER = `import { appendFileSync, readFileSync } from "node:fs";
import * as z from ${JSON.stringify(import.meta.resolve("zod"))};
import { DriverError } from ${JSON.stringify(join(import.meta.dirname, "../../../packages/core/dist/index.js"))};
const log = new URL("writes", import.meta.url);
const write = (name) => appendFileSync(log, name + "\\n");
const refuse = (name) => async () => { write(name); throw new Error("unexpected"); };
const web = { name: "web", scope: "s", id: "1", incarnation: "", state: "running", status: "up", size: "", image: "",
  privateIps: [], publicIps: [], details: {} };
const disk = { kind: "disk", id: "d1", mark: "spindrift/1 name=db phase=pending" };
export default {
  contract: 1, name: "toy",
  settings: z.object({ gap: z.string().optional() }),
  connect: (settings) => settings,
  machines: {
    spec: z.object({}),
    list: async ({ gap }) => ({ machines: [web], gaps: gap ? [{ reason: gap }] : [] }),
    read: async () => web,
    create: refuse("create"), mark: refuse("mark"), destroy: refuse("destroy"),
    leftovers: async () => (readFileSync(log, "utf8").includes("discard") ? [] : [disk]),
    discard: async () => write("discard"),
    async power(_, { action }) {
      const isFirst = readFileSync(log, "utf8") === "";
      write(action);
      if (isFirst) throw new DriverError("outcome-unknown", "the reply was lost");
      return { ...web, state: action === "stop" ? "stopped" : "running" };
    },
    actions: {
      paint: { doc: "", args: z.object({}), readOnly: false, run: async () => { write("paint"); return true; } },
    },
  },
};`;

function site({ main = "", provider = {} } = {}) {
  const { run, directory } = project({
    cloud: `drivers: {toy: ./toy.mjs}\ndeploy: False\n${main}`,
    "cloud.providers": JSON.stringify({ here: { driver: "toy", ...provider } }),
    "cloud.profiles": "small: {provider: here}",
    map: "small: [db]",
    "toy.mjs": DRIVER,
    writes: "",
  });
  const writes = () => readFileSync(join(directory, "writes"), "utf8").split("\n").filter(Boolean);
  return { run: (line) => run(...line.split(" ")), writes };
}

test.each(["paint", "stop", "reboot"])("cloud -a %s writes nothing in test mode", async (action) => {
  const { run, writes } = site({ main: "test: True" });
  const { code, stderr } = await run(`cloud -ya ${action} web`);
  expect(writes()).toEqual([]);
  expect([code, stderr]).toEqual([1, expect.stringContaining("test mode")]);
});

test.each(["reboot web", "cloud -ya reboot web"])(
  "%s is not sent again when its reply is lost",
  async (line) => {
    const { run, writes } = site();
    const { code, stdout } = await run(line);
    expect(writes()).toEqual(["reboot"]);
    expect([code, stdout]).toEqual([1, expect.stringContaining("the reply was lost")]);
  },
);

test("a stop whose reply is lost is sent again", async () => {
  const { run, writes } = site();
  expect([(await run("stop web")).code, writes()]).toEqual([0, ["stop", "stop"]]);
});

test("leftovers are discarded, unless a gap in the listing may hide a machine that uses them", async () => {
  const partial = site({ provider: { gap: "node 2 is down" } });
  for (const line of ["destroy db -y", "destroy -m map -y", "destroy -m map -y --allow-partial"]) {
    expect((await partial.run(line)).stderr).toContain("node 2 is down");
    expect(partial.writes()).toEqual([]);
  }

  const whole = site();
  expect([(await whole.run("destroy -m map -y")).code, whole.writes()]).toEqual([0, ["discard"]]);
});

test.each([
  ["destroy", 2],
  ["cloud -d", 64],
])("%s takes an argument with two values for a mistake in its usage", async (command, code) => {
  const { run, writes } = site();
  const ran = await run(`${command} -y web disks=True disks=False`);
  expect([ran.code, writes()]).toEqual([code, []]);
  expect(ran.stderr).toMatch(/error: disks is given twice.*once for each\n$/);
});
