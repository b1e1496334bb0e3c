import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describeWith, repositoryRoot } from "@spindrift/lab/needs";
import { afterAll, beforeAll, expect, test } from "vitest";
import { moto, saltPython, startBoth } from "./cloud/both.ts";
import { DIFFERENCES } from "./cloud/differences.ts";
import { readRun, withoutInventions } from "./cloud/read.ts";

const FORMATS = ["json", "yaml", "nested"];
const SIDES = ["salt", "ours"];
const SHARED = "999999999999";
const { failure, mark, token, errors, sizes } = DIFFERENCES;

/** Commands that change nothing, so both programs run them on one account. */
const READS = [
  { args: "-Q", shows: "t3.micro" },
  { args: "-F", shows: "networkInterfaceSet" },
  { args: "-S", shows: "availabilityZone" },
  { args: "-f show_image aws image=ami-0a000000000000002", shows: "linux-2025" },
  { args: "--list-images all", shows: "linux-2024" },
  { args: "--list-locations aws", shows: "eu-west-1" },
  { args: "--list-providers", shows: "ec2" },
  { args: "--list-profiles ec2", shows: "large" },
  ...[
    { args: "--list-sizes ec2", shows: "cores", differs: [sizes] },
    { args: "-Q -m stray.map", shows: "Absent", differs: [errors, failure] },
    { args: "-f list_nodes_min ec2", shows: "running" },
    { args: "-ya show_instance web1", shows: "instanceState" },
    { args: "-ya get_tags web1 ghost", shows: "Not Found", differs: [failure] },
    { args: "-ya polish web1", shows: "Invalid Actions", differs: [failure] },
    { args: "-p small web1", shows: "already exists under aws:ec2" },
    { args: "-p nowhere web9", shows: "is not defined", differs: [failure] },
    { args: "-d ghost", shows: "No machines were found" },
    { args: "-d web1", input: "n\n", shows: "Proceed?" },
  ].map((read) => ({ ...read, formats: ["json"] })),
];

/** Each program goes through these in an account of its own, which starts with web1. */
const LIFE = [
  { args: "-p large db", shows: "No Deploy", differs: [mark, token] },
  { args: "-m web.map", shows: "already exist", differs: [mark, token] },
  { args: "-a stop db", shows: "previousState" },
  { args: "-d db", shows: "db-DEL" },
];

function compare(runs, format, { args, shows, differs = [] }) {
  const context = `${args}\n${runs.map(({ stderr }) => stderr).join("---\n")}`;
  for (const { stdout } of runs) expect(stdout, context).toContain(shows);
  const erased = (differences) =>
    runs.map((run, side) =>
      differences.reduce((read, { erase }) => erase(read, SIDES[side]), readRun(run, format)),
    );

  const [salt, ours] = erased(differs);
  expect(ours, context).toEqual(salt);
  for (const difference of differs) {
    const [salt, ours] = erased(differs.filter((other) => other !== difference));
    expect(ours, `No longer different: ${difference.what}`).not.toEqual(salt);
  }
  // Only JSON leaves the order of keys open.
  if (differs.length === 0 && format !== "json") expect(runs[1].stdout, context).toBe(runs[0].stdout);
}

test("the guide gives every difference with its reason, and the comparison meets each", () => {
  const guide = readFileSync(join(repositoryRoot, "docs/migrating.md"), "utf8");
  const rows = /^## Differences in results$.*?^\|---.*?\n(.*?)\n\n/ms.exec(guide)[1].split("\n");
  expect(rows).toEqual(Object.values(DIFFERENCES).map(({ what, why }) => `| ${what} | ${why} |`));
  expect(new Set([...READS, ...LIFE].flatMap(({ differs = [] }) => differs))).toEqual(
    new Set(Object.values(DIFFERENCES)),
  );
});

describeWith([moto, saltPython], "beside salt-cloud 3006", () => {
  let both: Awaited<ReturnType<typeof startBoth>>;
  const options = { concurrent: true, timeout: 400_000 };
  beforeAll(async () => {
    both = await startBoth();
    await both.addMachine(SHARED, "web1");
  });
  afterAll(() => both?.close());

  for (const [index, format] of FORMATS.entries()) {
    test(`create, stop and destroy, with their prompts, in ${format}`, options, async () => {
      const accounts = SIDES.map((_, side) => `${index + 1}`.repeat(11) + side);
      for (const account of accounts) await both.addMachine(account, "web1");
      for (const step of LIFE) {
        const args = [...step.args.split(" "), "--out", format];
        const runs = await Promise.all(SIDES.map((side, at) => both.run(side, accounts[at], args, "y\n")));
        compare(runs.map(withoutInventions), format, step);
      }
    });
  }

  for (const read of READS) {
    for (const format of read.formats ?? FORMATS) {
      test(`${read.args} in ${format}`, options, async () => {
        const args = [...read.args.split(" "), `--out=${format}`];
        compare(
          await Promise.all(SIDES.map((side) => both.run(side, SHARED, args, read.input))),
          format,
          read,
        );
      });
    }
  }
});
