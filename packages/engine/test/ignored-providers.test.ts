import { describeError } from "@spindrift/core";
import { expect, test } from "vitest";
import { actions, createWorld, PROFILES, PROVIDERS } from "./world.ts";

const NEIGHBOURS = `
ocean: {driver: digital_ocean, personal_access_token: "sdb://nowhere/token"}
google: {driver: gce}
`;
const THEIR_PROFILES = `
bare: {image: ubuntu}
droplet: {extends: bare, provider: ocean, password: "sdb://nowhere/password"}
large: {extends: droplet}
`;

const worldWith = (cloud, { providers = NEIGHBOURS, profiles = THEIR_PROFILES, map = "web: [web1]" } = {}) =>
  createWorld({
    map,
    files: { cloud, "cloud.providers": PROVIDERS + providers, "cloud.profiles": PROFILES + profiles },
  });

test("the line that a gap offers names every provider that has no driver, and silences them all", async () => {
  const world = worldWith("ignore_providers: two");
  const { gaps } = await (await world.open()).query();
  const lines = gaps.map(({ reason }) => /`(ignore_providers: .*?)`/.exec(reason)?.[1]);
  expect(lines).toEqual(Array(2).fill("ignore_providers: [two, ocean, google]"));
  expect(JSON.stringify(gaps)).not.toContain("spindrift-driver");

  world.write({ cloud: lines[0] });
  const engine = await world.open();
  expect(await engine.query()).toEqual({ machines: [], gaps: [] });
  // This engine has no deployer for the profile "salted".
  expect((await engine.check()).findings.map(({ key }) => key)).toEqual(["deploy"]);
  expect([...engine.config.profiles.keys()]).toEqual(["web", "salted"]);
  expect(actions(await world.plan({ stack: "shop", prune: true }))).toEqual({ web1: "create" });
});

test("a slip in a driver's name is corrected, not ignored", async () => {
  const world = worldWith("", { providers: "lab: {driver: proxmx}", profiles: "" });
  expect((await (await world.open()).query()).gaps[0].reason).toMatch(/Did you mean "proxmox"\?$/);
});

test("one driver of an alias can be left out alone", async () => {
  const providers = "both: [{driver: gce}, {driver: memory, account: main, password: main-password}]";
  const profiles = "first: {provider: both}\nsecond: {provider: 'both:memory', image: debian, deploy: False}";
  const world = worldWith("", { providers, profiles });
  expect((await (await world.open()).query()).gaps[0].reason).toContain('ignore_providers: ["both:gce"]');
  world.write({ cloud: 'ignore_providers: ["both:gce"]', map: "second: [a]" });
  expect(actions(await world.plan())).toEqual({ a: "create" });
  expect((await world.open()).config.profiles.has("first")).toBe(false);
});

test("what stays still inherits from what is left out", async () => {
  const providers = "old: {driver: memory, account: main, password: main-password}\nnew: {extends: old}";
  const profiles =
    "base: {provider: old, image: debian, deploy: False}\nheir: {extends: base, provider: new}";
  const world = worldWith("ignore_providers: [old]", { providers, profiles, map: "heir: [a]" });
  await world.apply();
  expect(world.server("a").image).toBe("debian");
});

test.each([
  ["large: [a]", 'the profile "large" uses "ocean", which is left out by ignore_providers'],
  ["web: [{a: {provider: google}}]", 'the provider "google" is left out by ignore_providers'],
])("the map %s is refused with the cause", async (map, cause) => {
  const world = worldWith("ignore_providers: ocean, google", { map });
  expect(await world.plan().catch(describeError)).toContain(cause);
});

test("a machine at a provider that is left out is neither pruned nor called absent", async () => {
  const world = worldWith("", { providers: "", profiles: "", map: "web: [web1]\nfar: [far1]" });
  await world.apply({ stack: "shop" });
  world.write({ cloud: "ignore_providers: [two]", map: "web: [web1]" });
  await world.apply({ stack: "shop", prune: true });
  expect(world.names("other")).toEqual(["far1"]);

  const { plan } = await world.prepareDestroy(["far1", "two:far1", "one:far1"]);
  expect(plan.steps.map(({ action, reason }) => `${action}: ${reason}`)).toEqual([
    expect.stringMatching(/^blocked: not found, but it may exist: .* two, which was not asked/),
    expect.stringMatching(/^blocked: not looked for, since the provider "two" is left out/),
    "none: does not exist",
  ]);
});

test.each([
  ["[ocaen]", "warning", 'Did you mean "ocean"?'],
  ["[gce]", "warning", "That is a driver. Name its providers: google."],
  ["{ocean: True}", "error", "Write `ignore_providers: [ALIAS, ALIAS]`."],
])("ignore_providers: %s is reported", async (value, severity, hint) => {
  const { config } = await worldWith(`ignore_providers: ${value}`).open();
  expect(config.problems.filter(({ key }) => key === "ignore_providers")).toMatchObject([{ severity, hint }]);
});
