import { afterAll, expect, test } from "vitest";
import { openEngine, readPages, regenerate } from "../src/pages.ts";

const engine = await openEngine();
afterAll(() => engine.close());

test("the docs are up to date: `npm run docs --prefix tools/docs` makes them so", async () => {
  for (const { path, written, wanted } of await readPages(engine)) expect(written, path).toBe(wanted);
});

test("every setting that has an effect is on its driver's page, or on the deploy page", async () => {
  const pages = new Map((await readPages(engine)).map(({ path, written }) => [path, written]));
  for (const driver of ["proxmox", "ec2", "azure", "libvirt", "saltify"]) {
    for (const [part, settings] of Object.entries((await engine.describeDriver(driver)).settings)) {
      const page = pages.get(`docs/${part === "deploy" ? part : driver}.md`);
      const names = settings.filter(({ retired }) => !retired).flatMap(({ names }) => names);
      expect(names.filter((name) => !page.includes(`\`${name}\``))).toEqual([]);
    }
  }
});

test("only what is between the markers is replaced, and numbered keys are one range", async () => {
  const page =
    "before\n<!-- generated: settings proxmox machine -->\nstale row\n<!-- end generated -->\nafter\n";
  const fresh = await regenerate(engine, page);
  expect(fresh).toMatch(/^before\n<!--.*`net0\.\.net31`.*-->\nafter\n$/s);
  expect(fresh).not.toMatch(/stale row|`net1`/);
});
