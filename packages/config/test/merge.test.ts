import { isJsonObject, type Json, type JsonObject } from "@spindrift/core";
import fc from "fast-check";
import { expect, test } from "vitest";
import { deepMerge, dumpYaml, machinesFromProfile } from "../src/index.ts";
import { load } from "./support.ts";

// Few keys, so that the layers collide.
const { settings } = fc.letrec<{ settings: JsonObject; value: Json }>((tie) => ({
  settings: fc
    .array(fc.tuple(fc.constantFrom("a", "b", "__proto__"), tie("value")), { maxLength: 3 })
    .map(Object.fromEntries),
  value: fc.oneof(
    { maxDepth: 3 },
    fc.nat(9),
    fc.constant(null),
    fc.array(fc.nat(3), { maxLength: 2 }),
    tie("settings"),
  ),
}));

function* leaves(value: Json, path: string[] = []): Generator<[string[], Json]> {
  if (!isJsonObject(value)) yield [path, value];
  else for (const [key, item] of Object.entries(value)) yield* leaves(item, [...path, key]);
}

function at(value: Json | undefined, [key, ...rest]: string[]): Json | undefined {
  if (key === undefined) return value;
  return isJsonObject(value) && Object.hasOwn(value, key) ? at(value[key], rest) : undefined;
}

test("the higher layer wins, the lower shows wherever the higher is silent, and nothing else appears", () => {
  fc.assert(
    fc.property(settings, settings, (lower, higher) => {
      const before = JSON.stringify([lower, higher]);
      const merged = deepMerge(lower, higher);
      for (const [path, value] of leaves(higher)) expect(at(merged, path)).toEqual(value);
      for (const [path, value] of leaves(lower)) {
        const covered = [...leaves(higher)].some(([over]) => over.every((key, i) => key === path[i]));
        if (!covered && at(higher, path) === undefined) expect(at(merged, path)).toEqual(value);
      }
      for (const [path, value] of leaves(merged))
        expect([at(lower, path), at(higher, path)]).toContainEqual(value);
      expect(deepMerge(merged, higher)).toEqual(merged);
      expect(JSON.stringify([lower, higher])).toBe(before);
    }),
    { seed: 1, numRuns: 300 },
  );
});

test("a machine's value comes from the highest level that sets it, and origin names that level", async () => {
  await fc.assert(
    fc.asyncProperty(settings, settings, settings, async (provider, profile, map) => {
      const { set } = await load({
        "cloud.providers": dumpYaml({ pve: { driver: "proxmox", x: provider } }),
        "cloud.profiles": dumpYaml({ web: { provider: "pve", x: profile } }),
        map: dumpYaml({ web: [{ web1: { x: map } }] }),
      });
      const merged = deepMerge(deepMerge(provider, profile), map);
      expect(set.machines[0]?.settings.values.x).toEqual(merged);
      for (const [path] of leaves(merged)) {
        const level = Object.entries({ map, profile, provider }).find(
          ([, layer]) => at(layer, path) !== undefined,
        );
        expect(set.machines[0]?.settings.origin(["x", ...path])?.level).toBe(level?.[0]);
      }
    }),
    { seed: 2, numRuns: 40 },
  );
}, 60_000);

test("the main file merges at the first level for a map, and deeply for a profile unless it is a .d file", async () => {
  const { config, values } = await load({
    cloud: "minion: {master: m, grains: {main: 1}}\nsize: null\nimage: i\nosenv: {driver: env}",
    "cloud.conf.d/a.conf": "grains: {top: 1, deep: {main: 1}}",
    master: "timeout: 5",
    "cloud.profiles": "web: {provider: pve, image: null, minion: {grains: {p: 1}}, grains: {deep: {p: 1}}}",
    map: "web: web1",
  });
  const common = { driver: "proxmox", provider: "pve", image: null, grains: { top: 1, deep: { p: 1 } } };
  expect(values).toEqual({ ...common, minion: { master: "m", grains: { p: 1 } } });
  expect(machinesFromProfile(config, "web", ["a"]).machines[0]?.settings.values).toEqual({
    ...common,
    minion: { master: "m", grains: { main: 1, p: 1 } },
  });
});

test("a map entry replaces each of minion.grains whole", async () => {
  const { values } = await load({
    "cloud.profiles":
      "web: {provider: pve, minion: {id: x, grains: {kept: 1, g: {p: 1}}}, grains: {g: {p: 1}}}",
    map: "web: [a: {minion: {grains: {g: {m: 1}}}, grains: {g: {m: 1}}}]",
  });
  expect(values?.minion).toEqual({ id: "x", grains: { kept: 1, g: { m: 1 } } });
  expect(values?.grains).toEqual({ g: { p: 1, m: 1 } });
});
