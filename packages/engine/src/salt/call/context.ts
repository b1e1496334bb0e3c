import { setMaxListeners } from "node:events";
import { type Device, type Provider, type SaltFiles, usesGitfs, whyUnavailable } from "@spindrift/config";
import { DriverError, type Json, type JsonObject, suggest, usageError } from "@spindrift/core";
import { anySignal } from "any-signal";
import type { ResourceSession } from "../../resources/session.ts";
import type { EngineEvent } from "../../runtime/events.ts";
import { quietly } from "../../runtime/gate.ts";
import { type Guards, withGuards } from "../../runtime/guards.ts";
import { providerNamed, requireUsableConfig } from "../../runtime/providers/providers.ts";
import { afresh, voice } from "../../runtime/session.ts";
import { concealSecrets } from "../../runtime/settings/key-set.ts";
import { MACHINE_FUNCTIONS } from "../builtins/machines.ts";
import { createLinks, type DeviceLink, type DeviceLinks } from "../devices/links.ts";
import type { Arguments } from "../job/arguments.ts";
import { argumentsFor } from "../job/calls.ts";
import { type Endpoint, providerEndpoint } from "../job/endpoint.ts";
import { describeFailure, failureBehind } from "../job/failures.ts";
import { saltFiles } from "../job/files.ts";
import type { Entry, Job, Table } from "../job/job.ts";
import { shownResult } from "../job/shown.ts";
import { createGenerations, type Generation, type Generations } from "../modules/generations.ts";
import { buildTable } from "../modules/table.ts";
import { shownError } from "./results.ts";

/** What the calls of one engine share. */
export interface SaltRuntime {
  readonly session: ResourceSession;
  readonly links: DeviceLinks;
  readonly generations: Generations;
  /** Set in a worker, which keeps the files as it first read them. Otherwise each call reads them afresh. */
  readonly files?: SaltFiles;
}

export function createSaltRuntime(session: ResourceSession): SaltRuntime {
  const links = createLinks(session);
  return { session, links, generations: createGenerations(session, links) };
}

/** One call's view of the engine, which no reload disturbs. */
export interface CallContext {
  readonly session: ResourceSession;
  readonly files: SaltFiles;
  readonly generation: Generation;
  readonly signal: AbortSignal;
  /** One for all of a driver's targets. Rejects when the driver does not load. */
  table(driver: string): Promise<Table>;
  connect(device: Device): Promise<DeviceLink>;
}

export interface RunOptions {
  readonly signal?: AbortSignal | undefined;
  /** Gets this call's warnings and log lines in place of the engine's listener, as if it were the first call. */
  readonly onEvent?: ((event: EngineEvent) => void) | undefined;
  /** Those of the command that this call is made for. They add to the engine's own. */
  readonly guards?: Guards | undefined;
}

export async function withCall<T>(
  salt: SaltRuntime,
  options: RunOptions,
  work: (context: CallContext) => Promise<T>,
): Promise<T> {
  const { links, generations } = salt;
  const session = {
    ...withGuards(salt.files ? salt.session : afresh(salt.session), options.guards),
    ...(options.onEvent && voice(salt.session.masker, options.onEvent)),
  };
  const stop = new AbortController();
  // Not `AbortSignal.any`, which leaves something on the engine's signal for every call ever made.
  const signal = anySignal([stop.signal, session.lifetime.signal, options.signal]);
  setMaxListeners(0, signal);

  const tables = new Map<string, Promise<Table>>();
  try {
    return await generations.use((generation) =>
      work({
        session,
        files: salt.files ?? saltFiles(session),
        generation,
        signal,
        table(driver) {
          const table = tables.get(driver) ?? generation.table(driver);
          tables.set(driver, table);
          return table;
        },
        async connect(device) {
          signal.throwIfAborted();
          return links.open(device, stop);
        },
      }),
    );
  } finally {
    // Work that outlived its deadline must not open a connection that nobody would let go of.
    stop.abort(new Error("The call has ended"));
    signal.clear();
    await links.leave(stop);
  }
}

