// Literal uses of a function, state or filter that does not exist. They only warn, since no render may reach them.
import {
  type Device,
  follow,
  type MachineConfig,
  namesInTemplate,
  type Reference,
  readTree,
  type Site,
  type Start,
  TEMPLATE_FUNCTIONS,
  whyNoFilter,
  whyUnavailable,
} from "@spindrift/config";
import { type Diagnostic, isConfigError, suggest } from "@spindrift/core";
import { groupBy } from "../runtime/group.ts";
import type { Session } from "../runtime/session.ts";
import type { CallContext } from "../salt/call/context.ts";
import { failureBehind } from "../salt/job/failures.ts";
import type { Table } from "../salt/job/job.ts";
import { missingState } from "../salt/states/support.ts";
import {
  cloudTemplates,
  deviceSubject,
  entriesFor,
  filesOf,
  hostSubject,
  knownSubject,
  providerEntries,
  sortStates,
  type Targets,
} from "./own-files.ts";

/** In the providers, profiles, map and user data, and in this host's pillar if they read it. */
export async function checkCloudNames(
  { config }: Session,
  site: Site,
  entries: readonly MachineConfig[],
  map: string | undefined,
): Promise<Diagnostic[]> {
  const { references, sources } = await follow(config, site, await cloudTemplates(config, entries, map));
  const inline = entries.flatMap(({ settings, at }) => {
    const { userdata, userdata_template: renderer } = settings.values;
    if (renderer !== "jinja" || typeof userdata !== "string") return [];
    return namesInTemplate(userdata).map((name) => ({ ...name, at: settings.origin(["userdata"]) ?? at }));
  });
  const found = await missing([...references, ...inline], []);
  if (!sources.some((source) => /\{[{%][^}]*\bpillar\b/.test(source))) return found;
  try {
    const pillar = await readTree(config, site, "pillar");
    const starts = [...pillar.tops, ...filesOf(await entriesFor(pillar, [hostSubject(config)]))];
    return [...found, ...(await missing((await pillar.follow(starts)).references, []))];
  } catch (error) {
    if (isConfigError(error)) return [...found, ...error.diagnostics];
    throw error;
  }
}

/** In the pillar, states, templates and Python modules of the providers and devices. */
export async function checkTargetNames(
  { session, table, generation }: CallContext,
  site: Site,
  devices: readonly Device[],
): Promise<Diagnostic[]> {
  const { config, loader } = session;
  const groups: Targets[] = [];
  for (const [name, members] of groupBy([...config.providers.values(), ...devices], ({ driver }) =>
    loader.canonical(driver),
  )) {
    // A driver that does not load is reported with its providers and devices.
    const [loaded] = await Promise.allSettled([table(name)]);
    if (loaded.status === "rejected") continue;
    groups.push({
      table: loaded.value,
      devices: members.flatMap((each) => ("alias" in each ? [] : [deviceSubject(session, each)])),
      providers: members.flatMap((each) =>
        "alias" in each ? [knownSubject(each.id, { driver: each.driver, provider: each.alias })] : [],
      ),
    });
  }
  if (groups.length === 0) return [];

  const [pillar, states] = [await readTree(config, site, "pillar"), await readTree(config, site, "states")];
  const given = [
    ...(await entriesFor(
      pillar,
      groups.flatMap((group) => group.devices),
    )),
    ...(await providerEntries(
      pillar,
      groups.flatMap((group) => group.providers),
    )),
  ];
  const inPillar = await pillar.follow(given.length > 0 ? [...pillar.tops, ...filesOf(given)] : []);
  const found = await missing(inPillar.references, []);

  const python = generation.snapshot
    .filter(({ language, fault }) => language === "python" && fault === undefined)
    .map(({ path }): Start => ({ file: path, kind: "python" }));
  // A file may serve several drivers, each in a branch of its own.
  const used = new Map<Table, readonly Reference[]>();
  for (const group of groups) {
    const { ours, forMinions } = await sortStates(site, states, group);
    const { references } = await states.follow([...ours, ...(group.table.modules ? python : [])]);
    used.set(group.table, references);
    found.push(...sharedWithMinions((await states.follow(forMinions)).references, group));
  }
  const files = Array.from(used, ([table, references]) => ({
    table,
    names: new Set(references.map(({ at }) => at.file)),
  }));
  const usersOf = ({ at }: Reference): typeof files => files.filter(({ names }) => names.has(at.file));
  const byUsers = groupBy([...used.values()].flat(), (each) =>
    usersOf(each)
      .map(({ table }) => table.driver.name)
      .join(),
  );
  for (const references of byUsers.values()) {
    const tables = references
      .slice(0, 1)
      .flatMap(usersOf)
      .map((user) => user.table);
    found.push(...(await missing(references, tables)));
  }
  return found;
}

/** One warning, however many states the minions have. */
function sharedWithMinions(references: readonly Reference[], { table }: Targets): Diagnostic[] {
  const lacking = references.filter(
    ({ kind, name }) => kind === "state" && !table.states.has(name) && !failureBehind(table, name),
  );
  const names = [...new Set(lacking.map(({ name }) => name))];
  if (names.length === 0) return [];
  const listed = names.slice(0, 5).join(", ") + (names.length > 5 ? ` and ${names.length - 5} more` : "");
  return [
    {
      severity: "warning",
      message: `the top file gives devices states that the ${table.driver.name} driver lacks: ${listed}`,
      hint: "Narrow their targets in the top file, or run the rest with --skip-unsupported.",
      at: lacking[0]?.at,
    },
  ];
}

async function missing(references: readonly Reference[], tables: readonly Table[]): Promise<Diagnostic[]> {
  const found: Diagnostic[] = [];
  for (const [first, ...others] of groupBy(references, ({ kind, name }) => `${kind} ${name}`).values()) {
    const fault = first && (await faultOf(first, tables));
    if (!fault) continue;
    for (const { name, at } of [first, ...others])
      found.push({ severity: "warning", ...fault, key: name, at });
  }
  return found;
}

async function faultOf(
  { kind, name }: Reference,
  tables: readonly Table[],
): Promise<Pick<Diagnostic, "message" | "hint"> | undefined> {
  if (kind === "filter" || kind === "test") {
    const message = await whyNoFilter(kind, name);
    return message === undefined ? undefined : { message };
  }
  // A module that failed to load has its own warning.
  if (tables.some((table) => failureBehind(table, name))) return undefined;
  if (kind === "state") {
    const [table] = tables;
    if (!table || tables.some(({ states }) => states.has(name))) return undefined;
    const { message, hint = "Remove it, or run the rest with --skip-unsupported." } = missingState(
      table,
      name,
    );
    return { message, hint };
  }
  const own = kind === "call" ? TEMPLATE_FUNCTIONS : [];
  if (own.includes(name) || tables.some(({ functions }) => functions.has(name))) return undefined;
  const listing = tables.length > 0 ? "`sys.list_functions`" : "docs/template-functions.md";
  return {
    message: `the Salt function ${name} is not available`,
    hint:
      whyUnavailable(name) ??
      suggest(name, [...own, ...tables.flatMap(({ functions }) => [...functions.keys()])]) ??
      `${listing} lists those there are.`,
  };
}

/** Drops the warnings about names on which a render has already stopped. */
export function withoutEchoes(findings: readonly Diagnostic[]): Diagnostic[] {
  const placeOf = ({ at }: Diagnostic): string => `${at?.file}:${at?.line}`;
  const stops = groupBy(
    findings.filter(({ message }) => message.includes("cannot be rendered")),
    placeOf,
  );
  return findings.filter((each) => {
    const { severity, key } = each;
    const isSaid = (stop: Diagnostic): boolean =>
      stop !== each && key !== undefined && stop.message.includes(key);
    return severity === "error" || !stops.get(placeOf(each))?.some(isSaid);
  });
}
