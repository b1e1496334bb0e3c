import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { scratch } from "@spindrift/lab/scratch";
import { publishedPackages, ROOT, tarballName } from "@spindrift/release/workspace";
import { expect, test } from "vitest";
import { createDriver, refusal } from "../src/create.ts";

// `npm run test:install` installs, builds and tests a new driver for real.
function made(name) {
  const tarballs = scratch(
    Object.fromEntries(publishedPackages().map(({ manifest }) => [tarballName(manifest), ""])),
  );
  const folder = join(scratch(), "new");
  createDriver(name, folder, tarballs);
  return { folder, read: (path) => readFileSync(join(folder, path), "utf8") };
}

test("a new driver has its own name, and takes each of our packages from a file", () => {
  const { folder, read } = made("my-cloud");
  const { name, dependencies, devDependencies } = JSON.parse(read("package.json"));
  expect(name).toBe("spindrift-driver-my-cloud");
  expect(read("src/index.ts")).toContain('name: "my-cloud"');
  const ours = Object.entries({ ...dependencies, ...devDependencies }).filter(([name]) =>
    name.startsWith("@spindrift/"),
  );
  expect(ours.map(([name]) => name.split("/")[1]).sort()).toEqual([
    "config",
    "core",
    "engine",
    "http",
    "jinja",
    "testkit",
  ]);
  expect(ours.map(([, range]) => range).sort()).toEqual(
    readdirSync(join(folder, "vendor")).map((file) => `file:vendor/${file}`),
  );
});

test("each piece of code in the guide is a piece of the new driver", () => {
  const { read } = made("nimbus");
  const flat = (code) => code.replace(/\s+/g, " ").trim();
  const source = flat(["index", "client", "machines"].map((file) => read(`src/${file}.ts`)).join("\n"));
  const blocks = [
    ...readFileSync(join(ROOT, "docs/writing-a-driver.md"), "utf8").matchAll(/^```ts\n(.*?)^```/gms),
  ];
  expect(blocks.length).toBeGreaterThan(3);
  for (const [, code] of blocks) expect(source).toContain(flat(code));
});

test.each(["", "My Cloud", "../up", 'a"b', "9lives", "ends-", "proxmox", "http"])(
  "%j is refused as a name",
  (name) => {
    expect(refusal(name, scratch())).toContain(`"${name}"`);
  },
);

test("only a new or empty folder is written to", () => {
  const used = scratch({ "notes.txt": "mine" });
  expect(refusal("nimbus", used)).toContain("already exists");
  expect(refusal("nimbus", join(used, "notes.txt"))).toContain("already exists");
  expect(refusal("nimbus", join(used, "new"))).toBeUndefined();
  expect(refusal("nimbus", scratch())).toBeUndefined();
});

test("a missing tarball leaves nothing behind", () => {
  const folder = join(scratch(), "new");
  expect(() => createDriver("nimbus", folder, scratch())).toThrow("npm run tarballs");
  expect(existsSync(folder)).toBe(false);
});
