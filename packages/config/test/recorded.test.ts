import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describeWith, testData } from "@spindrift/lab/needs";
import { expect, test } from "vitest";
import { describeConfig, loadConfig, loadMap } from "../src/index.ts";

const cases = testData("salt-config");

async function run(name: string) {
  const directory = join(cases.path, name);
  const config = await loadConfig({ directory, env: {} });
  const set = await loadMap(config, join(directory, "map"));
  const errors = [...config.problems, ...set.problems].filter(({ severity }) => severity === "error");
  return { shown: describeConfig(config, set, { showSecrets: false }), errors };
}

describeWith([cases], "cases recorded from Salt 3006", () => {
  const names = readdirSync(cases.path).filter((name) => !name.includes("."));

  test.each(names)("%s", async (name) => {
    const expected = JSON.parse(readFileSync(join(cases.path, name, "expected.json"), "utf8"));
    const { shown, errors } = await run(name);
    const actual = JSON.parse(JSON.stringify(shown));
    // A case lists only the settings that it is about.
    for (const [machine, { settings }] of Object.entries<{ settings: object }>(actual.machines)) {
      const listed = expected.machines[machine]?.settings ?? {};
      actual.machines[machine].settings = Object.fromEntries(
        Object.entries(settings).filter(([key]) => key in listed),
      );
    }
    expect(actual).toEqual(expected);
    if (name !== "dangling-references") expect(errors).toEqual([]);
  });

  test("each dangling reference has its problem", async () => {
    const { errors } = await run("dangling-references");
    expect(
      errors.map(({ subject, key }) => (subject ? `${subject.kind} ${subject.name}` : `map ${key}`)).sort(),
    ).toEqual([
      "map orphan",
      "map unknown",
      "profile driverless",
      "profile no-parent",
      "profile orphan",
      "provider no-driver",
    ]);
    expect(errors.find(({ key }) => key === "orphan")?.message).toContain('there is no provider "nowhere"');
  });
});
