import { readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { proxmoxProject } from "./support.ts";

test("the key that salt-cloud accepted goes with its machine after --adopt, and a near name's stays", async () => {
  const { sim, run, directory } = await proxmoxProject({
    cloud: "pki_dir: pki\nsock_dir: sockets\ncachedir: cache\n",
    "pki/minions/web": "its key",
    "pki/minions/web.example.test": "another's key",
    map: "small: [web]",
  });
  sim.addGuest({ name: "web", node: "pve1", config: { cores: 2 } });
  expect((await run("apply", "map", "-y", "--adopt")).stdout).toContain("1 updated");
  expect((await run("destroy", "web", "-y")).code).toBe(0);
  expect(readdirSync(join(directory, "pki/minions"))).toEqual(["web.example.test"]);
});
