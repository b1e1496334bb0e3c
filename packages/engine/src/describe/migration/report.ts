// The migration report: each use of the cloud in a master's files, and what is left to do.
import { join } from "node:path";
import { type CloudUse, findCloudUses, type Provider, type Site, type Unread } from "@spindrift/config";
import type { Diagnostic } from "@spindrift/core";
import type { Session } from "../../runtime/session.ts";
import { findSalt, type SaltInstallation } from "./installation.ts";
import { type Circumstances, FALSE_SUCCESS, judge, type Need, type Verdict } from "./verdicts.ts";

export interface JudgedUse extends Pick<CloudUse, "kind" | "name" | "at">, Verdict {}

export interface MigrationStep {
  readonly id: Need | "change" | "unread";
  readonly text: string;
  /** A command to run, or lines to put in a file. */
  readonly lines: readonly string[];
}

export interface Migration {
  readonly salt?: Omit<SaltInstallation, "pip"> | undefined;
  /** In the order of the user's files. */
  readonly uses: readonly JudgedUse[];
  readonly unread: readonly Unread[];
  readonly steps: readonly MigrationStep[];
}

export function reportMigration(
  { config, masker }: Session,
  site: Site,
  unusable: readonly Provider[],
): Migration {
  const found = findCloudUses(config, site);
  const salt = found.length > 0 ? findSalt(config.env) : undefined;
  const given = { config, salt, unusable, listing: found.find(isScheduledListing) };
  const uses = found.map((use) => ({
    kind: use.kind,
    name: masker.text(use.name),
    at: use.at,
    ...judge(use, given),
  }));
  const unread = site.unread().map(({ at, reason }) => ({ at, reason: masker.text(reason) }));
  const needs = new Set(uses.flatMap((use) => use.needs));
  const changes = uses.filter(({ status }) => status === "change").length;
  const steps = setupSteps(given).filter(({ id }) => needs.has(id));
  const last: MigrationStep[] = [];
  if (changes > 0) {
    const text = `Edit the ${changes === 1 ? "use" : `${changes} uses`} that must change.`;
    last.push({ id: "change", text, lines: [] });
  }
  if (unread.length > 0 && uses.length > 0)
    last.push({ id: "unread", text: "Look through what was not read, which may hold more uses.", lines: [] });
  const shown = salt && { version: salt.version, path: salt.path, extension: salt.extension };
  return { salt: shown, uses, unread, steps: [...steps, ...last] };
}

/** The one use that fails without a sign, which must reach those who read only the findings. */
export function falseSuccess({ uses }: Migration): Diagnostic[] {
  const [first, ...others] = uses.filter(
    ({ name, needs }) => name === "cloud.absent" && needs.includes("extension"),
  );
  if (!first) return [];
  const more =
    others.length > 0 ? ` (here and in ${others.length} more ${others.length > 1 ? "places" : "place"})` : "";
  const hint = `${FALSE_SUCCESS} Install it before this state runs there.`;
  return [
    { severity: "warning", message: `cloud.absent needs saltext-spindrift${more}`, hint, at: first.at },
  ];
}

function isScheduledListing({ scheduled, name, flags = [] }: CloudUse): boolean {
  const isQuery = (text: string): boolean =>
    /^(-[a-zA-Z]*[QFS]|(--|cloud\.)((full|select)[-_])?query$)/.test(text);
  const isNarrowed = (flag: string): boolean => /^(-[a-zA-Z]*[mL]|--(map|location)$)/.test(flag);
  return scheduled === true && [name, ...flags].some(isQuery) && !flags.some(isNarrowed);
}

function setupSteps({ config, salt }: Circumstances): (MigrationStep & { id: Need })[] {
  const schedule = config.master.origin(["schedule"]);
  const here = salt
    ? `This host's Salt ${salt.version} does not have it${Number.parseInt(salt.version, 10) < 3008 ? ", and uses salt-cloud's own drivers until then" : ""}.`
    : "No Salt was found on this host's PATH.";
  return [
    {
      id: "extension",
      text: `Install saltext-spindrift on the master, and on each minion that runs a cloud state or function, then restart them. ${here} Each also needs \`spindrift\` on its PATH: see docs/saltext.md. From spindrift's source folder:`,
      lines: [`${salt?.pip ?? "salt-pip"} install ./packages/saltext`],
    },
    {
      id: "link",
      text: "On each host that runs salt-cloud, put this link ahead of Salt's own command in PATH:",
      lines: [`ln -s "$(command -v spindrift-cloud)" /usr/local/bin/salt-cloud`],
    },
    {
      id: "cache",
      text: `For the cache_node events, put this in ${config.mainFile}:`,
      lines: ["update_cachedir: True", "diff_cache_events: True"],
    },
    {
      id: "listing",
      text: `Unless cron already runs a listing, ${schedule ? "add this to the schedule in" : "put this in"} ${schedule?.file ?? join(config.directory, "master")}:`,
      lines: ["schedule:", "  cloud_events: {function: cloud.full_query, minutes: 5}"],
    },
  ];
}
