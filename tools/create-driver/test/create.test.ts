import { existsSync, readdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { scratch, writeFiles } from "@spindrift/lab/scratch";
import { expect, test } from "vitest";
import { createDriver, refusal } from "../src/create.ts";
import { ADDED, addedFiles, blocksOf, GUIDE, made } from "./support.ts";

const sourceOf = ({ folder, read }) =>
  readdirSync(join(folder, "src"), { recursive: true })
    .filter((path) => path.endsWith(".ts"))
    .map((path) => read(`src/${path}`))
    .join("");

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

test("a new driver's source is at most 120 lines, as the linter formats the example", () => {
  const source = sourceOf(made("nimbus"));
  expect(source).toContain("export const machines");
  expect(source).not.toContain("biome-ignore");
  expect(source.match(/\n/g).length).toBeLessThanOrEqual(120);
});

test("each piece of code in the guide is a piece of the new driver", () => {
  const driver = made("nimbus");
  const flat = (code) => code.replace(/\s+/g, " ").trim();
  const blocks = blocksOf(driver.read(GUIDE)).filter((code) => !ADDED.test(code));
  expect(blocks.length).toBeGreaterThan(3);
  for (const code of blocks) expect(flat(sourceOf(driver))).toContain(flat(code));
});

test("the files that the guide has its reader add give the driver a function", async () => {
  const { folder, read } = made("nimbus");
  writeFiles(folder, addedFiles(read));
  const { default: driver } = await import(join(folder, "src/index.ts"));
  expect(Object.keys(driver.functions)).toEqual(["nimbus.quota"]);
});

test.each([GUIDE, "docs/testkit.md"])("each link in a new driver's %s can be followed there", (page) => {
  const { folder, read } = made("nimbus");
  const links = [...read(page).matchAll(/\]\((?!https:)([^)#]+)/g)].map(([, link]) => link);
  expect(links.filter((link) => !existsSync(join(folder, dirname(page), link)))).toEqual([]);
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
