// What a host says of itself.
import { DriverError, oneOrMany } from "@spindrift/core";
import { fromYaml } from "@spindrift/core/kit";
import * as z from "zod";
import { nameIn } from "./scripts.ts";

const version = z.literal(1);

const enrolment = z.object({
  version,
  /** The machine's incarnation. */
  token: z.string(),
  mark: z.string(),
  profile: z.string().optional(),
  /** The id of its minion. Absent if none was installed. */
  minion: z.string().optional(),
});
export type Enrolment = z.output<typeof enrolment>;

/** A destroy that keeps the minion's files leaves this, or they would pass for salt-cloud's work. */
export const RETIRED = JSON.stringify({ version: 1, retired: true });
const record = z.union([enrolment, z.object({ version, retired: z.literal(true) })]);

const word = z.string().nullish();
const minionKeys = z.object({
  id: word,
  master: oneOrMany(z.string()).nullish(),
  append_domain: word,
  pki_dir: word,
  root_dir: word,
});
export type MinionKeys = z.output<typeof minionKeys>;

const grain = z.object({ "salt-cloud": z.object({ driver: word, profile: word, provider: word }) });

export interface Survey {
  /** Our record as it is stored, which a write must still find there. */
  readonly stored: string | undefined;
  readonly enrolment: Enrolment | undefined;
  readonly minion: MinionKeys;
  /** The `salt-cloud` grain. */
  readonly origin: z.output<typeof grain>["salt-cloud"] | undefined;
  readonly addresses: readonly string[];
  /** Every name that it has a record under. */
  readonly names: readonly string[];
}

export function tagged(output: string, tag: string): string[] {
  const start = `@${tag}`;
  return output
    .split(/\r?\n/)
    .flatMap((line) => (line === start || line.startsWith(`${start} `) ? line.slice(start.length + 1) : []));
}

/** `where` names the record, for the message if it is damaged. */
export function readSurvey(output: string, where: string): Survey {
  if (tagged(output, "end").length === 0)
    throw new DriverError("passing", `The answer about ${where} was cut short`);
  const [stored] = tagged(output, "record");
  const parsed = stored === undefined ? undefined : fromYaml(record, { typed: true }).safeParse(stored);
  if (parsed?.error) {
    throw new DriverError("fatal", `${where} is damaged, or was written by a newer spindrift`, {
      hint: "Upgrade spindrift, or delete the file.",
    });
  }
  // Each key is read alone: a later file may repeat it, and a form that we do not know must not hide the others.
  const keys = tagged(output, "minion")
    .join("\n")
    .split(/\n(?=\w)/)
    .map((text) => fromYaml(minionKeys).safeParse(text).data);
  const [origin] = tagged(output, "grain")
    .join("\n")
    .trimStart()
    .split(/\n(?= *salt-cloud:)/);
  return {
    stored,
    enrolment: parsed && "token" in parsed.data ? parsed.data : undefined,
    minion: Object.assign({}, ...keys),
    origin: fromYaml(grain).safeParse(origin).data?.["salt-cloud"],
    addresses: tagged(output, "address"),
    names: tagged(output, "file")
      .filter((file) => /^([\w.!~*'()-]|%[0-9A-F]{2})+$/.test(file))
      .map(nameIn),
  };
}
