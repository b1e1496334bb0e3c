// Calling a function within a job, and what a driver is given for it.
import { type Audience, requireUsable, traverse } from "@spindrift/config";
import {
  type CallRequest,
  type DriverFunction,
  type Json,
  type Loss,
  type Operation,
  suggest,
  type Target,
  type Typed,
} from "@spindrift/core";
import { gate, readTimeout, refuseInTestMode } from "../../runtime/gate.ts";
import type { Session } from "../../runtime/session.ts";
import { type Arguments, bind, type Signature } from "./arguments.ts";
import type { Endpoint, Link } from "./endpoint.ts";
import { describeFailure, failureBehind } from "./failures.ts";
import { optsOf } from "./files.ts";
import { type Entry, functionFailed, inTestMode, type Job } from "./job.ts";
import { typedResult } from "./typed.ts";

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

/** A function that may write, and that a read may call all the same in some cases. */
export interface MixedEntry extends Entry {
  onlyReads?(args: unknown): boolean;
}

export function driverEntry(name: string, definition: DriverFunction<unknown>): MixedEntry {
  const { doc, args, rest, verbatim } = definition;
  const onlyReads = (parsed: unknown): boolean => definition.onlyReads?.(parsed) === true;
  return {
    doc,
    args,
    rest,
    readOnly: definition.readOnly,
    ...(definition.onlyReads && { onlyReads }),
    verbatim,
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

export function argumentsFor(session: Session, name: string, entry: Signature, given: Arguments): unknown {
  return entry.scripted ? given : bind(name, entry, given, { warn: session.report });
}

/** Runs one function for a template or another function, with the same table and within the same driver's job. */
export async function callWithin(job: Job, name: string, given: Arguments): Promise<Json> {
  const { table, session, depth = 0 } = job;
  const entry: MixedEntry | undefined = table.functions.get(name);
  if (!entry) {
    const failure = failureBehind(table, name);
    if (failure) throw new Error(describeFailure(failure));
    const advice = suggest(name, table.functions.keys()) ?? "`sys.list_functions` lists those there are.";
    throw new Error(`the Salt function ${name} is not available. ${advice}`);
  }
  const writes = job.readOnly && !entry.readOnly && !entry.scripted;
  const refusal = (how: string): Error =>
    new Error(
      `${name} may change things${how}, so ${job.inTemplate ? "a template" : "a read"} cannot call it`,
    );
  if (writes && !entry.onlyReads) throw refusal("");
  if (depth >= MAX_DEPTH) throw new Error(`${name} was called past the limit of ${MAX_DEPTH} nested calls`);
  job.signal.throwIfAborted();
  requireUsable([given.positional ?? [], given.named ?? {}]);
  const args = argumentsFor(session, name, entry, given);
  if (writes && !entry.onlyReads?.(args)) throw refusal(" with these arguments");
  const { stateRun: _outer, ...inner } = job;
  return (await entry.run({ ...inner, depth: depth + 1 }, args)) ?? null;
}

/** A job that decides a state's `onlyif` or `unless`. */
export interface ConditionJob extends Job {
  readonly inCondition?: true;
}

/** As `callWithin`, for an `onlyif` or `unless`. It lets by reads and, even in test mode, commands. */
export function callAsCondition(job: Job, name: string, given: Arguments): Promise<Json> {
  const asking: ConditionJob = { ...job, readOnly: true, inCondition: true };
  return callWithin(asking, name, given);
}

/** As `callWithin`, for a template or a module, to which `2.0` is not `2`. */
export async function callTyped(job: Job, name: string, given: Arguments): Promise<Typed> {
  return typedResult(job, name, given, await callWithin(job, name, given));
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

/** The job's target as templates see it. This is their only way to a function, and it lets only reads by. */
export function audienceOf(job: Job): Audience {
  const { id, grains, pillar } = job.endpoint;
  return {
    id,
    grains,
    pillar,
    test: job.test,
    call: (name, positional, named) =>
      callTyped({ ...job, inTemplate: true, readOnly: true }, name, { positional, named }),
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
