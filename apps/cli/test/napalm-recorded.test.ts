import { join } from "node:path";
import { recordedCases, startEos, startIos, startJunos } from "@spindrift/device-sim";
import { describeWith, pythonTool, testData } from "@spindrift/lab/needs";
import { scratch } from "@spindrift/lab/scratch";
import { expect, onTestFinished, test } from "vitest";
import { project, proxyOf } from "./support.ts";

const python = pythonTool("napalm");
const data = testData("napalm");
const START = { eos: startEos, junos: startJunos, ios: startIos };

/** The cases whose expected result no real connection can give, with the reason and the fields that it affects. */
const DIFFERENT = {
  "junos-get_bgp_neighbors_detail-normal": {
    reason:
      "The recording has an XML namespace on bgp-option-information. A real connection strips it and NAPALM's " +
      "test double does not, so the expected result has defaults in place of the recorded values.",
    fields: [
      "configured_holdtime",
      "export_policy",
      "import_policy",
      "local_address_configured",
      "multipath",
      "remove_private_as",
    ],
  },
};

function wanted({ id, expected }) {
  const excused = DIFFERENT[id]?.fields ?? [];
  return JSON.parse(JSON.stringify(expected), (key, value) => {
    if (excused.includes(key)) return expect.toSatisfy((actual) => actual !== undefined && actual !== value);
    return value === "..." ? expect.anything() : value;
  });
}

/** A config directory whose pillar has one replaying device for each case, under the case's id. */
async function replaying(cases) {
  const top = {};
  const files = { master: JSON.stringify({ pillar_roots: { base: ["pillar"] } }) };
  for (const { id, vendor, options } of cases) {
    const device = await START[vendor](options);
    onTestFinished(device.close);
    const name = id.replaceAll(".", "_");
    top[id] = [name];
    files[`pillar/${name}.sls`] = JSON.stringify({ proxy: device.proxy });
  }
  return project(
    { ...files, "pillar/top.sls": JSON.stringify({ base: top }) },
    { SPINDRIFT_PYTHON: python.path, SPINDRIFT_RUNTIME_DIR: join(scratch(), "run") },
  );
}

describeWith([python, data], "NAPALM's recorded cases", () => {
  test("give the recorded results through spindrift call", { timeout: 300_000 }, async () => {
    const cases = recordedCases(data.path);
    expect(cases.length).toBeGreaterThanOrEqual(200);
    const byCall = new Map();
    for (const recorded of cases) {
      const keywords = Object.entries(recorded.kwargs).map(([key, value]) => `${key}=${value}`);
      const call = [recorded.method, ...keywords].join(" ");
      byCall.set(call, [...(byCall.get(call) ?? []), recorded]);
    }

    const site = await replaying(cases);
    // Without a proxy, each call would spend seconds importing NAPALM.
    const proxy = await proxyOf(site);
    expect(proxy.output.stderr).toContain("Listening on");

    for (const [call, alike] of byCall) {
      const ids = alike.map(({ id }) => id).join(",");
      const words = ["call", "-L", ids, "napalm.call", ...call.split(" "), "--out", "json"];
      const { code, stdout, stderr, json } = await site.run(...words);
      expect(code, stderr + stdout).toBe(0);
      const results = json();
      for (const recorded of alike) {
        expect
          .soft(results[recorded.id], recorded.id)
          .toEqual({ out: wanted(recorded), result: true, comment: "" });
      }
    }
  });
});
