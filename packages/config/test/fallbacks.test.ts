import { expect, test } from "vitest";
import { faultsIn } from "../src/index.ts";
import { load } from "./support.ts";

test.each([
  ["{{ salt.sdb.get('sdb://osenv/IMAGE')|default('ami-1', True) }}", "ami-1"],
  ["{{ salt['sdb.get']('sdb://osenv/IMAGE') or 'ami-1' }}", "ami-1"],
  ["{% set x = salt.sdb.get('sdb://osenv/IMAGE') | d('ami-1', boolean=true) %}{{ x }}", "ami-1"],
  ["{{ salt.sdb.get('sdb://osenv/SET') or 'ami-1' }}", "ami-2"],
  // Without True, Salt prints None.
  ["{{ salt.sdb.get('sdb://osenv/IMAGE') | default('ami-1') }}", /is not set/],
  ["{{ salt.sdb.get('sdb://gone/IMAGE') or 'ami-1' }}", /gone.yml does not exist/],
])("%s", async (print, expected) => {
  const cloud = "osenv: {driver: env}\ngone: {driver: yaml, files: [gone.yml]}";
  const { set } = await load({ cloud, map: `web:\n- a:\n    image: ${print}` }, { SET: "ami-2" });
  const { image } = set.machines[0].settings.values;
  if (typeof expected === "string") expect(image).toBe(expected);
  else expect(faultsIn(image)[0].message).toMatch(expected);
});

test("a map may name its renderers in the old way", async () => {
  expect((await load({ map: "#!yaml_jinja\nweb: [a{{ 1 + 1 }}]" })).names).toEqual(["a2"]);
});
