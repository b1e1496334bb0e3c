// Which of a site's files spindrift itself would run. On a master, most are for minions, and are not ours to judge.
import { existsSync, statSync } from "node:fs";
import { hostname } from "node:os";
import {
  type Config,
  type Device,
  type MachineConfig,
  type Matcher,
  namesInSls,
  resolveUserPath,
  type Site,
  type Start,
  type Subject,
  settingsFiles,
  type WrittenTarget,
  type WrittenTree,
} from "@spindrift/config";
import { type JsonObject, suggest } from "@spindrift/core";
import type { Session } from "../runtime/session.ts";
import { matchesId } from "../salt/call/targets.ts";
import { readCachedGrains } from "../salt/devices/grain-cache.ts";
import { writtenGrains } from "../salt/devices/settings.ts";
import type { Table } from "../salt/job/job.ts";
import { buildTable } from "../salt/modules/table.ts";

/** The targets of one driver. */
export interface Targets {
  readonly table: Table;
  readonly devices: readonly Subject[];
  readonly providers: readonly Subject[];
}

/** What is known of a target without a connection. */
export function knownSubject(id: string, grains: JsonObject = {}, pillar: JsonObject = {}): Subject {
  return { id, grains: async () => ({ ...grains, id }), pillar: async () => pillar };
}

export function deviceSubject(session: Session, device: Device): Subject {
  let grains: Promise<JsonObject> | undefined;
  // Until a device has been asked, its `os` is taken to be the driver that its pillar names.
  const likely = { os: device.settings.values.driver ?? null };
  return {
    ...knownSubject(device.id, {}, device.pillar),
    grains() {
      grains ??= readCachedGrains(session, device).then((cached) => ({
        ...likely,
        ...cached,
        ...writtenGrains(device),
      }));
      return grains;
    },
  };
}

export function hostSubject({ main, master }: Config): Subject {
  return knownSubject(String(main.values.id ?? master.values.id ?? hostname()));
}

async function matchesAny(matcher: Matcher | undefined, subjects: readonly Subject[]): Promise<boolean> {
  for (const subject of matcher ? subjects : []) {
    const answer = matcher?.matches(subject);
    if (answer !== false && (await answer)) return true;
  }
  return false;
}

export async function entriesFor(tree: WrittenTree, subjects: readonly Subject[]): Promise<WrittenTarget[]> {
  const matched = await Promise.all(tree.targets.map(({ matcher }) => matchesAny(matcher, subjects)));
  return tree.targets.filter((_, index) => matched[index]);
}

/** Those that would not match just anyone, as `'*'` does. */
export async function particular(entries: readonly WrittenTarget[]): Promise<WrittenTarget[]> {
  const stranger = [knownSubject("spindrift-stranger")];
  const general = await Promise.all(entries.map(({ matcher }) => matchesAny(matcher, stranger)));
  return entries.filter((_, index) => !general[index]);
}

/** A provider is given files by its own name or grains. A glob that happens to fit it was written for minions. */
export async function providerEntries(
  tree: WrittenTree,
  providers: readonly Subject[],
): Promise<WrittenTarget[]> {
  return (await particular(await entriesFor(tree, providers))).filter(
    ({ matcher }) =>
      matcher &&
      providers.some(({ id }) => matcher.names.includes(id) || matchesId(matcher, id) === undefined),
  );
}

export const filesOf = (entries: readonly WrittenTarget[]): Start[] => entries.flatMap(({ files }) => files);

const moduleOf = (name: string): string => name.split(".")[0] ?? "";

export interface SortedStates {
  readonly ours: readonly Start[];
  /** For minions by their states, although the top file gives them to devices too. */
  readonly forMinions: readonly Start[];
}

/** Many are applied by name and stand in no top file, so a file's states count as much as the top file does. */
export async function sortStates(
  site: Site,
  tree: WrittenTree,
  { table, devices, providers }: Targets,
): Promise<SortedStates> {
  const { driver } = table;
  const common = buildTable({ ...driver, functions: {}, states: {} });
  const modulesOf = (names: Iterable<string>, besides: Iterable<string> = []): Set<string> => {
    const others = new Set(Array.from(besides, moduleOf));
    return new Set(Array.from(names, moduleOf).filter((name) => !others.has(name)));
  };
  const drivers = Object.keys(driver.states ?? {});
  const [all, own] = [modulesOf(table.states.keys()), modulesOf(table.states.keys(), common.states.keys())];
  const [builtIn, functions] = [
    modulesOf(drivers),
    modulesOf(table.functions.keys(), common.functions.keys()),
  ];
  const slips = new Map<string, boolean>();
  function isSlip(name: string): boolean {
    if (!slips.has(name)) slips.set(name, suggest(name, drivers) !== undefined);
    return slips.get(name) === true;
  }

  const forDevices = await entriesFor(tree, devices);
  const given = [...filesOf(forDevices), ...filesOf(await providerEntries(tree, providers))];
  const isGiven = new Set(given.map(({ file }) => file));
  const isDevices = new Set(filesOf(forDevices).map(({ file }) => file));
  const isMeant = new Set(filesOf(await particular(forDevices)).map(({ file }) => file));
  const others = own.size > 0 || devices.length > 0 ? tree.files : [];
  const ours: Start[] = [];
  const forMinions: Start[] = [];
  for (const start of new Map([...others, ...given].map((each) => [each.file, each])).values()) {
    const names = namesInSls(site.read(start.file));
    const states = names.filter(({ kind }) => kind === "state").map(({ name }) => name);
    const hasDrivers = states.some((name) => builtIn.has(moduleOf(name)) || isSlip(name));
    const hasOwn =
      hasDrivers ||
      states.some((name) => own.has(moduleOf(name))) ||
      (devices.length > 0 && names.some(({ kind, name }) => kind === "run" && functions.has(moduleOf(name))));
    const hasMinions = states.some((name) => !all.has(moduleOf(name)) && !isSlip(name));
    // A hypervisor's minion has the same states as its provider, beside packages and services.
    const isOurs = isGiven.has(start.file)
      ? isMeant.has(start.file) || hasOwn || !hasMinions
      : hasMinions
        ? hasDrivers && devices.length > 0
        : hasOwn;
    if (isOurs) ours.push(start);
    else if (isDevices.has(start.file)) forMinions.push(start);
  }
  return { ours, forMinions };
}

/** The providers, profiles and map, with the user data that is rendered for `entries`. */
export async function cloudTemplates(
  config: Config,
  entries: readonly MachineConfig[],
  map: string | undefined,
): Promise<Start[]> {
  const maps = map === undefined ? [] : [map, ...entries.map(({ at }) => at.file)];
  const userdata = entries.flatMap(({ settings: { values } }) =>
    values.userdata_template === "jinja" &&
    typeof values.userdata_file === "string" &&
    !values.userdata_file.includes("://")
      ? [resolveUserPath(config.directory, values.userdata_file, config.env)]
      : [],
  );
  const starts = (kind: Start["kind"], files: readonly string[]): Start[] =>
    [...new Set(files)].filter(isRegular).map((file) => ({ file, kind }));
  return [
    ...starts("template", userdata),
    ...starts("map", maps),
    ...starts("settings", await settingsFiles(config)),
  ];
}

/** A map may come through a pipe, which can be read only once. What cannot be read has been reported. */
function isRegular(file: string): boolean {
  return existsSync(file) && statSync(file).isFile();
}
