// Calling a function within a job, and what a driver is given for it.
import {
  type Audience,
  adviceOnFunction,
  callFunction,
  findFunction,
  requireUsable,
  type SaltFunction,
  traverse,
} from "@spindrift/config";
import {
  type CallRequest,
  type DriverFunction,
  flag,
  type Json,
  type Loss,
  type Operation,
  pickMembers,
  type Target,
  type Typed,
  usageError,
} from "@spindrift/core";
import { gate, readTimeout, refuseInTestMode } from "../../runtime/gate.ts";
import type { Session } from "../../runtime/session.ts";
import { type Arguments, bind, type Signature, takesArgument } from "./arguments.ts";
import { callerOf, targetOpts } from "./caller.ts";
import type { Endpoint, Link } from "./endpoint.ts";
import { describeFailure, failureBehind } from "./failures.ts";
import { optsOf } from "./files.ts";
import { type Entry, functionFailed, inTestMode, type Job, type Table } from "./job.ts";

/** Functions that call one another. */
const MAX_DEPTH = 50;

/** What a function, an action or a step of a state says that it does. */
interface Declared<T> {
  readonly doing: string;
  readonly readOnly: boolean;
  destroys?(operation: Operation): Promise<readonly Loss[] | undefined>;
  run(operation: Operation): Promise<T>;
}

/** Takes a job's call to the gate. */
export function callDriver<T>(job: Job, link: Link, { readOnly, ...call }: Declared<T>): Promise<T> {
  if (readOnly) return gate(job.session, job, { ...call, effect: "reads", timeoutMs: readTimeout(link) });
  // A job in test mode has its commits blocked by the driver, and may stage a change to see its diff.
  const effect = link.inJob?.test ? "rehearses" : "writes";
  return gate(job.session, job, { ...call, effect, target: link, test: job.test });
}

/** What a driver is told of a job, beside its mode. */
export interface JobNature<Result> {
  readonly state?: boolean;
  hasFailed?(result: Result): boolean;
}

/** Runs `work` as one of the driver's jobs, or as part of the one that already has the target. */
export async function inDriverJob<T>(
  job: Job,
  work: (job: Job, link: Link) => Promise<T>,
  about: JobNature<T> = {},
): Promise<T> {
  const { endpoint, session, signal, progress } = job;
  const link = await endpoint.connect();
  // A state that a function runs is a job within that one, so that the driver knows it for a state.
  if ((link.inJob && !about.state) || !link.driver.job) return work(job, link);
  const test = inTestMode(job) || link.inJob?.test === true;
  return link.driver.job(
    link.client,
    { signal, progress, test, persistent: session.persistent, ...about },
    (client) => {
      const inJob: Link = { ...link, client, inJob: { test } };
      const within: Endpoint = {
        ...endpoint,
        connect: async () => inJob,
        grains: (key) => endpoint.grains(key, inJob),
        pillar: () => endpoint.pillar(inJob),
      };
      return work({ ...job, endpoint: within }, inJob);
    },
  );
}

/** What a function or a state is given beside its arguments. */
export function requestOf(
  job: Job,
  operation: Operation,
  readOnly: boolean,
): Omit<CallRequest<never>, "args"> {
  const within = { ...job, ...operation, readOnly: readOnly || job.readOnly === true };
  return {
    ...operation,
    target: targetOf(job),
    call: (name, positional, named) => callWithin(within, name, { positional, named }),
  };
}

export function driverEntry(name: string, definition: DriverFunction<unknown>): Entry {
  const { doc, args, rest, verbatim } = definition;
  const onlyReads = (parsed: unknown): boolean => definition.onlyReads?.(parsed) === true;
  return {
    doc,
    args,
    rest,
    readOnly: definition.readOnly,
    ...(definition.onlyReads && { onlyReads }),
    verbatim,
    declared: definition,
    async run(plain, parsed) {
      const readOnly = definition.readOnly || onlyReads(parsed);
      // Only a state or another function has any use for a rehearsal.
      if (!readOnly && !plain.depth) refuseInTestMode(plain.session, name);
      return inDriverJob(
        plain,
        async (job, link) => {
          const request = (operation: Operation, reading: boolean): CallRequest<unknown> => ({
            ...requestOf(job, operation, reading),
            args: parsed,
          });
          const result = await callDriver(job, link, {
            doing: name,
            readOnly,
            destroys: async (operation) => definition.destroys?.(link.client, request(operation, true)),
            run: (operation) => definition.run(link.client, request(operation, readOnly)),
          });
          // A function that called this one gets the result, and decides for itself.
          if (plain.exit && !plain.depth && definition.hasFailed?.(result)) plain.exit.failed = true;
          return result;
        },
        { hasFailed: (result) => functionFailed(plain, result) },
      );
    },
  };
}

export function argumentsFor(
  session: Session,
  name: string,
  entry: Signature & Partial<Pick<Entry, "declared" | "readOnly" | "onlyReads">>,
  given: Arguments,
): unknown {
  if (entry.scripted) return given;
  const options = { warn: session.report };
  const { named = {} } = given;
  const mayWrite = entry.declared && !entry.readOnly;
  if (!mayWrite || !flag.safeParse(named.test).data || takesArgument(entry, "test"))
    return bind(name, entry, given, options);
  // A function that takes any keyword would pass over this one, and write.
  const args = bind(name, entry, { ...given, named: pickMembers(named, (key) => key !== "test") }, options);
  if (entry.onlyReads?.(args)) return args;
  throw usageError(`${name} has no argument "test"`, "It has no dry run, so it was not called.");
}

