import { mkdtempSync, rmSync } from "node:fs";
import { loadavg, tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { program } from "@spindrift/lab/needs";
import * as z from "zod";
import { describeMachine } from "../measure.ts";
import { required } from "./programs.ts";
import type { Result, Row } from "./row.ts";
import { devices } from "./rows/devices.ts";
import { apply, largeQuery, plan, providers, smallQuery } from "./rows/ec2.ts";
import { libvirt } from "./rows/libvirt.ts";
import { proxmox } from "./rows/proxmox.ts";

const ROWS = {
  providers,
  "ec2-small": smallQuery,
  "ec2-large": largeQuery,
  apply,
  proxmox,
  libvirt,
  devices,
  plan,
} satisfies Record<string, Row>;
const NAMES = Object.keys(ROWS) as (keyof typeof ROWS)[];

const USAGE = `Usage: npm run bench -- [--only ROW]... [--scale FRACTION] [--runs N] [--profile FOLDER]
Rows: ${NAMES.join(", ")}`;

const optionsSchema = z.object({
  only: z.array(z.enum(NAMES)).default(NAMES),
  scale: z.coerce.number().positive().max(1).default(1),
  runs: z.coerce.number().int().positive().default(5),
  profile: z.string().optional(),
});
type Options = z.output<typeof optionsSchema>;

function readOptions(): Options {
  try {
    const text = { type: "string" } as const;
    const options = { only: { ...text, multiple: true }, scale: text, runs: text, profile: text } as const;
    return optionsSchema.parse(parseArgs({ options }).values);
  } catch (error) {
    console.error(`${error instanceof z.ZodError ? z.prettifyError(error) : error}\n${USAGE}`);
    return process.exit(2);
  }
}

async function run(name: keyof typeof ROWS, { scale, runs, profile }: Options): Promise<Result> {
  const folder = mkdtempSync(join(tmpdir(), "bench-"));
  const closers: (() => unknown)[] = [() => rmSync(folder, { recursive: true, force: true })];
  try {
    return await ROWS[name]({
      folder,
      runs,
      profiles: profile && resolve(profile, name),
      scaled: (size) => Math.ceil(size * scale),
      defer: (close) => void closers.unshift(close),
    });
  } finally {
    for (const close of closers) await close();
  }
}

const load = (): string => (loadavg()[0] ?? NaN).toFixed(1);

function print({ work, figures, goals }: Result, loadBefore: string): void {
  console.log(`\n${work} (load ${loadBefore} before, ${load()} after)`);
  for (const { name, seconds, cpuSeconds, megabytes, requests, runs } of figures) {
    const cells = [
      `${seconds.toFixed(3)} s`,
      `${cpuSeconds.toFixed(2)} s CPU`,
      `${megabytes.toFixed(0)} MB`,
      requests === undefined ? "" : `${requests} requests`,
      `median of ${runs}`,
    ];
    console.log(`  ${name.padEnd(24)}${cells.map((cell) => cell.padStart(15)).join("")}`);
  }
  for (const { what, value, bound, target } of goals) {
    const met = bound === "at least" ? value >= target : value <= target;
    console.log(`  ${met ? "met  " : "SHORT"} ${what}: ${value.toFixed(2)} (${bound} ${+target.toFixed(2)})`);
  }
}

const options = readOptions();
required(program("time", "time"));
// By way of `exit`, which ends the programs in flight.
process.once("SIGINT", () => process.exit(130));
console.log(describeMachine());
for (const name of options.only) {
  const loadBefore = load();
  try {
    print(await run(name, options), loadBefore);
  } catch (error) {
    console.error(`\n${name} failed:`, error);
    process.exitCode = 1;
  }
}