export async function jobOn(
  { session, files, table: tableOf }: Pick<CallContext, "session" | "files" | "table">,
  endpoint: Endpoint,
  signal: AbortSignal,
): Promise<Job> {
  const table = await tableOf(endpoint.driver);
  concealSecrets(session.masker, endpoint.settings, table.settingKeys);
  return { session, files, endpoint, table, ...quietly(session.logger(endpoint.id), signal) };
}

/** For an action on a machine, which has no use for the user's modules. */
export function providerJob(session: ResourceSession, provider: Provider, signal: AbortSignal): Promise<Job> {
  const files = saltFiles(session);
  const table = async (driver: string): Promise<Table> => buildTable(await session.loader.load(driver));
  return jobOn({ session, files, table }, providerEndpoint({ session, files }, provider), signal);
}

/** Throws a `ConfigError` unless some driver in use has the function, or one of `endpoints` might. */
export async function requireKnown(
  context: CallContext,
  name: string,
  endpoints: readonly Endpoint[],
): Promise<void> {
  const load = (among: readonly Pick<Endpoint, "driver">[]): Promise<PromiseSettledResult<Table>[]> =>
    Promise.allSettled([...new Set(among.map(({ driver }) => driver))].map(context.table));
  // A driver that does not load says so in its targets' results.
  const own = await load(endpoints);
  const answers = (table: Table): boolean =>
    table.functions.has(name) || failureBehind(table, name) !== undefined;
  if (own.some((table) => table.status === "rejected" || answers(table.value))) return;

  const tables = [...own, ...(await load([...context.session.config.providers.values()]))].flatMap((table) =>
    table.status === "fulfilled" ? [table.value] : [],
  );
  const names = new Set([...MACHINE_FUNCTIONS, ...tables.flatMap(({ functions }) => [...functions.keys()])]);
  if (names.has(name)) return;
  const hint = tables.some(({ states }) => states.has(name))
    ? `It is a state: run it with \`state.single ${name} NAME\`.`
    : (whyUnavailable(name) ?? suggest(name, names) ?? "`sys.list_functions` lists those there are.");
  throw usageError(`There is no function "${name}"`, hint);
}

export function entryNamed({ table, session }: Job, name: string): Entry {
  const entry = table.functions.get(name);
  const failure = failureBehind(table, name);
  if (entry && failure && name.startsWith(`${failure.namespace}.`))
    session.report([{ severity: "warning", message: `${name} runs, but ${describeFailure(failure)}` }]);
  if (entry) return entry;
  if (failure)
    throw new DriverError("fatal", `${name}: ${describeFailure(failure)}`, { code: "module-broken" });
  throw new DriverError("unsupported", `The ${table.driver.name} driver does not support ${name}`);
}

/** Runs a function for a caller's eyes. */
export async function resultOf(job: Job, name: string, entry: Entry, given: Arguments): Promise<Json> {
  const returned = await entry.run(job, argumentsFor(job.session, name, entry, given));
  return shownResult(job, entry, returned ?? null);
}

export async function runFunction(
  salt: SaltRuntime,
  providerId: string,
  name: string,
  named: JsonObject,
  options: RunOptions = {},
): Promise<Json> {
  const { session } = salt;
  requireUsableConfig(session);
  const provider = providerNamed(session, providerId);
  async function run(job: Job): Promise<Json> {
    try {
      return await resultOf(job, name, entryNamed(job, name), { named });
    } catch (error) {
      job.signal.throwIfAborted();
      throw shownError(session, providerId, error);
    }
  }
  // To list a cloud's images must not take a fetch of the state tree.
  if (usesGitfs(session.config) && (await session.loader.load(provider.driver)).functions?.[name]) {
    const signal = anySignal([session.lifetime.signal, options.signal]);
    return providerJob(session, provider, signal).then(run).finally(signal.clear);
  }
  return withCall(salt, options, async (context) => {
    const endpoint = providerEndpoint(context, provider);
    const job = await jobOn(context, endpoint, context.signal);
    await requireKnown(context, name, [endpoint]);
    return run(job);
  });
}