/** Why a table has no function of this name. */
export function whyMissing(table: Table, name: string): string | undefined {
  if (table.functions.has(name)) return undefined;
  const failure = failureBehind(table, name);
  if (failure) return describeFailure(failure);
  const advice =
    adviceOnFunction(name, [...table.functions.keys()]) ?? "`sys.list_functions` lists those there are.";
  return `the Salt function ${name} is not available. ${advice}`;
}

/** Runs a function that needs no minion. A command is a write, which only a template or a condition may run as a read. */
export function runShared(
  job: Job,
  name: string,
  definition: SaltFunction,
  given: Arguments,
): Promise<Typed> {
  const isAsked = (job.inTemplate && !job.typedTemplate) || job.inCondition;
  if (definition.nature === "runs-command" && !isAsked) {
    if (job.readOnly && !job.inTemplate)
      throw new Error(`${name} may change things, so a read cannot call it`);
    refuseInTestMode(job.session, name, inTestMode(job));
  }
  const caller = callerOf(job, name, audienceOf);
  return callFunction(name, definition, caller, given.positional ?? [], given.named ?? {});
}

async function dispatch(job: Job, name: string, given: Arguments): Promise<Typed> {
  const { table, session, depth = 0 } = job;
  const entry = table.functions.get(name);
  // A filter that touches this host is a function that no table lists.
  const shared = entry ? entry.shared : job.inTemplate && findFunction(name);
  if (depth >= MAX_DEPTH) throw new Error(`${name} was called past the limit of ${MAX_DEPTH} nested calls`);
  job.signal.throwIfAborted();
  requireUsable([given.positional ?? [], given.named ?? {}]);
  const { stateRun: _outer, ...outer } = job;
  const inner = { ...outer, depth: depth + 1 };
  if (shared) return runShared(inner, name, shared, given);
  if (!entry) throw new Error(whyMissing(table, name));

  const writes = job.readOnly && !entry.readOnly && !entry.scripted;
  const refusal = (how: string): Error =>
    new Error(
      `${name} may change things${how}, so ${job.inTemplate ? "a template" : "a read"} cannot call it`,
    );
  if (writes && !entry.onlyReads) throw refusal("");
  const args = argumentsFor(session, name, entry, given);
  if (writes && !entry.onlyReads?.(args)) throw refusal(" with these arguments");
  return { value: (await entry.run(inner, args)) ?? null };
}

/** Runs one function for a state or another function, with the same table and within the same driver's job. */
export async function callWithin(job: Job, name: string, given: Arguments): Promise<Json> {
  return (await dispatch(job, name, given)).value;
}

/** As `callWithin`, for an `onlyif` or `unless`. It lets by reads and, even in test mode, commands. */
export function callAsCondition(job: Job, name: string, given: Arguments): Promise<Json> {
  return callWithin({ ...job, readOnly: true, inCondition: true }, name, given);
}

/** As `callWithin`, for a module, to which `2.0` is not `2`. The templates that the call renders get `helpers`. */
export function callTyped(
  job: Job,
  name: string,
  given: Arguments,
  helpers?: Job["helpers"],
): Promise<Typed> {
  // A module looks at what a function returns, and decides for itself whether it has failed.
  const exit = job.table.functions.get(name)?.shared?.nature === "runs-command" ? undefined : job.exit;
  return dispatch({ ...job, inModule: true, helpers, exit }, name, given);
}

/** Salt's `config.get`: the target's settings, the main and master files, then pillar, with sdb addresses resolved. */
export async function option(job: Job, path: string): Promise<Json | undefined> {
  const { session, endpoint } = job;
  for (const source of [() => endpoint.settings, () => optsOf(session), () => endpoint.pillar()]) {
    const value = traverse(await source(), path);
    if (value !== undefined) return resolved(job, value);
  }
  return undefined;
}

/** Rejects if any part of the value is an address that does not resolve, or is otherwise unusable. */
export function resolved({ files, endpoint }: Job, value: Json): Promise<Json> {
  return files.resolve(value, () => endpoint.pillar());
}

/** The job's target as templates see it. This is their only way to a function, and it lets by only reads and commands. */
export function audienceOf(job: Job): Audience {
  const { id, grains, pillar } = job.endpoint;
  const asking = {
    ...job,
    inTemplate: true,
    inModule: false,
    readOnly: true,
    helpers: undefined,
    exit: undefined,
  };
  return {
    id,
    grains,
    pillar,
    test: job.test,
    opts: targetOpts(job),
    signal: job.signal,
    helpers: job.helpers,
    whyMissing: (name) => whyMissing(job.table, name),
    call: (name, positional, named) => dispatch(asking, name, { positional, named }),
  };
}

export function targetOf(job: Job): Target {
  const { endpoint, files } = job;
  return {
    id: endpoint.id,
    pillar: () => endpoint.pillar(),
    grains: () => endpoint.grains(),
    option: (path) => option(job, path),
    readFile: files.readFile,
    render: (template, variables, from) =>
      files.render(
        { ...audienceOf(job), nulls: { refuseNull: true, deviceConfig: true } },
        template,
        variables,
        from,
      ),
  };
}
