import { readFileSync } from "node:fs";
import { join } from "node:path";
import { loadConfig, loadMap, parseYaml, renderTemplate } from "@spindrift/config";
import { Ajv } from "ajv";
import { afterAll, expect, test } from "vitest";
import { openEngine, ROOT } from "../src/pages.ts";

const engine = await openEngine();
afterAll(() => engine.close());

const ajv = new Ajv({ allowUnionTypes: true, strictTypes: false, code: { optimize: false } });
const validators = new Map();

/** Ajv's complaints about a file's contents. */
async function faults(driver, kind, data) {
  const key = `${driver} ${kind}`;
  if (!validators.has(key))
    validators.set(key, ajv.compile((await engine.describeDriver(driver)).schemas[kind]));
  const validate = validators.get(key);
  return validate(data) ? "" : ajv.errorsText(validate.errors);
}

test.each(["proxmox", "hybrid"])("the editor schemas accept examples/%s", async (name) => {
  const directory = join(ROOT, "examples", name);
  const config = await loadConfig({ directory, env: {} });
  expect(config.profiles.size).toBeGreaterThan(1);
  for (const { id, driver, settings } of config.providers.values()) {
    expect(await faults(driver, "providers", { [id]: settings.values })).toBe("");
  }
  for (const { name, provider, settings } of config.profiles.values()) {
    expect(await faults(provider.driver, "profiles", { [name]: settings.values })).toBe("");
  }
  expect((await loadMap(config, join(directory, "map"))).machines).not.toEqual([]);
  const source = readFileSync(join(directory, "map"), "utf8");
  for (const [profile, entries] of Object.entries(
    parseYaml(await renderTemplate(config, { source, name: "map" }), "map"),
  )) {
    expect(await faults(config.profiles.get(profile).provider.driver, "map", { [profile]: entries })).toBe(
      "",
    );
  }
});

test.each(["proxmox", "ec2", "azure", "libvirt"])(
  "they accept the providers and profiles in docs/%s.md",
  async (driver) => {
    const page = readFileSync(join(ROOT, "docs", `${driver}.md`), "utf8");
    const blocks = [...page.matchAll(/```yaml\n(.*?)```/gs)]
      .flatMap(([, text]) => Object.values(parseYaml(text, "page")))
      .filter((block) => block?.driver || block?.provider);
    expect(blocks.length).toBeGreaterThan(1);
    for (const block of blocks)
      expect(await faults(driver, block.driver ? "providers" : "profiles", { block })).toBe("");
  },
);

test.each([
  ["proxmox", { tags: "one", net7: "virtio", vmid: "sdb://env/ID", clone_from: null, start_action: false }],
  ["azure", { location: "West Europe", volumes: ["data"], minion: { master: ["a", "b"] } }],
])("they accept all that %s does: %j", async (driver, profile) => {
  expect(await faults(driver, "profiles", { profile })).toBe("");
});

test("a device's schema checks its proxy mapping, and leaves the rest of its pillar alone", async () => {
  const proxy = { proxytype: "napalm", driver: "eos", optional_args: { port: 443, list: [1] } };
  expect(await faults("napalm-proxy", "pillar", { proxy, ntp: [] })).toBe("");
  expect(await faults("napalm-proxy", "pillar", { proxy: { hots: "r1" } })).toContain("additional");
});

test.each([
  [{ corse: 2 }, "additional properties"],
  [{ technology: "xen" }, "allowed values"],
  [{ vmid: "many" }, "vmid"],
  [{ net7: { model: "virtio" } }, "net7"],
])("they refuse %j", async (settings, complaint) => {
  expect(await faults("proxmox", "profiles", { settings })).toContain(complaint);
  expect(await faults("proxmox", "map", { small: [{ web: settings }] })).toContain(complaint);
});
