import type { UserModule } from "@spindrift/config";
import type { Driver, Json, LoadedModules, ModuleEntry, ModuleRequest, StateReport } from "@spindrift/core";
import * as z from "zod";
import { gate, gateRead, quietly } from "../../runtime/gate.ts";
import { isOn } from "../../runtime/guards.ts";
import { driverContext, type Session } from "../../runtime/session.ts";
import type { Arguments } from "../job/arguments.ts";
import { callTyped, callWithin, inDriverJob, type JobNature, targetOf } from "../job/calls.ts";
import { type Entry, functionFailed, inTestMode, type Job, type ScriptedState } from "../job/job.ts";
import { ignoredHookWarnings } from "./hooks.ts";

const LOAD_TIMEOUT_MS = 120_000;
const anyArguments = z.looseObject({});

export function loadPython(
  session: Session,
  driver: Driver,
  modules: readonly UserModule[],
): Promise<LoadedModules<unknown> | undefined> {
  const log = session.logger(driver.name);
  const context = driverContext(session, driver, log);
  const sources = modules.flatMap(({ kind, path, text, helper }) => (helper ? [] : { kind, path, text }));
  const helpers = modules.flatMap(({ kind, path, text, name, helper }) =>
    helper ? { kind, path, text, name } : [],
  );
  return gateRead(session, quietly(log, context.signal), "Loading modules", LOAD_TIMEOUT_MS, async (op) =>
    driver.loadModules?.({ ...op, context, sources, helpers }),
  );
}

export function moduleRequest(job: Job, { positional = [], named = {} }: Arguments): ModuleRequest {
  return {
    signal: job.signal,
    progress: job.progress,
    args: positional,
    kwargs: named,
    target: targetOf(job),
    test: inTestMode(job),
    functionNames: [...job.table.functions.keys()],
    call: (name, positional, named) => callWithin(job, name, { positional, named }),
    callTyped: (name, positional, named, helpers) => callTyped(job, name, { positional, named }, helpers),
    fail() {
      if (job.exit) job.exit.failed = true;
    },
  };
}

function runEntry<Result>(
  plain: Job,
  doing: string,
  entry: ModuleEntry<unknown, Result>,
  given: Arguments,
  about: JobNature<NoInfer<Result>>,
): Promise<Result> {
  plain.session.report(ignoredHookWarnings(entry));
  return inDriverJob(
    plain,
    (job, link) =>
      gate(job.session, job, {
        doing,
        effect: inTestMode(job) ? "rehearses" : "writes",
        target: link,
        test: job.test,
        run: (operation) => entry.run(link.client, moduleRequest({ ...job, ...operation }, given)),
      }),
    about,
  );
}

/** Nothing says whether the user's function writes. So where writes are barred it runs, and cannot commit. */
export function pythonFunction(name: string, entry: ModuleEntry<unknown, Json>): Entry<Arguments> {
  return {
    doc: entry.doc,
    args: anyArguments,
    readOnly: false,
    scripted: true,
    run(job, given) {
      const test = inTestMode(job) || job.readOnly === true || isOn(given.named?.test);
      return runEntry({ ...job, test }, name, entry, given, {
        hasFailed: (result) => functionFailed(job, result),
      });
    },
  };
}

export function pythonState(fun: string, entry: LoadedModules<unknown>["states"][string]): ScriptedState {
  return {
    doc: entry.doc,
    args: anyArguments,
    async run(job, named) {
      const about: JobNature<StateReport> = { state: true, hasFailed: ({ failed }) => failed === true };
      const report = await runEntry(job, fun, entry, { named }, about);
      const { comment, changes, failed, pending, skipWatch } = report;
      const result = failed ? false : pending ? null : true;
      return { changes, result, comment, ...(skipWatch && { skip_watch: true }) };
    },
  };
}
